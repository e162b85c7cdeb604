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
	root := Nearest(dir, "go.mod")
	goMod, _ := os.ReadFile(filepath.Join(root, "go.mod")) // One that cannot be read names no module.
	match := moduleLine.FindSubmatch(goMod)
	if root == "" || match == nil {
		return "", fmt.Errorf("%s is in no Go module; restore its go.mod", dir)
	}
	absolute, err := filepath.Abs(dir)
	return path.Join(string(match[1]), filepath.ToSlash(strings.TrimPrefix(absolute, root))), err
}
