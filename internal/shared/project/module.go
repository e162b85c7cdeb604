package project

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/internal/shared/disk"
)

// ModuleDir is the nearest folder with a go.mod, from the project's upward. It is empty if there is none.
func (p Project) ModuleDir() string {
	return gobuild.Nearest(p.Dir, "go.mod")
}

// WorkspaceAdvice names the command to run if a go.work shuts the project's module out. Otherwise it is empty.
func (p Project) WorkspaceAdvice() string {
	workPath := os.Getenv("GOWORK")
	if dir := gobuild.Nearest(p.Dir, "go.work"); dir != "" && (workPath == "" || workPath == "auto") {
		workPath = filepath.Join(dir, "go.work")
	}
	// GOWORK may be "off", and the go command reports a broken file itself.
	content, err := os.ReadFile(workPath)
	if err != nil {
		return ""
	}
	work, err := modfile.ParseWork(workPath, content, nil)
	if err != nil {
		return ""
	}
	for _, use := range work.Use {
		used := filepath.FromSlash(use.Path)
		if !filepath.IsAbs(used) {
			used = filepath.Join(filepath.Dir(workPath), used)
		}
		if filepath.Clean(used) == p.ModuleDir() {
			return ""
		}
	}
	return fmt.Sprintf("%s does not list this module, so Go will not build it. "+
		"Run `go work use .` in %s.", workPath, p.ModuleDir())
}

// IsVendored reports whether the project's module builds from a vendor folder.
func (p Project) IsVendored() bool {
	return disk.Exists(filepath.Join(p.ModuleDir(), "vendor", "modules.txt"))
}
