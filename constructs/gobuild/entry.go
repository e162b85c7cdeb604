package gobuild

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// mainTemplate takes the import paths of the handler and of the user's package, and the call that starts them.
const mainTemplate = `package main

import (
	handler %q
	code %q
)

func main() {
	%s
}
`

// pythonMainTemplate takes the import path of package child, and the folder of the user's code.
const pythonMainTemplate = `package main

import %q

func main() { child.StartPython(%q) }
`

// mainSource writes the main package that joins the user's package to the handler.
func (b Builder) mainSource(function settings.Function) (string, error) {
	root, err := ImportPath(b.ProjectDir)
	if err != nil {
		return "", err
	}
	if function.Language == settings.Python {
		return fmt.Sprintf(pythonMainTemplate, path.Join(root, b.HandlerFolder, "../child"), function.Code), nil
	}
	declared, err := declaredNames(filepath.Join(b.ProjectDir, filepath.FromSlash(function.Code)))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s has its code in %s, and there is no such folder; "+
			"create it, or correct Code in the settings",
			function.Name(), function.Code)
	}
	if err != nil {
		return "", fmt.Errorf("%s does not compile:\n%w", function.Code, err)
	}
	call, err := startCall(function, declared)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(mainTemplate, root+"/"+b.HandlerFolder, root+"/"+function.Code, call), nil
}

// startCall passes the handler each of the functions that the user's package declares.
func startCall(function settings.Function, declared map[string]int) (string, error) {
	const stepParameters = 4
	pattern := function.Pipeline.Pattern
	required, optional := "Process", []string{"OnStart", "OnDelete"}
	if pattern.OnRead() {
		required, optional = "Transform", []string{"OnStart"}
	}
	parameters, found := declared[required]
	if !found {
		return "", fmt.Errorf("%s has no function %s, which the %s pattern calls; add it", function.Code, required, pattern)
	}

	var fields []string
	for _, name := range optional {
		if _, found := declared[name]; found {
			fields = append(fields, name+": code."+name)
		}
	}
	hooks := "handler.Hooks{" + strings.Join(fields, ", ") + "}"
	_, conditional := declared["ShouldRun"]

	switch {
	case pattern == settings.ObjectLambda:
		return "handler.StartObjectLambda(code.Transform, " + hooks + ")", nil
	case pattern == settings.FunctionURL:
		return "handler.StartFunctionURL(code.Transform, " + hooks + ")", nil
	case parameters == stepParameters && conditional:
		return "handler.StartStep(code.Process, code.ShouldRun, " + hooks + ")", nil
	case parameters == stepParameters:
		return "handler.StartStep(code.Process, nil, " + hooks + ")", nil
	case conditional && pattern.HasSteps():
		return "", fmt.Errorf("%s has ShouldRun, but its Process takes no state; add the state as its last parameter",
			function.Code)
	default:
		return "handler.Start(code.Process, " + hooks + ")", nil
	}
}

// declaredNames maps each function and variable of the package in dir to its number of parameters.
func declaredNames(dir string) (map[string]int, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	lambda := build.Default
	lambda.GOOS = "linux"
	pkg, err := lambda.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}

	declared := map[string]int{}
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			addNames(declared, declaration)
		}
	}
	return declared, nil
}

func addNames(declared map[string]int, declaration ast.Decl) {
	switch declaration := declaration.(type) {
	case *ast.FuncDecl:
		if declaration.Recv == nil {
			declared[declaration.Name.Name] = declaration.Type.Params.NumFields()
		}
	case *ast.GenDecl:
		for _, spec := range declaration.Specs {
			if values, isValue := spec.(*ast.ValueSpec); isValue && declaration.Tok == token.VAR {
				for _, name := range values.Names {
					declared[name.Name] = 0
				}
			}
		}
	}
}
