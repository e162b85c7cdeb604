// Package testproject generates projects for tests, and runs commands in them.
package testproject

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/internal/cli"
	"github.com/s3lambda/s3lambda/internal/dev/testfiles"
	"github.com/s3lambda/s3lambda/internal/operate/loopback"
	"github.com/s3lambda/s3lambda/internal/shared/project"
)

// Project is a generated project in a temporary folder.
type Project struct {
	Dir string
	// Env is the environment of its commands.
	Env []string

	t testing.TB
}

// New runs `s3lambda new` with flags.
func New(t testing.TB, flags ...string) *Project {
	t.Helper()
	p := At(t, filepath.Join(t.TempDir(), "my project"))
	var output bytes.Buffer
	args := append([]string{"new", p.Dir, "--yes"}, flags...)
	if code := cli.Main(t.Context(), "", args, nil, &output, &output); code != 0 {
		t.Fatalf("new %q exited %d: %s", flags, code, &output)
	}
	return p
}

// At is any folder as a Project.
func At(t testing.TB, dir string) *Project {
	// Nothing listens on port 9.
	env := append(loopback.Environ("http://127.0.0.1:9"), "JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION=20")
	return &Project{Dir: dir, Env: env, t: t}
}

// With returns the same folder, with more variables for its commands.
func (p *Project) With(variables ...string) *Project {
	return &Project{Dir: p.Dir, Env: slices.Concat(p.Env, variables), t: p.t}
}

// Command prepares a command in the project.
func (p *Project) Command(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(p.t.Context(), name, args...)
	command.Dir, command.Env = p.Dir, p.Env
	return command
}

// Run returns what a command prints, and ends the test if it fails.
func (p *Project) Run(name string, args ...string) string {
	p.t.Helper()
	return p.expect(0, name, args...)
}

func (p *Project) expect(wantCode int, name string, args ...string) string {
	p.t.Helper()
	command := p.Command(name, args...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != wantCode {
		p.t.Fatalf("%s %s: got %v, want exit %d\n%s", name, strings.Join(args, " "), err, wantCode, output)
	}
	return string(output)
}

// Synth runs the app as the CDK CLI would, and returns the path of cdk.out.
func (p *Project) Synth() string {
	p.t.Helper()
	var config struct{ Context json.RawMessage }
	if err := json.Unmarshal([]byte(p.Read("cdk.json")), &config); err != nil {
		p.t.Fatal(err)
	}
	p.Env = append(p.Env, "CDK_OUTDIR=cdk.out", "CDK_CONTEXT_JSON="+string(config.Context))
	p.Run("go", "run", ".")
	return filepath.Join(p.Dir, "cdk.out")
}

// Read returns a file's content.
func (p *Project) Read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.Dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(content)
}

// Write sets a file's content.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	testfiles.Write(p.t, filepath.Join(p.Dir, name), content)
}

// Edit replaces the first old in a file, as a user would.
func (p *Project) Edit(name, old, replacement string) {
	p.t.Helper()
	content := p.Read(name)
	if !strings.Contains(content, old) {
		p.t.Fatalf("%s has no %q", name, old)
	}
	p.Write(name, strings.Replace(content, old, replacement, 1))
}

// Gallery synthesizes this repository's own app, with no functions built, and
// returns the path of its cdk.out.
func Gallery(t testing.TB) string {
	t.Helper()
	root := strings.TrimSpace(At(t, ".").Run("go", "list", "-m", "-f", "{{.Dir}}"))
	out := t.TempDir()
	if err := (project.Project{Dir: root}).Synth(t.Context(), out, nil); err != nil {
		t.Fatal(err)
	}
	return out
}
