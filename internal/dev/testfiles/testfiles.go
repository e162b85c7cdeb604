// Package testfiles writes and lists files for tests.
package testfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Write makes a file, and the folders above it.
func Write(t testing.TB, name, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}

// Tree lists a folder's files as NAME=CONTENT, and its folders as NAME/.
func Tree(t *testing.T, dir string) string {
	t.Helper()
	var entries []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if content, readErr := os.ReadFile(filepath.Join(dir, name)); readErr == nil {
			entries = append(entries, name+"="+string(content))
		} else if name != "." {
			entries = append(entries, name+"/")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(entries, " ")
}
