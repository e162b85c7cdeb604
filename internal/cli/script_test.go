package cli_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/s3lambda/s3lambda/internal/cli"
	"github.com/s3lambda/s3lambda/internal/testproject"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"s3lambda": func() {
		os.Exit(cli.Main(context.Background(), "", os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}})
}

// TestScripts runs testdata/*.txtar. `exits N ARGS...` runs s3lambda and checks its exit code.
func TestScripts(t *testing.T) {
	host := testproject.At(t, ".")
	// Scripts have no home folder, where Go would look for these.
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		host.Env = append(host.Env, name+"="+strings.TrimSpace(host.Run("go", "env", name)))
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = slices.Concat(host.Env, env.Vars)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": func(script *testscript.TestScript, _ bool, args []string) {
			code := 0
			if exit, failed := errors.AsType[*exec.ExitError](script.Exec("s3lambda", args[1:]...)); failed {
				code = exit.ExitCode()
			}
			if strconv.Itoa(code) != args[0] {
				script.Fatalf("exited %d", code)
			}
		}},
	})
}
