// Package project finds the user's project, and asks it what it would deploy.
package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/functions/processgroup"
	"github.com/s3lambda/s3lambda/internal/shared/textfile"
)

// Project is the folder of a CDK app.
type Project struct{ Dir string }

// Find looks in the current folder, and in those above it.
func Find() (Project, error) {
	if found := gobuild.Nearest(".", "cdk.json"); found != "" {
		return Project{found}, nil
	}
	return Project{}, errors.New("there is no cdk.json here or above; " +
		"go to a project's folder, or make one with `s3lambda new`")
}

// Synth runs the app as the CDK CLI would, with more context, and writes its
// templates to outDir. It builds no function, and makes no call to AWS.
func (p Project) Synth(ctx context.Context, outDir string, more map[string]string) error {
	var config struct {
		App     string
		Context map[string]any
	}
	values := map[string]any{}
	if err := p.readJSON("cdk.json", &config); err != nil {
		return err
	}
	if err := p.readJSON("cdk.context.json", &values); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	maps.Copy(values, config.Context)
	for key, value := range more {
		values[key] = value
	}
	values["aws:cdk:bundling-stacks"], values["aws:cdk:enable-path-metadata"] = []string{}, true
	encoded, err := json.Marshal(values)
	if err != nil {
		return err
	}

	app := exec.CommandContext(ctx, "sh", "-c", config.App)
	if runtime.GOOS == "windows" {
		app = exec.CommandContext(ctx, "cmd", "/c", config.App)
	}
	app.Dir = p.Dir
	app.Env = append(os.Environ(), "CDK_OUTDIR="+outDir, "CDK_CONTEXT_JSON="+string(encoded))
	// The shell starts Go, which starts the app, which starts Node.js.
	processgroup.Own(app)
	if output, err := app.CombinedOutput(); err != nil {
		return fmt.Errorf("the project does not synthesize; `%s`, which needs Node.js, ended with %w:\n%s",
			config.App, err, strings.TrimSpace(string(output)))
	}
	return nil
}

func (p Project) readJSON(name string, into any) error {
	content, err := textfile.Read(filepath.Join(p.Dir, name), 16)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s is not valid: %w", name, err)
	}
	return nil
}
