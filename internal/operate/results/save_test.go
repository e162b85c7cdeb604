package results

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/internal/dev/testfiles"
	"github.com/s3lambda/s3lambda/internal/operate/locals3"
)

// saveResults takes results written as KEY=CONTENT.
func saveResults(t *testing.T, dir, cacheDir string, results ...string) error {
	t.Helper()
	var all List
	for _, result := range results {
		key, content, _ := strings.Cut(result, "=")
		object, err := locals3.WriteFile(cacheDir, strings.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		object.Key = key
		if err := all.Add("main", object); err != nil {
			t.Fatal(err)
		}
	}
	return Save(dir, cacheDir, all, nil)
}

func TestSaveReplacesOnlyWhatItWrote(t *testing.T) {
	dir, cacheDir := t.TempDir(), t.TempDir()
	testfiles.Write(t, filepath.Join(dir, "README.md"), "mine")
	for _, content := range []string{"first", "second"} {
		if err := saveResults(t, dir, cacheDir, "a="+content, "b="+content); err != nil {
			t.Fatal(err)
		}
	}
	testfiles.Write(t, filepath.Join(dir, "b"), "edited")

	for _, inTheWay := range []string{"README.md", "b", "README.md/inside"} {
		if err := saveResults(t, dir, cacheDir, "a=third", inTheWay+"=third"); err == nil {
			t.Errorf("%s was saved", inTheWay)
		}
	}

	if got, want := testfiles.Tree(t, dir), "README.md=mine a=second b=edited"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSaveTakesKeysThatAreNoFileNames(t *testing.T) {
	dir := t.TempDir()

	err := saveResults(t, dir, t.TempDir(), "empty/=", "full/=1", "full/a=2", "/b//c=3")

	if got, want := testfiles.Tree(t, dir), "b/ b/c=3 empty/ full/ full/_content=1 full/a=2"; err != nil || got != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestSaveWritesNothingIfAResultHasNoPlace(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}

	for _, key := range []string{"../escape", "link/escape", "a/inside", "./a"} {
		err := saveResults(t, dir, t.TempDir(), "a=1", key+"=2")
		if err == nil || !strings.Contains(err.Error(), "nothing was saved") {
			t.Errorf("%s gave %v", key, err)
		}
	}

	if got := testfiles.Tree(t, dir) + testfiles.Tree(t, outside); got != "link/" {
		t.Errorf("got %s", got)
	}
}
