package update

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/gosource"
	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/patterns"
)

// isUntouched reports whether a file is a sample as it was written.
func (p *Project) isUntouched(name string) bool {
	return p.record.Samples[name] == p.record.Hash(p.files.get(name).text)
}

// hasOwnCode reports whether a folder has any code but untouched samples.
func (p *Project) hasOwnCode(folder string) bool {
	return slices.ContainsFunc(p.codeIn(folder), func(name string) bool { return !p.isUntouched(name) })
}

func (p *Project) codeIn(folder string) []string {
	names := p.files.goFilesIn(folder)
	if python := path.Join(folder, scaffold.PythonFile); p.files.get(python).exists {
		names = append(names, python)
	}
	return names
}

func (p *Project) imports(importer, folder string) bool {
	return slices.ContainsFunc(p.files.goFilesIn(importer), func(name string) bool { return p.fileImports(name, folder) })
}

func (p *Project) isImported(folder string) bool {
	return slices.ContainsFunc(p.files.goFiles(), func(name string) bool {
		return path.Dir(name) != folder && p.fileImports(name, folder)
	})
}

func (p *Project) fileImports(name, folder string) bool {
	return slices.Contains(gosource.ImportPaths(p.files.get(name).text), p.Module()+"/"+folder)
}

// dropSamples removes the untouched samples that are not wanted, unless the user's code may need them.
func (p *Project) dropSamples(isWanted func(name string) bool) {
	names := slices.Collect(maps.Keys(p.record.Samples))
	// A step's folder goes before that of the State which it imports.
	slices.SortFunc(names, func(a, b string) int { return strings.Count(b, "/") - strings.Count(a, "/") })
	for _, name := range names {
		file, folder := p.files.get(name), path.Dir(name)
		switch {
		case !file.exists:
			delete(p.record.Samples, name)
		case isWanted(name), !p.isUntouched(name), p.hasOwnCode(folder), p.isImported(folder):
		default:
			file.remove()
			delete(p.record.Samples, name)
		}
	}
}

// writeSamples gives code to each function that has none. It never rewrites a file.
func (p *Project) writeSamples(before project.Stages, request Request) error {
	if err := errors.Join(p.checkMovedCode(before), p.checkSharedCode(before), p.checkLanguages(before)); err != nil {
		return err
	}
	alreadyUnfit := unfitForChecksum(before)
	replaced := slices.DeleteFunc(unfitForChecksum(p.Stages), func(folder string) bool {
		return slices.Contains(alreadyUnfit, folder)
	})
	p.dropSamples(func(name string) bool { return p.scaffold().Uses(name) && !slices.Contains(replaced, path.Dir(name)) })

	pipeline := request.Config.Find(request.Pipeline)
	if request.Starter != nil && p.packageIn(pipeline.Functions()[0].Code).Serves(pipeline.Functions()[0]) {
		return fmt.Errorf("nothing was written, as %s has code already, which the starter would replace; "+
			"move that folder, or leave --starter out to use the code", pipeline.Functions()[0].Code)
	}
	samples, err := p.scaffold().Samples(p.packageIn, request.Pipeline, request.Starter)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		file, sample := p.files.get(name), string(samples[name])
		switch {
		case file.exists && path.Ext(name) == ".go":
			return fmt.Errorf("nothing was written, as the code that %s lacks would go in %s, which is yours; "+
				"rename that file",
				path.Dir(name), path.Base(name))
		case file.exists:
		case scaffold.IsStarterCode(name, pipeline, request.Starter):
			file.set(sample, Added)
		default:
			file.set(sample, Replaced)
			p.record.Samples[name] = p.record.Hash(sample)
		}
	}
	if err := p.checkOutputUnused(before); err != nil {
		return err
	}
	p.noteUnusedCode(before)
	return p.addResources(request.Starter, pipeline)
}

// checkMovedCode keeps a sample from running in place of code that the user has moved, or has left behind by a hand edit.
func (p *Project) checkMovedCode(before project.Stages) error {
	used := settings.CodeFolders(p.Stages.Functions())
	for _, folder := range settings.CodeFolders(before.Functions()) {
		if !slices.Contains(used, folder) || p.files.hadGoFiles(folder) {
			continue
		}
		for _, name := range p.usersGoFiles() {
			other := path.Dir(name)
			isStray := !slices.Contains(used, other) && !p.isImported(other) && !p.isUntouched(name)
			if isStray && p.hasEntryPoint(name) {
				return fmt.Errorf("nothing was written, as the settings expect code in %s, which has none, "+
					"and nothing runs your code in %s; "+
					"set Code to that folder in the settings, or else write the missing package", folder, other)
			}
		}
	}
	return nil
}

func (p *Project) hasEntryPoint(name string) bool {
	// Code that is being written still shows the functions before its mistake.
	file, _ := gosource.Parse(name, p.files.get(name).text)
	return file.Func("Process") != nil || file.Func("Transform") != nil
}

