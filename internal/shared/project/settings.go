package project

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/shared/disk"
)

// settingsProgram takes the import paths of the user's settings and of our package, and writes
// each stage to the file that its argument names. The user's code may print what it likes.
const settingsProgram = `package main

import (
	"encoding/json"
	"os"

	config %q
	settings %q
)

func main() {
	stages := map[string]settings.Config{"": settings.ForStage(config.Default, config.Stages, "")}
	for name := range config.Stages {
		stages[name] = settings.ForStage(config.Default, config.Stages, name)
	}
	encoded, err := json.Marshal(stages)
	if err == nil {
		err = os.WriteFile(os.Args[1], encoded, 0o600)
	}
	if err != nil {
		panic(err)
	}
}
`

// Stages has the settings of each stage that the project declares, and the default settings under "".
type Stages map[string]settings.Config

// For returns a stage's settings. As at synth, a stage that is not declared has the default ones.
func (s Stages) For(stage string) settings.Config {
	config, declared := s[stage]
	if !declared {
		config = s[""]
		config.Stage = stage
	}
	return config
}

// Pipelines lists those of every stage, the default deployment's first.
func (s Stages) Pipelines() []*settings.Pipeline {
	var pipelines []*settings.Pipeline
	for _, stage := range slices.Sorted(maps.Keys(s)) {
		pipelines = append(pipelines, s[stage].Pipelines...)
	}
	return pipelines
}

// Functions lists the functions of those pipelines.
func (s Stages) Functions() []settings.Function {
	var functions []settings.Function
	for _, pipeline := range s.Pipelines() {
		functions = append(functions, pipeline.Functions()...)
	}
	return functions
}

// Settings runs the project's config package, so computed values are read as `cdk synth` reads them.
// It needs no Node.js, and validates nothing.
func (p Project) Settings(ctx context.Context) (Stages, error) {
	folder, err := p.ConfigFolder()
	if err != nil {
		return nil, err
	}
	return p.SettingsWith(ctx, folder, nil)
}

// SettingsWith is Settings for the package in folder, as it would be if the project's files had
// the content in overlay. A nil content stands for a file that is removed.
func (p Project) SettingsWith(ctx context.Context, folder string, overlay map[string][]byte) (_ Stages, err error) {
	root, err := gobuild.ImportPath(p.Dir)
	if err != nil {
		return nil, err
	}
	cache, err := p.CacheDir()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "s3lambda-settings")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	overlayPath, err := writeOverlay(scratch, overlay)
	if err != nil {
		return nil, err
	}

	// The binary stays in the cache to spare the next link, so two commands must take turns with it.
	lock := flock.New(filepath.Join(cache, "settings.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	mainPath, binary := filepath.Join(cache, "settings.go"), filepath.Join(cache, "settings.exe")
	source := fmt.Sprintf(settingsProgram, root+"/"+folder, root+"/"+SettingsFolder)
	if err := os.WriteFile(mainPath, []byte(source), 0o644); err != nil {
		return nil, err
	}
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlayPath, "-o", binary}
	for name := range overlay {
		if filepath.Base(name) == "go.mod" {
			// A vendor folder would not agree with it yet.
			args = append(args, "-mod=readonly")
		}
	}
	build := exec.CommandContext(ctx, "go", append(args, mainPath)...)
	build.Dir = p.Dir
	output, err := build.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the go command is needed to read your settings; install it from https://go.dev/dl/")
	case err != nil:
		return nil, fmt.Errorf("the settings in %s do not compile:\n%s", folder, strings.TrimSpace(string(output)+p.WorkspaceAdvice()))
	}
	return p.runSettings(ctx, folder, binary, filepath.Join(scratch, "stages.json"))
}

// writeOverlay writes the files for `go build -overlay` into dir, and returns the path of their list.
func writeOverlay(dir string, overlay map[string][]byte) (string, error) {
	replace := map[string]string{}
	for name, content := range overlay {
		// The go command reads these paths from the folder in which it runs.
		original := filepath.FromSlash(name)
		replace[original] = ""
		if content == nil {
			continue
		}
		replace[original] = filepath.Join(dir, fmt.Sprint(len(replace), "-", filepath.Base(original)))
		if err := os.WriteFile(replace[original], content, 0o600); err != nil {
			return "", err
		}
	}
	encoded, err := json.Marshal(map[string]any{"Replace": replace})
	path := filepath.Join(dir, "overlay.json")
	return path, errors.Join(err, os.WriteFile(path, encoded, 0o600))
}

func (p Project) runSettings(ctx context.Context, folder, binary, resultPath string) (Stages, error) {
	run := exec.CommandContext(ctx, binary, resultPath)
	run.Dir = p.Dir
	if output, err := run.CombinedOutput(); err != nil {
		cause, _, _ := strings.Cut(string(output), "\ngoroutine ")
		return nil, fmt.Errorf("the settings in %s failed (%w):\n%s", folder, err, strings.TrimSpace(cause))
	}
	result, err := os.ReadFile(resultPath)
	if err != nil {
		return nil, err
	}
	var stages Stages
	err = json.Unmarshal(result, &stages)
	return stages, err
}

// CacheDir is the project's own folder in the user's cache. Binaries that stay
// there leave Go nothing to do until their code changes.
func (p Project) CacheDir() (string, error) {
	return disk.CacheDir(fmt.Sprintf("%.8x", sha256.Sum256([]byte(p.Dir))))
}
