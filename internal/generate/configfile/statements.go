package configfile

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/s3lambda/s3lambda/internal/generate/gosource"
)

// block is the body of a function that changes a Config by assignments.
type block struct {
	*ast.BlockStmt
	file *gosource.File
	// config is the name of the Config's variable.
	config string
	// end is the offset at which a last statement goes.
	end int
}

// AssignInStage makes the changes as statements in a stage's function, which it adds if need be.
func (p *Package) AssignInStage(stage string, changes []Change) error {
	file, declaration := p.declaration("Stages")
	if variable, ok := declaration.(*ast.ValueSpec); ok && len(variable.Names) == 1 && variable.Values == nil {
		if err := p.replace(file, file.SpanOf(variable), "Stages = settings.Stages{}"); err != nil {
			return err
		}
	}
	stages, err := firstLiteral(p.declaration("Stages"))
	if err != nil {
		return err
	}
	if gosource.Entry(stages.CompositeLit, strconv.Quote(stage)) == nil {
		if err := p.add(stages, strconv.Quote(stage)+": func(c *settings.Config) {\n},\n"); err != nil {
			return err
		}
	}
	return p.assignAll(changes, func() (block, error) { return p.stageBlock(stage) })
}

// AssignInDefault makes the changes as the last statements of Default, where they win over whatever it computes.
func (p *Package) AssignInDefault(changes []Change) error {
	return p.assignAll(changes, p.defaultBlock)
}

// DropOrphans removes the stages' assignments to a pipeline, a Glue job or a VPC that the changes remove.
func (p *Package) DropOrphans(stages []string, changes []Change) error {
	var removed []string
	for _, change := range changes {
		if change.after.Kind() == reflect.Pointer && change.after.IsNil() {
			removed = append(removed, change.Path().String())
		}
		for _, name := range change.removedPipelines() {
			removed = append(removed, fmt.Sprintf("Pipeline(%q)", name))
		}
	}
	for _, stage := range stages {
		for _, path := range removed {
			body, err := p.stageBlock(stage)
			// A stage that cannot be found, or that has a value of its own there, is left alone.
			if err != nil || body.assignmentTo(path) != nil {
				continue
			}
			if err := p.dropWithin(path, func() (block, error) { return p.stageBlock(stage) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c Change) removedPipelines() []string {
	if c.Path().String() != "Pipelines" {
		return nil
	}
	return slices.DeleteFunc(namesOf(c.before), func(name string) bool { return slices.Contains(namesOf(c.after), name) })
}

func (p *Package) stageBlock(stage string) (block, error) {
	stages, err := firstLiteral(p.declaration("Stages"))
	if err != nil {
		return block{}, err
	}
	entry := gosource.Entry(stages.CompositeLit, strconv.Quote(stage))
	if entry == nil {
		return block{}, ErrNotFound
	}
	file, function := stages.file, ast.Node(entry.Value)
	if name, ok := entry.Value.(*ast.Ident); ok {
		file, function = p.declaration(name.Name)
	}

	var signature *ast.FuncType
	var body *ast.BlockStmt
	switch function := function.(type) {
	case *ast.FuncLit:
		signature, body = function.Type, function.Body
	case *ast.FuncDecl:
		signature, body = function.Type, function.Body
	}
	if body == nil || signature.Params.NumFields() != 1 || len(signature.Params.List[0].Names) != 1 {
		return block{}, ErrNotFound
	}
	return block{body, file, signature.Params.List[0].Names[0].Name, file.Offset(body.Rbrace)}, nil
}

// defaultBlock first has Default put its result in a variable, unless it does so already.
func (p *Package) defaultBlock() (block, error) {
	file, declaration := p.declaration("Default")
	function, ok := declaration.(*ast.FuncDecl)
	if !ok || len(function.Body.List) == 0 {
		return block{}, ErrNotFound
	}
	last, ok := function.Body.List[len(function.Body.List)-1].(*ast.ReturnStmt)
	if !ok || len(last.Results) != 1 {
		return block{}, ErrNotFound
	}
	if variable, ok := last.Results[0].(*ast.Ident); ok {
		return block{function.Body, file, variable.Name, file.Offset(last.Pos())}, nil
	}
	if err := p.replace(file, file.SpanOf(last), "defaults := "+file.Text(last.Results[0])+"\nreturn defaults"); err != nil {
		return block{}, err
	}
	return p.defaultBlock()
}

// assignAll finds the block anew for each edit, since an edit moves what follows it.
func (p *Package) assignAll(changes []Change, find func() (block, error)) error {
	for _, change := range changes {
		var err error
		switch {
		case !change.ChangesValue():
		case change.Path().String() == "Pipelines":
			err = p.assignPipelines(change, find)
		case change.list != nil:
			err = p.assign(*change.list, find)
		default:
			err = p.assign(change.after, find)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Package) assign(field value, find func() (block, error)) error {
	path := field.path.String()
	if err := p.dropWithin(path, find); err != nil {
		return err
	}
	body, err := find()
	if err != nil {
		return err
	}
	if earlier := body.assignmentTo(path); earlier != nil {
		return p.replace(body.file, body.file.SpanOf(earlier.Rhs[0]), field.code(nil))
	}
	return p.insertLine(body.file, body.end, body.config+"."+path+" = "+field.code(nil)+"\n")
}

func (p *Package) assignPipelines(change Change, find func() (block, error)) error {
	var statements []string
	body, err := find()
	if err != nil {
		return err
	}
	list := body.config + ".Pipelines"
	for _, name := range change.removedPipelines() {
		statements = append(statements, fmt.Sprintf(
			"%[1]s = slices.DeleteFunc(%[1]s, func(p *settings.Pipeline) bool { return p.Name == %[2]q })", list, name))
	}
	for _, pipeline := range change.after.elements() {
		if !slices.Contains(namesOf(change.before), pipeline.name()) {
			statements = append(statements, fmt.Sprintf("%[1]s = append(%[1]s, %[2]s)", list, pipeline.code(nil)))
		}
	}
	return p.insertLine(body.file, body.end, strings.Join(statements, "\n")+"\n")
}

// dropWithin removes the assignments to the fields of the value at path.
func (p *Package) dropWithin(path string, find func() (block, error)) error {
	for {
		body, err := find()
		if err != nil {
			return err
		}
		inner := body.lastAssignment(func(target string) bool { return strings.HasPrefix(target, path+".") })
		if inner == nil {
			return nil
		}
		if err := p.replace(body.file, body.file.Item(inner), ""); err != nil {
			return err
		}
	}
}

func (b block) assignmentTo(path string) *ast.AssignStmt {
	return b.lastAssignment(func(target string) bool { return target == path })
}

func (b block) lastAssignment(matches func(path string) bool) *ast.AssignStmt {
	for _, statement := range slices.Backward(b.List) {
		assignment, ok := statement.(*ast.AssignStmt)
		if !ok || assignment.Tok != token.ASSIGN || len(assignment.Lhs) != 1 {
			continue
		}
		path, isOfConfig := strings.CutPrefix(types.ExprString(assignment.Lhs[0]), b.config+".")
		if isOfConfig && matches(path) {
			return assignment
		}
	}
	return nil
}
