package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/shared/textfile"
)

// ErrMissing means that the folder has no record.
var ErrMissing = errors.New("has no " + Path)

// Read returns the record of the project in dir, if it can be trusted.
func Read(dir string) (Record, error) {
	r := Empty("")
	r.Format = 0
	content, err := textfile.Read(filepath.Join(dir, Path), 64)
	if errors.Is(err, fs.ErrNotExist) {
		return r, fmt.Errorf("%s %w, so your edits cannot be told from generated code; "+
			"restore it from version control", dir, ErrMissing)
	}
	if err != nil {
		return r, err
	}

	err = json.Unmarshal(content, &r)
	switch {
	// A newer record may have another shape. Its format is decoded even if other fields are not.
	case r.Format > Format:
		return r, fmt.Errorf("%s has format %d, and this s3lambda reads up to %d; "+
			"install a newer one", Path, r.Format, Format)
	case err != nil:
		return r, damaged(err)
	}
	return r, r.validate()
}

func damaged(cause any) error {
	return fmt.Errorf("%s is damaged (%v); restore it from version control", Path, cause)
}

func (r Record) validate() error {
	hasAnswers := len(r.Answers["module"]) == 1 && r.Answers["pattern"] != nil
	isWholeFormat1 := r.Format == 1 && r.Files["stack.go"] != "" && hasAnswers
	isWhole := r.Format == Format && r.Module != "" && len(r.Kit) > 0 && r.Samples != nil && r.Templates != nil
	if !isWhole && !isWholeFormat1 {
		return damaged("its format, module or files are missing")
	}

	names := slices.DeleteFunc(slices.Collect(maps.Values(r.Placement)), func(name string) bool { return name == "" })
	for _, files := range []map[string]string{r.Kit, r.Samples, r.Templates, r.Files} {
		names = slices.AppendSeq(names, maps.Keys(files))
	}
	for _, name := range names {
		top, _, _ := strings.Cut(strings.ToLower(name), "/")
		isReserved := top == "." || top == ".git" || strings.HasPrefix(top, ".s3lambda")
		if !fs.ValidPath(name) || strings.ContainsAny(name, `\:`) || isReserved {
			return damaged(fmt.Sprintf("it names %q, which is outside the project's own files", name))
		}
	}
	return nil
}
