package gobuild

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

func (b Builder) write(t *testing.T, name string, content []byte, mode fs.FileMode) {
	t.Helper()
	name = filepath.Join(b.ProjectDir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, content, mode)); err != nil {
		t.Fatal(err)
	}
}

func TestIncludedFilesKeepTheirPathsAndModesAndChangeTheBuildID(t *testing.T) {
	b, function := newProject(t, plainProcess, ""), functionOf(settings.Direct)
	function.Pipeline.Include = []string{"bin", "bin/run", "my model.json"}
	b.write(t, "bin/run", []byte("#!/bin/sh"), 0o700)
	b.write(t, "my model.json", []byte("1"), 0o600)
	before := must(b.ForLambda(t.Context(), function))

	var entries []string
	for _, entry := range must(zip.OpenReader(must(Zip(before)).Path)).File {
		entries = append(entries, fmt.Sprintf("%s %o", entry.Name, entry.Mode()))
	}
	if got := strings.Join(entries, ", "); got != "bootstrap 755, bin/run 755, my model.json 644" {
		t.Error(got)
	}
	b.write(t, "my model.json", []byte("2"), 0o600)
	if must(b.ForLambda(t.Context(), function)).BuildID == before.BuildID {
		t.Error("the build id has not changed")
	}
}

func TestAProgramForAnotherMachineAndAPackageOverTheLimitAreRefused(t *testing.T) {
	b, function := newProject(t, plainProcess, ""), functionOf(settings.Direct)
	b.write(t, "tool", must(os.ReadFile(must(b.ForLambda(t.Context(), function)).Path)), 0o755)
	function.Pipeline.Include = []string{"tool"}
	must(b.ForLambda(t.Context(), function))

	function.Pipeline.Arch = settings.X8664
	if _, err := b.ForLambda(t.Context(), function); !strings.Contains(fmt.Sprint(err), "tool is built for aarch64") {
		t.Errorf("got %v", err)
	}
	must(0, os.Truncate(filepath.Join(b.ProjectDir, "tool"), 300<<20))
	if _, err := b.ForLambda(t.Context(), function); !strings.Contains(fmt.Sprint(err), "its largest part is tool, with 300") {
		t.Errorf("got %v", err)
	}
}

func TestAPythonFunctionShipsItsFolderWithoutTestsOrOtherFunctions(t *testing.T) {
	b, function := newProject(t, plainProcess, ""), functionOf(settings.Direct)
	function.Language = settings.Python
	for name := range strings.FieldsSeq(`process.py lib/a.py data.json test_process.py .env __pycache__/a.pyc venv/pyvenv.cfg
		other/process.py other/requirements.txt step/process.go ../../kit/python/s3lambda.py`) {
		b.write(t, "functions/process/"+name, nil, 0o644)
	}
	var names []string
	for _, file := range must(b.Files(function)) {
		names = append(names, strings.TrimPrefix(file.Name, "functions/process/"))
	}
	if got := strings.Join(names, " "); got != "data.json lib/a.py process.py kit/python/s3lambda.py" {
		t.Error(got)
	}

	t.Setenv("PATH", "")
	if _, _, err := FindPython(t.Context(), PythonVersion); !strings.Contains(fmt.Sprint(err), "none is on the PATH") {
		t.Errorf("got %v", err)
	}
}
