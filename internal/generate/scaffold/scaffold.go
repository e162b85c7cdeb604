// Package scaffold makes the files of a project, in memory. The same settings give the same bytes.
package scaffold

import (
	"bytes"
	"maps"
	"path"
	"slices"

	"github.com/s3lambda/s3lambda"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/configfile"
	"github.com/s3lambda/s3lambda/internal/shared/disk"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/patterns"
)

// Files is content by slash-separated path.
type Files map[string][]byte

// Changes writes the files, in the order of their paths.
func (f Files) Changes() []disk.Change {
	var changes []disk.Change
	for _, name := range slices.Sorted(maps.Keys(f)) {
		changes = append(changes, disk.Change{Path: name, Content: f[name]})
	}
	return changes
}

// Project is what the files follow from.
type Project struct {
	Module string
	project.Stages
}

// HasGlue reports whether any stage has a Glue job.
func (p Project) HasGlue() bool {
	return slices.ContainsFunc(p.Pipelines(), func(pipeline *settings.Pipeline) bool { return pipeline.Glue != nil })
}

// PythonFolders lists the folders of the functions in Python, of any stage.
func (p Project) PythonFolders() []string {
	isNotPython := func(f settings.Function) bool { return f.Language != settings.Python }
	return settings.CodeFolders(slices.DeleteFunc(p.Functions(), isNotPython))
}

// Output is a new project, by what an update does with each file.
type Output struct {
	// Kit is ours, and is replaced.
	Kit Files
	// Templates are the user's, and get our changes by a merge.
	Templates Files
	// Samples are the user's code. They are never rewritten, and go only if they are untouched and unused.
	Samples Files
	// Others are the user's from the start. One of them may stand in for a template, with more in it.
	Others Files
}

// All is every file of the project.
func (o Output) All() Files {
	all := Files{}
	for _, files := range []Files{o.Kit, o.Templates, o.Samples, o.Others} {
		maps.Copy(all, files)
	}
	return all
}

// New makes a whole project. Each of stages is declared, and has the default settings.
func New(a patterns.Answers, stages ...string) (o Output, err error) {
	p := Project{Module: a.Module, Stages: project.Stages{"": a.Config}}
	for _, stage := range stages {
		p.Stages[stage] = p.For(stage)
	}
	if o.Kit, err = p.Kit(); err != nil {
		return o, err
	}
	if o.Templates, err = p.Templates(); err != nil {
		return o, err
	}
	if o.Others, err = p.Requirements(a.Starter); err != nil {
		return o, err
	}
	if err := o.addCode(p, a); err != nil {
		return o, err
	}
	configPath := path.Join(project.UsualConfigFolder, "config.go")
	if o.Others[configPath], err = p.ConfigFile(project.UsualConfigFolder, a.Config, nil); err != nil {
		return o, err
	}

	// The feature flags are this repository's own, with which the constructs are tested.
	flags, err := s3lambda.Sources.ReadFile("cdk.json")
	o.Others["cdk.json"] = bytes.Replace(flags, []byte("go run ./cmd/gallery"), []byte("go run ."), 1)
	return o, err
}

func (o *Output) addCode(p Project, a patterns.Answers) (err error) {
	nothing := func(string) Package { return Package{} }
	if o.Samples, err = p.Samples(nothing, a.Pipeline.Name, a.Starter); err != nil {
		return err
	}
	for name, content := range o.Samples {
		if IsStarterCode(name, a.Pipeline, a.Starter) {
			o.Others[name] = content
			delete(o.Samples, name)
		}
	}
	resources := StarterResources(a.Starter, a.Pipeline)
	if resources.Code == "" {
		return nil
	}
	stack, err := resources.AddTo("stack.go", string(o.Templates["stack.go"]))
	o.Others["stack.go"] = []byte(stack)
	return err
}

// ConfigFile makes config.go for a package in folder. Any expressions stand in place of the config's values.
func (p Project) ConfigFile(folder string, config settings.Config, expressions configfile.Expressions) ([]byte, error) {
	literal := configfile.Literal(config, expressions)
	return render("config/config.go", view{Project: p, Package: packageName(folder), Pipeline: config.Pipelines[0], Literal: literal})
}

// Requirements makes the go.mod and go.sum of a project with that starter, which may be nil.
func (p Project) Requirements(starter *patterns.Starter) (Files, error) {
	folder := "modules/base"
	if starter != nil {
		if _, err := s3lambda.Sources.ReadDir("templates/modules/" + starter.Name); err == nil {
			folder = "modules/" + starter.Name
		}
	}
	return renderAll(folder, ".", view{Project: p}, "go.mod", "go.sum")
}
