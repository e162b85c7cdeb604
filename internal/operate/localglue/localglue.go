// Package localglue runs a project's own Glue job on a local Spark, from files to Parquet files.
package localglue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// someRefused is the exit status by which jobs/local.py says that it refused a file.
const someRefused = 3

// ErrRefused says that the job ran, and refused a file. Run has printed which, and why.
var ErrRefused = errors.New("the Glue job refused a file")

// File is a local file that stands for the object with a key.
type File struct{ Key, Path string }

// Options says what to run.
type Options struct {
	// ProjectDir is an absolute path.
	ProjectDir string
	// Pipeline has a Glue job.
	Pipeline *settings.Pipeline
	Files    []File
	// OutDir gets the rows as Parquet, whatever the job's target.
	OutDir         string
	Stdout, Stderr io.Writer
}

// Run loads the files, and prints each one's outcome, the schema and the first rows.
func Run(ctx context.Context, options Options) error {
	args, err := options.scriptArguments()
	if err != nil {
		return usage.Errorf("%w", err)
	}
	if err := checkJava(ctx); err != nil {
		return err
	}
	jobs := filepath.Join(options.ProjectDir, "jobs")
	python, err := Python(ctx, filepath.Join(jobs, "requirements-dev.txt"), options.Stderr)
	if err != nil {
		return err
	}
	sparkDir, err := os.MkdirTemp("", "s3lambda-spark")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(sparkDir) }()
	environment, err := SparkEnvironment(python, sparkDir)
	if err != nil {
		return err
	}

	script := exec.CommandContext(ctx, python, append([]string{filepath.Join(jobs, "local.py")}, args...)...)
	script.Env = slices.Concat(environment, []string{"PYTHONPATH=" + jobs})
	script.Stdout, script.Stderr = options.Stdout, options.Stderr
	err = script.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case script.ProcessState.ExitCode() == someRefused:
		return ErrRefused
	default:
		return fmt.Errorf("the Glue job stopped with the error above: %w", err)
	}
}

// scriptArguments checks the options, before the slow start of Spark.
func (o Options) scriptArguments() ([]string, error) {
	if o.OutDir == "" {
		return nil, errors.New("--glue needs a folder for the Parquet files; name one with --out")
	}
	if existing, err := os.Stat(o.OutDir); err == nil && !existing.IsDir() {
		return nil, fmt.Errorf("%s is a file; give --out a folder", o.OutDir)
	}
	out, err := filepath.Abs(o.OutDir)
	if err != nil {
		return nil, err
	}

	args := []string{o.Pipeline.GlueJobSettings(), out}
	for _, file := range o.Files {
		args = append(args, file.Key, file.Path)
	}
	return args, nil
}

// SparkEnvironment returns this process's variables, changed so that python starts its own Spark, quietly and on
// loopback. Spark's settings and temporary files go in dir.
func SparkEnvironment(python, dir string) ([]string, error) {
	files := map[string]string{
		"log4j2.properties": "rootLogger.level = off\n",
		"spark-defaults.conf": `spark.ui.enabled false
spark.ui.showConsoleProgress false
spark.log.level OFF
spark.sql.shuffle.partitions 4
`,
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	// These would select another installation of Spark, which need not be Glue's version.
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SPARK_") || strings.HasPrefix(variable, "PYSPARK_")
	})
	return append(environment,
		"PYSPARK_PYTHON="+python,
		"SPARK_CONF_DIR="+dir,
		"SPARK_LOCAL_DIRS="+dir,
		"SPARK_LOCAL_IP=127.0.0.1",
		"PYTHONDONTWRITEBYTECODE=1",
		"PYTHONUTF8=1",
	), nil
}
