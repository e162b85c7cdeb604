package localglue

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// A run on Spark is tested in e2e.
func TestWhatIsMissingIsNamedBeforeAnythingRuns(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("JAVA_HOME", "")
	file := File{Key: "a.csv", Path: filepath.Join(dir, "a.csv")}
	if err := os.WriteFile(file.Path, nil, 0o600); err != nil {
		t.Fatal(err)
	}

	for want, change := range map[string]func(*Options){
		"with --out":    func(o *Options) { o.OutDir = "" },
		"give --out a":  func(o *Options) { o.OutDir = file.Path },
		"needs Java 17": func(*Options) {},
	} {
		pipeline := &settings.Pipeline{Name: "main", Glue: settings.NewGlue(settings.GlueS3)}
		options := Options{Pipeline: pipeline, Files: []File{file}, OutDir: filepath.Join(dir, "out")}
		change(&options)
		if err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	for _, cacheVariable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(cacheVariable, dir)
	}
	if _, err := Python(t.Context(), file.Path, io.Discard); err == nil || !strings.Contains(err.Error(), "needs Python 3.11") {
		t.Errorf("got %v, want Python to be named", err)
	}
}
