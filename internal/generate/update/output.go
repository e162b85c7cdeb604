package update

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/shared/project"
)

// checkOutputUnused refuses to take the output from code that stores results, since every object would then fail.
func (p *Project) checkOutputUnused(before project.Stages) error {
	for _, change := range pipelineChanges(before, p.Stages) {
		already := foldersWithoutOutput(change.before)
		for _, folder := range foldersWithoutOutput(change.after) {
			if slices.Contains(already, folder) {
				continue
			}
			if line := p.useOfOutput(folder); line != "" {
				return fmt.Errorf("nothing was written, as %s stores results, and %s would have no output%s; "+
					"keep the output, or first have Process stop using its object.Output", line, change.name, inStage(change.stage))
			}
		}
	}
	return nil
}

func foldersWithoutOutput(pipeline *settings.Pipeline) []string {
	if pipeline == nil || !pipeline.NoOutput {
		return nil
	}
	return settings.CodeFolders(pipeline.Functions())
}

// useOfOutput returns the first line on which a folder's Process uses its object.Output, or "".
func (p *Project) useOfOutput(folder string) string {
	program := p.program()
	for _, file := range program.Package(folder).Files {
		process := file.Func("Process")
		if process == nil {
			continue
		}
		var parameters []*ast.Ident
		for _, field := range process.Type.Params.List {
			parameters = append(parameters, field.Names...)
		}
		// The output comes after the context and the object.
		if len(parameters) < 3 {
			continue
		}
		for node := range ast.Preorder(process) {
			name, ok := node.(*ast.Ident)
			if ok && program.Uses[name] != nil && program.Uses[name] == program.Defs[parameters[2]] {
				return program.Line(name)
			}
		}
	}
	return ""
}
