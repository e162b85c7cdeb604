package localrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
)

// build is a function that is ready to run on this machine.
type build struct {
	binary string
	// folder holds what is shipped with the function, and nothing else.
	folder string
	env    environment
}

// buildAll returns the build of each function, by its name.
func buildAll(ctx context.Context, builder gobuild.Builder, workDir string, jobs []*job) (map[string]*build, error) {
	builds := map[string]*build{}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, job := range jobs {
		for _, function := range job.functions() {
			b := &build{folder: filepath.Join(workDir, fmt.Sprint("task-", len(builds)))}
			builds[function.Name()] = b
			group.Go(func() error { return b.make(ctx, builder, function) })
		}
	}
	return builds, group.Wait()
}

func (b *build) make(ctx context.Context, builder gobuild.Builder, function settings.Function) (err error) {
	if err := b.copyFiles(builder, function); err != nil {
		return err
	}
	if function.Language == settings.Python {
		python, version, err := gobuild.FindPython(ctx, gobuild.PythonVersion)
		if err != nil {
			return err
		}
		packages, err := builder.LocalPackages(ctx, function, version)
		if err != nil {
			return err
		}
		b.env = environment{contract.PythonVariable: python, contract.LocalPackagesVariable: packages, "PYTHONPATH": ""}
	}
	b.binary, err = builder.ForHost(ctx, function)
	return err
}

func (b *build) copyFiles(builder gobuild.Builder, function settings.Function) error {
	files, err := builder.Files(function)
	if err := cmp.Or(err, os.Mkdir(b.folder, 0o755)); err != nil {
		return err
	}
	for _, file := range files {
		name := filepath.Join(b.folder, filepath.FromSlash(file.Name))
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		copied, err := os.OpenFile(name, os.O_CREATE|os.O_WRONLY, file.Mode)
		if err == nil {
			err = errors.Join(file.CopyTo(copied), copied.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
