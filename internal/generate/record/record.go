// Package record keeps what was generated in a project, so that an update can tell the user's edits from ours.
// It holds no settings: those are in the project's own code.
package record

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/patterns"
)

// Path is where a project keeps its record.
const Path = project.RecordPath

// Format is the newest format, and the only one that is written.
const Format = 2

// Record is the content of that file. Each map is by the file's path.
type Record struct {
	Format int `json:"format"`
	// Module is the import path of the project's folder.
	Module string `json:"module"`
	// ExistingApp is true of a CDK app that `add` joined. Its own files are not ours to change.
	ExistingApp bool               `json:"existingApp,omitempty"`
	Placement   scaffold.Placement `json:"placement,omitempty"`
	// Requirements is the hash of the go.mod whose requirements the project last got.
	Requirements string `json:"requirements"`
	// Kit and Samples hold hashes, and Templates the text as it was generated.
	Kit       map[string]string `json:"kit"`
	Samples   map[string]string `json:"samples"`
	Templates map[string]string `json:"templates"`

	// Answers and Files are what format 1 has: every setting, and the text of every file.
	Answers patterns.Given    `json:"answers,omitempty"`
	Files   map[string]string `json:"files,omitempty"`
}

// Empty is the record of a project in which nothing has been generated yet.
func Empty(module string) Record {
	return Record{
		Format:    Format,
		Module:    module,
		Kit:       map[string]string{},
		Samples:   map[string]string{},
		Templates: map[string]string{},
	}
}

// New is the record of a new project.
func New(module string, placement scaffold.Placement, output scaffold.Output) Record {
	r := Empty(module)
	r.Placement = placement
	r.Requirements = r.Hash(string(output.Others["go.mod"]))
	for name, content := range output.Kit {
		r.Kit[name] = r.Hash(string(content))
	}
	for name, content := range output.Samples {
		r.Samples[name] = r.Hash(string(content))
	}
	for name, content := range placement.Apply(output.Templates) {
		r.Templates[name] = string(content)
	}
	return r
}

// Hash identifies a file's text. Renaming the module in it does not count as an edit.
func (r Record) Hash(text string) string {
	text = strings.ReplaceAll(text, `"`+r.Module+`/`, `"/`)
	text = strings.TrimPrefix(text, "module "+r.Module+"\n")
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text)))
}

// Encode gives the file's content.
func (r Record) Encode() ([]byte, error) {
	var content bytes.Buffer
	err := layout.WriteJSON(&content, r)
	return content.Bytes(), err
}
