// Package update changes a project, and keeps its owner's work. It works in memory, and returns what to write.
package update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/record"
	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/shared/project"
)

// Project is a project that is being changed. It can make one Plan.
type Project struct {
	project.Project
	// Stages is what the project's code says. Plan changes it to what the code will say.
	Stages project.Stages

	// configFolder is that of the user's settings. It has no file yet in an app that is being joined.
	configFolder string
	record       record.Record
	files        *files
	// toModule leads from the project's folder up to that of go.mod.
	toModule string
	// isMigrated is true if the project had record format 1.
	isMigrated bool
	// notes are things that the user should be told.
	notes []string
}

func open(dir string) (*Project, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Project: project.Project{Dir: absolute}, files: newFiles(absolute)}
	if p.ModuleDir() == "" {
		return nil, fmt.Errorf("there is no go.mod in %s or above it; "+
			"s3lambda needs a CDK app in Go whose module holds cdk.json", dir)
	}
	p.toModule, err = filepath.Rel(absolute, p.ModuleDir())
	return p, errors.Join(err, p.files.err)
}

// Open reads a project, and brings our code in it up to this release.
func Open(ctx context.Context, dir string) (*Project, error) {
	r, err := record.Read(dir)
	if err != nil {
		return nil, err
	}
	p, err := open(dir)
	if err != nil {
		return nil, err
	}
	p.record = r
	if r.Format == 1 {
		p.record.Module = r.Answers["module"][0]
	}
	// The user may have renamed the module.
	module, err := gobuild.ImportPath(dir)
	if err != nil {
		return nil, err
	}
	p.moveImports(module)

	if r.Format == 1 {
		err = p.migrate()
	} else {
		p.configFolder, err = p.ConfigFolder()
	}
	if err != nil {
		return nil, err
	}
	// The settings are read with this release's kit, which also puts back any file of it that is missing.
	isNeeded := func(name string) bool {
		return path.Dir(name) == project.SettingsFolder || path.Dir(name) == project.ContractFolder
	}
	if err := p.replaceKit(isNeeded); err != nil {
		return nil, err
	}
	// Our settings package may import a module that the project does not have yet.
	if err := p.require(nil); err != nil {
		return nil, err
	}
	p.Stages, err = p.readSettings(ctx, nil)
	return p, err
}

// Join opens a CDK app that s3lambda did not write, and that has no pipeline yet.
func Join(dir string) (*Project, error) {
	p, err := open(dir)
	if err != nil {
		return nil, err
	}
	if folder, err := p.ConfigFolder(); err == nil {
		return nil, fmt.Errorf("%s has pipelines, but %s is missing; restore it from version control", folder, record.Path)
	}
	module, err := gobuild.ImportPath(dir)
	p.record = record.Empty(module)
	p.record.ExistingApp = true
	p.Stages = project.Stages{"": {StackName: p.findStackName(), Encryption: settings.Managed}}
	p.configFolder = p.vacantConfigFolder()
	return p, err
}

// vacantConfigFolder is config, unless the app has something of its own there.
func (p *Project) vacantConfigFolder() string {
	if _, err := os.Lstat(filepath.Join(p.Dir, project.UsualConfigFolder)); err == nil {
		return "pipelineconfig"
	}
	return project.UsualConfigFolder
}

// Module is the import path of the project's folder.
func (p *Project) Module() string {
	return p.record.Module
}

// ConfigImport is the import path of the user's settings.
func (p *Project) ConfigImport() string {
	return p.Module() + "/" + p.configFolder
}

func (p *Project) moduleFile(name string) string {
	return path.Join(filepath.ToSlash(p.toModule), name)
}

func (p *Project) scaffold() scaffold.Project {
	return scaffold.Project{Module: p.Module(), Stages: p.Stages}
}

// readSettings runs the config package as the update would leave it, with these further edits.
func (p *Project) readSettings(ctx context.Context, edited map[string]string) (project.Stages, error) {
	overlay := p.files.overlay()
	for name, source := range edited {
		overlay[name] = []byte(source)
	}
	return p.SettingsWith(ctx, p.configFolder, overlay)
}

// usersGoFiles lists the Go files that are neither ours nor tests.
func (p *Project) usersGoFiles() []string {
	return slices.DeleteFunc(p.files.goFiles(), func(name string) bool {
		return p.record.Kit[name] != "" || strings.HasSuffix(name, "_test.go")
	})
}

// sourcesOf has the text of those of the project's Go files, but for its tests, whose folder passes the test.
func (p *Project) sourcesOf(isWanted func(folder string) bool) map[string]string {
	sources := map[string]string{}
	for _, name := range p.files.goFiles() {
		if isWanted(path.Dir(name)) && !strings.HasSuffix(name, "_test.go") {
			sources[name] = p.files.get(name).text
		}
	}
	return sources
}

func (p *Project) notef(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}
