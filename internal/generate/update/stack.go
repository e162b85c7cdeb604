package update

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/configfile"
	"github.com/s3lambda/s3lambda/internal/generate/gosource"
	"github.com/s3lambda/s3lambda/internal/shared/project"
)

const pipelineFolder = project.KitFolder + "/pipeline"

// stackCode is the user's CDK code: each package of theirs that imports kit/pipeline, or imports one that does.
type stackCode struct {
	*gosource.Program
	files []*gosource.File
	root  inspector.Cursor
	// syntaxErr is nil if all of the code could be read.
	syntaxErr error
}

// program has the project's code as it is now, without its tests.
func (p *Project) program() *gosource.Program {
	return gosource.NewProgram(p.Module(), p.sourcesOf(func(string) bool { return true }))
}

func (p *Project) readStack() *stackCode {
	code := &stackCode{Program: p.program()}
	var syntax []*ast.File
	names, folders := p.usersGoFiles(), []string{pipelineFolder}
	for i := 0; i < len(folders); i++ {
		for _, name := range names {
			if folder := path.Dir(name); !slices.Contains(folders, folder) && p.fileImports(name, folders[i]) {
				folders = append(folders, folder)
			}
		}
	}
	for _, folder := range folders[1:] {
		pkg := code.Package(folder)
		code.syntaxErr = errors.Join(code.syntaxErr, pkg.Err)
		for _, file := range pkg.Files {
			code.files, syntax = append(code.files, file), append(syntax, file.Syntax)
		}
	}
	code.root = inspector.New(syntax).Root()
	return code
}

// pipelineArgument returns NAME, if node is the call pipelines.Get(NAME) or cfg.Pipeline(NAME).
// Both panic unless there is such a pipeline.
func (c *stackCode) pipelineArgument(node ast.Node) ast.Expr {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) != 1 {
		return nil
	}
	callee := c.Origin(call.Fun)
	if c.IsMember(callee, pipelineFolder, "Pipelines", "Get") || c.IsMember(callee, project.SettingsFolder, "Config", "Pipeline") {
		return call.Args[0]
	}
	// A Get of an unknown type may be ours, but only a known name gives reason to think so.
	if method, ok := callee.(*ast.SelectorExpr); ok && method.Sel.Name == "Get" && c.IsUnknown(method) {
		if _, isKnown := c.StringOf(call.Args[0]); isKnown {
			return call.Args[0]
		}
	}
	return nil
}

// pipelineName is that of the pipeline that an expression stands for. It is empty if the code does not show which.
func (c *stackCode) pipelineName(expression ast.Expr) string {
	argument := c.pipelineArgument(c.Origin(expression))
	if argument == nil {
		return ""
	}
	name, _ := c.StringOf(argument)
	return name
}

// isEachPipeline reports whether a name comes from a loop over the pipelines in the settings.
func (c *stackCode) isEachPipeline(name ast.Expr) bool {
	if field, ok := c.Origin(name).(*ast.SelectorExpr); ok {
		return c.IsMember(c.RangeOf(field.X), project.SettingsFolder, "Config", "Pipelines")
	}
	call, ok := c.RangeOf(name).(*ast.CallExpr)
	return ok && c.IsMember(call.Fun, project.SettingsFolder, "Config", "PipelineNames")
}

// checkRemoved refuses to take a pipeline from a stage whose stack may still ask for it.
func (c *stackCode) checkRemoved(before, after project.Stages) error {
	for _, change := range pipelineChanges(before, after) {
		if change.after != nil {
			continue
		}
		isInOtherStage := slices.ContainsFunc(after.Pipelines(), func(p *settings.Pipeline) bool { return p.Name == change.name })
		if err := c.checkUnused(change.name, isInOtherStage); err != nil {
			return err
		}
	}
	return nil
}

func (c *stackCode) checkUnused(pipeline string, isInOtherStage bool) error {
	remedy := "remove those lines first"
	if isInOtherStage {
		remedy = fmt.Sprintf("first put those lines within `if cfg.Find(%q) != nil`", pipeline)
	}
	for call := range c.root.Preorder((*ast.CallExpr)(nil)) {
		argument := c.pipelineArgument(call.Node())
		if argument == nil || c.isEachPipeline(argument) || isInOtherStage && isConditional(call) {
			continue
		}
		switch name, isKnown := c.StringOf(argument); {
		case !isKnown:
			return fmt.Errorf("nothing was written, as %s may ask for the pipeline %s; "+
				"name the pipeline there with a constant, or loop over cfg.PipelineNames()", c.Line(argument), pipeline)
		case name == pipeline:
			return fmt.Errorf("nothing was written, as %s still asks for the pipeline %s; %s", c.Line(argument), pipeline, remedy)
		}
	}
	return nil
}

// isConditional reports whether code is in a branch, and so may be meant for only some stages.
func isConditional(code inspector.Cursor) bool {
	for block := range code.Enclosing((*ast.BlockStmt)(nil)) {
		switch block.Parent().Node().(type) {
		case *ast.IfStmt, *ast.SwitchStmt:
			return true
		}
	}
	return false
}

// checkStackCode refuses a change that the CDK code would undo, since it assigns to the same field.
func (p *Project) checkStackCode(changes []configfile.Change) error {
	code := p.readStack()
	for statement := range code.root.Preorder((*ast.AssignStmt)(nil)) {
		assignment := statement.Node().(*ast.AssignStmt)
		for _, target := range assignment.Lhs {
			field, isField := target.(*ast.SelectorExpr)
			if !isField || assignment.Tok != token.ASSIGN {
				continue
			}
			setting := code.settingPath(field)
			isUndone := func(change configfile.Change) bool {
				return change.ChangesValue() && strings.HasPrefix(change.Path().String()+".", setting+".")
			}
			if slices.ContainsFunc(changes, isUndone) {
				return fmt.Errorf("nothing was written, as %s sets cfg.%s, which would undo the change; "+
					"edit it there, or move that line to Stages in the package %s", code.Line(target), setting, p.configFolder)
			}
		}
	}
	return nil
}

// settingPath writes a field of the settings as a configfile.Path does. It is empty for any other field.
func (c *stackCode) settingPath(field *ast.SelectorExpr) string {
	name := field.Sel.Name
	if c.IsMember(field, project.SettingsFolder, "Config", name) {
		return name
	}
	if pipeline := c.pipelineName(field.X); pipeline != "" && c.IsMember(field, project.SettingsFolder, "Pipeline", name) {
		return fmt.Sprintf("Pipeline(%q).%s", pipeline, name)
	}
	if outer, ok := c.Origin(field.X).(*ast.SelectorExpr); ok && outer.Pos() <= field.Pos() && outer != field {
		if prefix := c.settingPath(outer); prefix != "" {
			return prefix + "." + name
		}
	}
	return ""
}