// checkLanguages keeps a sample in one language from running in place of the user's code in another.
func (p *Project) checkLanguages(before project.Stages) error {
	for _, function := range p.Stages.Functions() {
		changed := slices.ContainsFunc(before.Functions(), func(f settings.Function) bool {
			return f.Code == function.Code && f.Language != function.Language
		})
		if changed && p.hasOwnCode(function.Code) && !p.packageIn(function.Code).Serves(function) {
			return fmt.Errorf("nothing was written, as a sample in %[1]s would run in place of your code in %[2]s; "+
				"write the %[1]s code in that folder first, or move yours away", function.Language, function.Code)
		}
	}
	return nil
}

// checkSharedCode refuses a new name whose folder is that of another pipeline's function.
func (p *Project) checkSharedCode(before project.Stages) error {
	earlier, functions := before.Functions(), p.Stages.Functions()
	for _, function := range functions {
		isNew := !slices.ContainsFunc(earlier, func(f settings.Function) bool {
			return f.Pipeline.Name == function.Pipeline.Name && f.Code == function.Code
		})
		for _, other := range functions {
			if isNew && other.Code == function.Code && other.Pipeline.Name != function.Pipeline.Name {
				return fmt.Errorf("nothing was written, as %s would run the code of %s, in %s; choose another name",
					function.Name(), other.Name(), other.Code)
			}
		}
	}
	return nil
}

// unfitForChecksum lists the folders in which the checksum sample would fail. It needs a place for its
// result, and before a Glue step it would time out on a large object.
func unfitForChecksum(stages project.Stages) []string {
	var withoutOutput, withOutput, beforeGlue []string
	for _, function := range stages.Functions() {
		switch pipeline := function.Pipeline; {
		case pipeline.Pattern.OnRead() || len(pipeline.Steps) > 0:
		case pipeline.Pattern.HasSteps() && pipeline.Glue != nil:
			beforeGlue = append(beforeGlue, function.Code)
		case pipeline.NoOutput:
			withoutOutput = append(withoutOutput, function.Code)
		default:
			withOutput = append(withOutput, function.Code)
		}
	}
	// Stages share their code, so another stage may still rely on the results.
	withoutOutput = slices.DeleteFunc(withoutOutput, func(folder string) bool { return slices.Contains(withOutput, folder) })
	return slices.Concat(beforeGlue, withoutOutput)
}

func (p *Project) noteUnusedCode(before project.Stages) {
	used := settings.CodeFolders(p.Stages.Functions())
	for _, folder := range settings.CodeFolders(before.Functions()) {
		if !slices.Contains(used, folder) && p.hasOwnCode(folder) && !p.isImported(folder) {
			p.notef("Your code in %s stays, but no pipeline runs it any more.", folder)
		}
	}
}

// packageIn reads what a folder declares.
func (p *Project) packageIn(folder string) scaffold.Package {
	found := scaffold.Package{HasPython: p.files.get(path.Join(folder, scaffold.PythonFile)).exists}
	sources := p.sourcesOf(func(other string) bool { return other == folder })
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		file, err := gosource.Parse(name, sources[name])
		if err != nil {
			// Code that is being written may have anything in it, so no sample may join it.
			found.Declares = append(found.Declares, "Process", "Transform", "State")
			continue
		}
		found.Name = file.Syntax.Name.Name
		found.Declares = slices.AppendSeq(found.Declares, maps.Keys(file.Syntax.Scope.Objects))
	}
	return found
}

// addResources puts what a starter needs into the stack, in whichever file now has the mark.
func (p *Project) addResources(starter *patterns.Starter, pipeline *settings.Pipeline) error {
	resources := scaffold.StarterResources(starter, pipeline)
	if resources.Code == "" {
		return nil
	}
	lacksPipeline := func(config settings.Config) bool { return config.Find(pipeline.Name) == nil }
	if slices.ContainsFunc(slices.Collect(maps.Values(p.Stages)), lacksPipeline) {
		// Every stage runs the stack's code, and Get panics in one that lacks the pipeline.
		resources.Code = fmt.Sprintf("if cfg.Find(%q) != nil {\n%s\n}", pipeline.Name, resources.Code)
	}
	for _, name := range p.usersGoFiles() {
		file := p.files.get(name)
		if source, err := resources.AddTo(name, file.text); !errors.Is(err, scaffold.ErrNoMark) {
			file.set(source, Edited)
			return err
		}
	}
	p.notef("The starter needs these lines in your stack, after pipeline.New:\n\n\t%s\n\nThey import:\n\n\t\"%s\"",
		strings.ReplaceAll(resources.Code, "\n", "\n\t"), strings.Join(resources.Imports, "\"\n\t\""))
	return nil
}
