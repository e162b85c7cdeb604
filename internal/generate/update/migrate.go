package update

import (
	"fmt"
	"go/ast"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/generate/gosource"
	"github.com/s3lambda/s3lambda/internal/generate/migrate"
	"github.com/s3lambda/s3lambda/internal/generate/record"
	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/patterns"
)

// migrate turns a project of record format 1 into one that the rest of an update can finish.
func (p *Project) migrate() error {
	old := p.record
	p.isMigrated = true
	p.record = record.Empty(old.Module)
	p.record.Placement = old.Placement
	p.configFolder = p.vacantConfigFolder()

	// A value that is refused today is reported later, when a flag can still correct it.
	answers, _ := patterns.Resolve(old.Answers.With(patterns.Given{"module": {old.Module}}), "")
	if glue := answers.Pipeline.Glue; glue != nil {
		// Those jobs rounded decimals, which is now a setting.
		glue.Round = true
		glue.Columns = p.takeColumnTypes(old.Files)
	}
	if err := p.checkNewImports(); err != nil {
		return err
	}
	if err := p.migrateApp(answers, old.Files); err != nil {
		return err
	}

	var removed []string
	for name, generated := range old.Files {
		switch top, _, _ := strings.Cut(name, "/"); {
		case strings.HasPrefix(name, "functions/process/"):
			p.record.Samples[name] = p.record.Hash(generated)
		case top == "constructs", top == "functions", top == "jobs" && !strings.HasPrefix(name, "jobs/sql/"):
			p.removeOld(name, generated)
			removed = append(removed, path.Dir(name))
		case !slices.Contains([]string{"cdk.json", "go.mod", "go.sum", "main.go", "stack.go", "stack_test.go"}, name):
			p.record.Templates[name] = generated
		}
	}
	p.markUsersOfOld(slices.DeleteFunc(removed, func(folder string) bool { return folder == "functions/object" }))
	p.notef("The project now has its settings in %s/config.go, and s3lambda's own code in %s.",
		p.configFolder, project.KitFolder)
	if answers.Config.Bucket != "" {
		p.notef("Deploy once before you change Bucket, or the stack's trigger would stay behind on the old bucket.")
	}
	return nil
}

// checkBucketStays refuses to leave an existing bucket in the update that migrates. Only a stack that
// has been deployed in the new layout may take its trigger off the bucket that it leaves.
func (p *Project) checkBucketStays(request Request) error {
	bucket := p.Stages[""].Bucket
	if !p.isMigrated || bucket == "" || bucket == request.Config.Bucket || request.Stage != "" {
		return nil
	}
	return fmt.Errorf("nothing was written, as the stack's trigger would stay behind on %s; "+
		"run `s3lambda update` without --bucket, deploy, and then change the bucket", bucket)
}

// checkNewImports refuses a name in package main that would clash with an import that it is about to get.
func (p *Project) checkNewImports() error {
	declared := p.packageIn(".").Declares
	for _, name := range []string{"config", "pipeline"} {
		if slices.Contains(declared, name) {
			return fmt.Errorf("nothing was written, as package main declares %[1]s, and must now import a package "+
				"of that name; rename your %[1]s, and run this again", name)
		}
	}
	return nil
}

