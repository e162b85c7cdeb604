package scaffold

import (
	"cmp"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/gosource"
	"github.com/s3lambda/s3lambda/patterns"
)

const (
	// sampleFolder has the sample of Process, and that of Transform in the files that start with transformPrefix.
	sampleFolder    = "functions/process"
	transformPrefix = "transform"
	stateFile       = "state.go"

	transformFile     = "jobs/transform.py"
	transformTestFile = "jobs/test_transform.py"
)

// Package is what a folder of the user's code has already.
type Package struct {
	// Name is empty if the folder has no Go file.
	Name string
	// Declares lists its top-level names.
	Declares []string
	// HasPython means that the folder has a PythonFile.
	HasPython bool
}

// Serves reports whether the folder has the code that a function calls.
func (p Package) Serves(function settings.Function) bool {
	if function.Language == settings.Python {
		return p.HasPython
	}
	return slices.Contains(p.Declares, EntryPoint(function.Pipeline))
}

// EntryPoint is the name of the user's function that a pipeline calls.
func EntryPoint(pipeline *settings.Pipeline) string {
	if pipeline.Pattern.OnRead() {
		return "Transform"
	}
	return "Process"
}

// Samples makes code for each function whose folder has none, and the Glue job's transform.
// The first function of the named pipeline gets the starter, unless that is nil.
func (p Project) Samples(
	existing func(folder string) Package, pipelineName string, starter *patterns.Starter,
) (Files, error) {
	files := Files{}
	for _, pipeline := range p.Pipelines() {
		for i, function := range pipeline.Functions() {
			if existing(function.Code).Serves(function) {
				continue
			}
			own := starter
			if pipeline.Name != pipelineName || i > 0 {
				own = nil
			}
			sample, err := p.sample(function, own, existing)
			if err != nil {
				return nil, err
			}
			// An earlier stage's sample wins.
			maps.Copy(sample, files)
			files = sample
		}
	}
	return files, p.addTransforms(files)
}

// addTransforms gives each Glue job its own transform, with a test.
func (p Project) addTransforms(files Files) error {
	for _, pipeline := range p.Pipelines() {
		if pipeline.Glue == nil {
			continue
		}
		module := pipeline.GlueTransform()
		for _, name := range []string{transformFile, transformTestFile} {
			content, err := s3lambda.Sources.ReadFile(name)
			if err != nil {
				return err
			}
			source := strings.Replace(string(content), "from transform import", "from "+module+" import", 1)
			files[strings.Replace(name, "transform", module, 1)] = []byte(source)
		}
	}
	return nil
}

// Uses reports whether some pipeline runs a file that Samples made. Other code may still import it.
func (p Project) Uses(sample string) bool {
	if strings.HasPrefix(sample, "jobs/") {
		module := strings.TrimPrefix(strings.TrimSuffix(path.Base(sample), ".py"), "test_")
		return slices.ContainsFunc(p.Pipelines(), func(pipeline *settings.Pipeline) bool {
			return pipeline.Glue != nil && pipeline.GlueTransform() == module
		})
	}
	isTransform := strings.HasPrefix(path.Base(sample), transformPrefix)
	return slices.ContainsFunc(p.Functions(), func(function settings.Function) bool {
		runsFolder := function.Code == path.Dir(sample)
		if function.Language == settings.Python || slices.Contains(pythonSampleFiles, path.Base(sample)) {
			runsFolder = runsFolder && function.Language == settings.Python && path.Ext(sample) != ".go"
		}
		return runsFolder && function.Pipeline.Pattern.OnRead() == isTransform && path.Base(sample) != stateFile
	})
}

// IsStarterCode reports whether a file from Samples is of a starter that the user chose over the default.
// Such code counts as the user's own, even before they edit it.
func IsStarterCode(name string, pipeline *settings.Pipeline, starter *patterns.Starter) bool {
	if starter == nil || starter == patterns.Starters[0] {
		return false
	}
	rest, isWithin := strings.CutPrefix(name, pipeline.Functions()[0].Code+"/")
	return isWithin && (!strings.Contains(rest, "/") || strings.HasPrefix(rest, "testdata/"))
}

func (p Project) sample(
	function settings.Function, starter *patterns.Starter, existing func(string) Package,
) (Files, error) {
	pipeline := function.Pipeline
	data := view{Project: p, Function: function, Package: cmp.Or(existing(function.Code).Name, packageName(function.Code))}
	if starter == nil && len(pipeline.Steps) == 0 && (pipeline.Glue != nil || pipeline.NoOutput) && pipeline.Pattern.OnUpload() {
		// That one stores no result, and does not read the object, which for Glue may be very large.
		starter = patterns.FindStarter("none")
	}
	switch {
	case function.Language == settings.Python:
		return pythonSample(function, starter)
	case starter != nil:
		return p.copySample(starter.Folder, data)
	case len(pipeline.Steps) > 0:
		return stepSample(data, existing(pipeline.CodeFolder()))
	default:
		return p.copySample(sampleFolder, data)
	}
}

var packageClause = regexp.MustCompile(`(?m)^(// Package|package) [a-z0-9]+`)

// copySample copies a package of this repository, with its tests, to the function's folder.
func (p Project) copySample(from string, data view) (Files, error) {
	files, err := p.copyFolders(map[string]string{from: data.Function.Code}, func(name string) bool {
		return strings.HasPrefix(path.Base(name), transformPrefix) == data.Function.Pipeline.Pattern.OnRead()
	})
	for name, content := range files {
		if path.Ext(name) == ".go" {
			files[name] = packageClause.ReplaceAll(content, []byte("$1 "+data.Package))
		}
	}
	return files, err
}

// stepSample also puts the steps' State in the pipeline's folder, unless that has one.
func stepSample(data view, shared Package) (Files, error) {
	folder := data.Function.Pipeline.CodeFolder()
	name := cmp.Or(shared.Name, packageName(folder))
	data.State = gosource.Import{Path: data.Module + "/" + folder}
	if slices.Contains(strings.Fields("context object slices strings testing ctx obj out state err t"), name) {
		data.State.Alias = "workflow"
	} else if name != path.Base(folder) {
		data.State.Alias = name
	}
	files, err := renderAll("step", data.Function.Code, data, "process.go", "process_test.go")
	if err != nil || slices.Contains(shared.Declares, "State") {
		return files, err
	}
	files[path.Join(folder, stateFile)], err = render("step/"+stateFile, view{Package: name})
	return files, err
}

var notInName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]`)

// packageName is the name for a new package in folder.
func packageName(folder string) string {
	name := notInName.ReplaceAllString(strings.ToLower(path.Base(folder)), "")
	if token.IsKeyword(name) || slices.Contains([]string{"", "main", "init", "documentation"}, name) {
		return name + "code"
	}
	return name
}
