// Package localrun tries a project's real functions on local files.
package localrun

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/results"
	"github.com/s3lambda/s3lambda/internal/shared/project"
)

// Options says what to run.
type Options struct {
	Files []string
	// With is a folder whose files are in the bucket too, each under its path there. They send no events.
	With string
	// Objects are downloaded from the deployed stack's buckets.
	Objects []event.Upload
	// Headers are those of each file's object. They replace those of one that is downloaded.
	Headers Headers
	// Key is one file's key or, if it ends in a slash, the folder of all the files.
	Key string
	// Event is a saved event, or a listing from redrive. The files stand in for its objects.
	// With no files, those are downloaded if Deployed is set.
	Event []byte
	// Pipeline is a pipeline's name. If it is empty, each key chooses its pipeline.
	Pipeline string
	// OutDir gets a copy of each result, unless it is empty.
	OutDir string

	// Env adds to the functions' variables.
	Env map[string]string
	// Endpoint is an emulator, for the AWS clients that the user's code makes.
	Endpoint string
	// Region replaces the stage's region for those clients.
	Region string
	// Deployed, if it is set, lets those clients use the deployed stack.
	Deployed *deployed.Stack

	// Logs gets the functions' output as it comes.
	Logs io.Writer
}

// Run builds the functions that the files need, and sends them the files as their patterns would.
// If only the saving of results fails, it returns the report with the error.
func Run(ctx context.Context, p project.Project, config settings.Config, options Options) (report *Report, err error) {
	report = &Report{Results: []Result{}, Written: results.List{}, Logs: []string{}}
	jobs, err := plan(config, options, report)
	if err != nil {
		return nil, err
	}
	cacheDir, err := p.CacheDir()
	if err != nil {
		return nil, err
	}
	// The system's temporary folder is often in memory, and results can be large.
	workDir, err := os.MkdirTemp(cacheDir, workPrefix)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(workDir)) }()
	pruneCache(cacheDir, time.Now())
	builder := gobuild.Builder{ProjectDir: p.Dir, HandlerFolder: project.HandlerFolder, WorkDir: filepath.Join(cacheDir, "functions")}
	builds, err := buildAll(ctx, builder, workDir, jobs)
	if err != nil {
		return nil, err
	}

	if options.Deployed != nil {
		if err := download(ctx, options.Deployed.S3, workDir, inputsOf(jobs)); err != nil {
			return nil, err
		}
	}
	for _, job := range jobs {
		r := runner{
			job:     job,
			project: p,
			config:  config,
			options: options,
			builds:  builds,
			dir:     workDir,
			report:  report,
		}
		if err := r.run(ctx); err != nil {
			return nil, err
		}
	}
	if len(jobs) == 1 {
		report.Pattern = jobs[0].pipeline.Pattern
	}
	if options.OutDir == "" || len(report.Written) == 0 {
		return report, nil
	}
	return report, results.Save(options.OutDir, cacheDir, report.Written, options.Files)
}
