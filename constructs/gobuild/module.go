package gobuild

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var moduleLine = regexp.MustCompile(`(?m)^\x{feff}?\s*module\s+"?([^\s"]+)`)

// Nearest returns the first folder, from dir upward, that has a file of that name. It is empty if there is none.
func Nearest(dir, name string) string {
	current, err := filepath.Abs(dir)
	for ; err == nil; current = filepath.Dir(current) {
		if _, err := os.Stat(filepath.Join(current, name)); err == nil {
			return current
		}
		if current == filepath.Dir(current) {
			break
		}
	}
	return ""
}

// ImportPath returns the import path of a folder, from the nearest go.mod in it or above it.
func ImportPath(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	notInModule := fmt.Errorf("%s is in no Go module; restore its go.mod", dir)
	root := Nearest(absolute, "go.mod")
	if root == "" {
		return "", notInModule
	}
	goMod, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		return "", err
	}
	match := moduleLine.FindSubmatch(goMod)
	if match == nil {
		return "", notInModule
	}
	return path.Join(string(match[1]), filepath.ToSlash(strings.TrimPrefix(absolute, root))), nil
}
