// Package results shows and saves the results of a run or a try.
package results

import (
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/s3lambda/s3lambda/internal/operate/locals3"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

const (
	// PreviewBytes is the size of the largest result whose text is shown.
	PreviewBytes = 2000
	// MostShown keeps a large archive's results from scrolling everything else away.
	MostShown = 50
)

// Written is a result that was stored, or that a reader was sent.
type Written struct {
	Pipeline    string `json:"pipeline"`
	Key         string `json:"key"`
	Size        int64  `json:"size"`
	ContentType string `json:"content_type,omitempty"`
	// Text is the content, if that is short and is text.
	Text string `json:"text,omitempty"`
	// File is the copy that --out saved.
	File string `json:"file,omitempty"`

	// path holds the content until the run ends.
	path string
	md5  string
}

// List has the results in the order in which they are shown.
type List []*Written

// Add describes a result whose content is in a local file. One that is too large for a preview needs none.
func (l *List) Add(pipeline string, object locals3.Object) error {
	written := &Written{
		Pipeline:    pipeline,
		Key:         object.Key,
		Size:        object.Size,
		ContentType: object.Headers["Content-Type"],
		path:        object.Path,
		md5:         hex.EncodeToString(object.MD5),
	}
	*l = append(*l, written)
	if object.Size > PreviewBytes {
		return nil
	}
	content, err := os.ReadFile(object.Path)
	if utf8.Valid(content) && !slices.Contains(content, 0) {
		written.Text = string(content)
	}
	return err
}

// Print lists the results, each with its text if it has one.
func Print(out io.Writer, results []*Written) {
	row := func(label, text string) { fmt.Fprintf(out, "%-10s %s\n", label, text) }
	for _, written := range results[:min(len(results), MostShown)] {
		row("wrote", fmt.Sprintf("%s (%s)", layout.Printable(written.Key), humanize.Bytes(uint64(written.Size))))
		for line := range strings.Lines(written.Text) {
			row("", layout.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", " ")))
		}
	}
	if len(results) > MostShown {
		row("wrote", fmt.Sprintf("%d more, which --format json lists", len(results)-MostShown))
	}
}