func (p *Project) migrateApp(answers patterns.Answers, generated map[string]string) error {
	templates, err := scaffold.Project{Module: p.Module(), Stages: project.Stages{"": answers.Config}}.Templates()
	if err != nil {
		return err
	}
	for _, name := range []string{"main.go", "stack.go", "stack_test.go"} {
		p.record.Templates[name] = p.withConfigFolder(name, string(templates[name]))
	}
	files := p.sourcesOf(func(folder string) bool { return folder == "." })
	result, err := migrate.Run(migrate.App{
		Answers:   answers,
		Files:     files,
		Generated: generated,
		Templates: p.record.Templates,
	})
	if err != nil {
		return err
	}
	for name, source := range result.Files {
		p.files.get(name).set(source, Edited)
		if strings.Contains(source, conflictMarker) {
			p.files.get(name).set(source, Conflict)
		}
	}
	config, err := p.scaffold().ConfigFile(p.configFolder, result.Config, result.Values)
	p.files.get(path.Join(p.configFolder, "config.go")).set(string(config), Added)
	// The old tests had a helper package of their own, so no edit of them can merge.
	test, newTest := p.files.get("stack_test.go"), p.record.Templates["stack_test.go"]
	if test.exists && test.text == generated["stack_test.go"] {
		test.set(newTest, Replaced)
	} else if test.exists {
		test.set(migrate.Conflict(test.text, newTest), Conflict)
	}
	return err
}

// removeOld removes a file that was ours. An edit in it cannot be carried over, and so is a conflict.
func (p *Project) removeOld(name, generated string) {
	switch file := p.files.get(name); {
	case file.text == generated:
		file.remove()
		// This only marks the file as ours. The kit's step drops the entry.
		p.record.Kit[name] = p.record.Hash(generated)
	case file.exists:
		file.set(migrate.Conflict(file.text, ""), Conflict)
	}
}

// markUsersOfOld marks as a conflict each line with which the user's code imports or joins
// a package that is gone, or uses main.go's constant or the old tests' helper.
func (p *Project) markUsersOfOld(folders []string) {
	for _, name := range p.files.goFiles() {
		file := p.files.get(name)
		if file.action == Conflict {
			continue
		}
		// Code that is being written is marked as far as it can be read.
		code, _ := gosource.Parse(name, file.text)
		lines := slices.Collect(strings.Lines(file.text))
		marked := slices.Clone(lines)
		for node := range ast.Preorder(code.Syntax) {
			if node.Pos().IsValid() && p.usesOld(name, node, folders) {
				i := strings.Count(file.text[:code.Offset(node.Pos())], "\n")
				marked[i] = migrate.Conflict(lines[i], "")
			}
		}
		if !slices.Equal(marked, lines) {
			file.set(strings.Join(marked, ""), Conflict)
		}
	}
}

func (p *Project) usesOld(name string, node ast.Node, folders []string) bool {
	switch node := node.(type) {
	case *ast.File:
		return slices.Contains(folders, path.Dir(name))
	case *ast.ImportSpec:
		imported, _ := gosource.StringOf(node.Path)
		folder, isOwn := strings.CutPrefix(imported, p.Module()+"/")
		return isOwn && slices.Contains(folders, folder)
	case *ast.Ident:
		return path.Dir(name) == "." && node.Name == "stackName" && node.Obj == nil
	case *ast.CallExpr:
		return path.Dir(name) == "." && types.ExprString(node.Fun) == "synth" && len(node.Args) == 1
	}
	return false
}

var (
	pythonString = regexp.MustCompile(`"""([^"\\]*)"""|"([^"\\\n]*)"|'([^'\\\n]*)'`)
	// Its value is one string, or several in brackets.
	columnTypes = regexp.MustCompile(
		fmt.Sprintf(`(?m)^COLUMN_TYPES = (\(\s*((%[1]s)\s*)+\)|%[1]s)$`, pythonString))
)

// takeColumnTypes returns the value that the user gave COLUMN_TYPES, and undoes that edit.
// Anything but plain strings stays, and so becomes a conflict.
func (p *Project) takeColumnTypes(generated map[string]string) string {
	const name = "jobs/loader/target_s3.py"
	file := p.files.get(name)
	statement := columnTypes.FindString(file.text)
	if statement == "" || generated[name] == "" {
		return ""
	}
	file.set(strings.Replace(file.text, statement, `COLUMN_TYPES = ""`, 1), Replaced)
	var columns string
	for _, match := range pythonString.FindAllStringSubmatch(statement, -1) {
		columns += strings.Join(match[1:], "")
	}
	return strings.Join(strings.Fields(columns), " ")
}
