package project

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/shared/disk"
)

// Where a project keeps its settings, its record and the code that is ours.
const (
	UsualConfigFolder = "config"
	RecordPath        = ".s3lambda/record.json"
	KitFolder         = "kit"
	ContractFolder    = KitFolder + "/contract"
	HandlerFolder     = KitFolder + "/handler"
	SettingsFolder    = KitFolder + "/settings"
)

// declaresDefault finds the function that returns a project's settings.
var declaresDefault = regexp.MustCompile(`(?m)^func Default\(\) \(?(\w+ )?settings\.Config\b`)

// ConfigFolder finds the package with the project's settings. That is config, unless the user
// has moved it, or an existing app had a folder of that name already.
func (p Project) ConfigFolder() (string, error) {
	usual, _ := fs.Glob(os.DirFS(p.Dir), UsualConfigFolder+"/*.go") // The pattern is well formed.
	if slices.ContainsFunc(usual, p.hasSettings) {
		return UsualConfigFolder, nil
	}
	names, err := p.GoFiles()
	if err != nil {
		return "", err
	}
	if index := slices.IndexFunc(names, p.hasSettings); index >= 0 {
		return path.Dir(names[index]), nil
	}

	var record struct{ Format int }
	switch err := p.readJSON(RecordPath, &record); {
	case err != nil:
		return "", errors.New("this CDK app has no pipeline yet; add one with `s3lambda add NAME`")
	case record.Format == 1:
		return "", errors.New("this project has record format 1; run `s3lambda update` and deploy")
	}
	return "", errors.New("no package has `func Default() settings.Config`; restore config/config.go from version control")
}

func (p Project) hasSettings(name string) bool {
	source, err := os.ReadFile(filepath.Join(p.Dir, name))
	return err == nil && !strings.HasSuffix(name, "_test.go") && declaresDefault.Match(source)
}

// GoFiles lists the Go files of the project's module that lie in its folder, by slash-separated path.
func (p Project) GoFiles() ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(p.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return err
		case errors.Is(err, fs.ErrPermission), entry.IsDir() && p.isOutsideModule(name):
			return fs.SkipDir
		case !entry.IsDir() && path.Ext(name) == ".go":
			names = append(names, name)
		}
		return err
	})
	return names, err
}

func (p Project) isOutsideModule(folder string) bool {
	base := path.Base(folder)
	isIgnored := strings.HasPrefix(base, ".") || strings.HasPrefix(base, "_")
	return isIgnored || slices.Contains([]string{"vendor", "testdata", "node_modules", "cdk.out"}, base) ||
		disk.Exists(filepath.Join(p.Dir, folder, "go.mod"))
}
