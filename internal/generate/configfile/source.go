package configfile

import (
	"errors"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/generate/gosource"
	"github.com/s3lambda/s3lambda/internal/shared/project"
)

// ErrNotFound means that the code has no place where this kind of edit can be made.
var ErrNotFound = errors.New("the value is not written where it can be edited")

// Package is the source of the user's config package, while it is edited.
type Package struct {
	module string
	files  map[string]*gosource.File
	// imports has the imports that each edited file used at first.
	imports map[string][]gosource.Import
}

// Parse reads the package's files, by name. module is the project's import path.
func Parse(module string, sources map[string]string) (*Package, error) {
	p := &Package{module: module, files: map[string]*gosource.File{}, imports: map[string][]gosource.Import{}}
	for name, source := range sources {
		file, err := gosource.Parse(name, source)
		if err != nil {
			return nil, err
		}
		p.files[name] = file
	}
	return p, nil
}

// Edited returns the files that have changed, formatted and with their imports put right.
func (p *Package) Edited() (map[string]string, error) {
	edited := map[string]string{}
	for name, used := range p.imports {
		candidates := slices.Concat(used, gosource.Paths("slices", "time", p.module+"/"+project.SettingsFolder))
		source, err := gosource.Tidy(name, p.files[name].Source, candidates...)
		if err != nil {
			return nil, err
		}
		edited[name] = source
	}
	return edited, nil
}

// replace changes a file and parses it again, so no node of that file may be used afterwards.
func (p *Package) replace(file *gosource.File, span gosource.Span, text string) (err error) {
	if _, isEdited := p.imports[file.Name]; !isEdited {
		p.imports[file.Name] = file.UsedImports()
	}
	p.files[file.Name], err = gosource.Parse(file.Name, file.With(span, text))
	return err
}

// declaration finds the function, or the variable's value, that has this name at the top of the package.
func (p *Package) declaration(name string) (*gosource.File, ast.Node) {
	for _, fileName := range slices.Sorted(maps.Keys(p.files)) {
		file := p.files[fileName]
		if object := file.Syntax.Scope.Lookup(name); object != nil {
			return file, object.Decl.(ast.Node)
		}
	}
	return nil, nil
}

// literal is a composite literal, and the file that it stands in.
type literal struct {
	*ast.CompositeLit
	file *gosource.File
}

// literalOf finds the literal that an expression is, or that the variable or function which it names is made from.
func (p *Package) literalOf(file *gosource.File, expression ast.Expr) (literal, error) {
	switch expression := ast.Unparen(expression).(type) {
	case *ast.CompositeLit:
		return literal{expression, file}, nil
	case *ast.UnaryExpr:
		return p.literalOf(file, expression.X)
	case *ast.CallExpr:
		return p.literalOf(file, expression.Fun)
	case *ast.Ident:
		if expression.Obj == nil {
			return firstLiteral(p.declaration(expression.Name))
		}
		declaration, _ := expression.Obj.Decl.(ast.Node)
		return firstLiteral(file, declaration)
	}
	return literal{}, ErrNotFound
}

func firstLiteral(file *gosource.File, within ast.Node) (literal, error) {
	if within == nil {
		return literal{}, ErrNotFound
	}
	for node := range ast.Preorder(within) {
		if found, ok := node.(*ast.CompositeLit); ok {
			return literal{found, file}, nil
		}
	}
	return literal{}, ErrNotFound
}

// add puts an element, which ends with its comma and a line break, at the end of a literal.
func (p *Package) add(to literal, element string) error {
	if len(to.Elts) > 0 {
		if last := to.file.Offset(to.Elts[len(to.Elts)-1].End()); to.file.Source[last] != ',' {
			return p.replace(to.file, gosource.Span{Start: last, End: last}, ",\n"+element)
		}
	}
	return p.insertLine(to.file, to.file.Offset(to.Rbrace), element)
}

// insertLine puts text at an offset, after a line break unless only indentation stands before it on its line.
func (p *Package) insertLine(file *gosource.File, offset int, text string) error {
	if !strings.HasSuffix(strings.TrimRight(file.Source[:offset], " \t"), "\n") {
		text = "\n" + text
	}
	return p.replace(file, gosource.Span{Start: offset, End: offset}, text)
}
