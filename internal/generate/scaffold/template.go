package scaffold

import (
	"bytes"
	"go/format"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"al.essio.dev/pkg/shellescape"

	"github.com/s3lambda/s3lambda"
	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/gosource"
	"github.com/s3lambda/s3lambda/patterns"
)

// view is what templates see.
type view struct {
	Project
	// Pipeline is the one that the file is about, or else the first.
	Pipeline *settings.Pipeline
	// Package is the name of the file's Go package.
	Package string

	// Function and State are for a sample of code. State is the package with a workflow's State.
	Function settings.Function
	State    gosource.Import

	// Literal is what config.Default returns.
	Literal string
}

// A user's text goes through the escaper of the language that it lands in.
var helpers = template.FuncMap{
	"quote":      strconv.Quote,
	"shell":      shellescape.Quote,
	"code":       codeSpan,
	"lower":      strings.ToLower,
	"sqlName":    settings.SQLName,
	"patternOf":  patterns.Of,
	"outage":     patterns.Outage,
	"sampleKey":  patterns.SampleKey,
	"sampleFile": SampleFile,
}

// sqlTemplates names the SQL that a Glue target's owner must run.
var sqlTemplates = map[settings.GlueTarget]string{settings.GlueJDBC: "grants.sql", settings.GlueS3Tables: "create_table.sql"}

// Templates makes the files that are the user's, and that an update merges its changes into.
func (p Project) Templates() (Files, error) {
	files, err := renderAll(".", ".", view{Project: p, Pipeline: p.Pipelines()[0]},
		"main.go", "stack.go", "stack_test.go", "README.md", ".gitignore", ".gitattributes", ".github/workflows/cdk.yml")
	if err != nil {
		return nil, err
	}
	sql, err := p.SQL()
	maps.Copy(files, sql)
	return files, err
}

// SQL makes the Templates that prepare Glue's targets. They are all that an existing app gets.
func (p Project) SQL() (Files, error) {
	files := Files{}
	// The default deployment comes last, so that its values win.
	for _, pipeline := range slices.Backward(p.Pipelines()) {
		if pipeline.Glue == nil || sqlTemplates[pipeline.Glue.Target] == "" {
			continue
		}
		name := sqlTemplates[pipeline.Glue.Target]
		content, err := render("jobs/sql/"+name, pipeline.Glue)
		if err != nil {
			return nil, err
		}
		files[path.Join(pipeline.GlueSQLFolder(), name)] = content
	}
	return files, nil
}

// CDKVersion is the pinned CDK CLI's.
func (view) CDKVersion() string { return s3lambda.CDKVersion }

// CDK is the command that runs the pinned CDK CLI.
func (view) CDK() string { return s3lambda.CDK }

// PythonVersion is that of Lambda's runtime.
func (view) PythonVersion() string { return gobuild.PythonVersion }

// Config is the default deployment's settings.
func (v view) Config() settings.Config { return v.Stages[""] }

// PipelineFlag chooses the pipeline in a command, after a space. It is empty if there is no other.
func (v view) PipelineFlag() string {
	if len(v.Config().Pipelines) == 1 {
		return ""
	}
	return " --pipeline " + v.Pipeline.Name
}

// HasUploads reports whether any pipeline runs on uploads.
func (v view) HasUploads() bool {
	return slices.ContainsFunc(v.Pipelines(), func(p *settings.Pipeline) bool { return p.Pattern.OnUpload() })
}

// SampleFile names a file to try a pipeline on. The README will do, unless the pipeline's code may need a format.
func SampleFile(pipeline *settings.Pipeline) string {
	if pipeline.Glue != nil {
		return "sample." + string(pipeline.Glue.Format)
	}
	if pipeline.Pattern.OnRead() {
		return "sample.csv"
	}
	extension := strings.ToLower(path.Ext(patterns.SampleKey(pipeline)))
	// A pipeline that stores no results most likely loads the rows.
	if slices.Contains([]string{".jpg", ".jpeg", ".png", ".zip"}, extension) || extension == ".csv" && pipeline.NoOutput {
		return "sample" + extension
	}
	return "README.md"
}

// renderAll makes the named files in the folder to, from the templates in the folder from.
func renderAll(from, to string, data view, names ...string) (Files, error) {
	files := Files{}
	for _, name := range names {
		content, err := render(path.Join(from, name), data)
		if err != nil {
			return nil, err
		}
		files[path.Join(to, name)] = content
	}
	return files, nil
}

func render(name string, data any) ([]byte, error) {
	parsed, err := template.New(path.Base(name)+".tmpl").Funcs(helpers).ParseFS(s3lambda.Sources, "templates/"+name+".tmpl")
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	if err := parsed.Execute(&content, data); err != nil {
		return nil, err
	}
	if path.Ext(name) == ".go" {
		return format.Source(content.Bytes())
	}
	return content.Bytes(), nil
}

// codeSpan is text as literal Markdown.
func codeSpan(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
