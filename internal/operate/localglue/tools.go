package localglue

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/internal/shared/disk"
)

// Glue 5.1 has Python 3.11. Its NumPy needs at least that, and its Spark needs distutils, which 3.12 dropped.
const pythonVersion = "3.11"

// javaVersions are those that Spark 3.5 supports.
var (
	javaVersions = []string{"8", "11", "17"}
	javaVersion  = regexp.MustCompile(`version "(?:1\.)?(\d+)`)
)

func checkJava(ctx context.Context) error {
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", "java")
	}
	output, err := exec.CommandContext(ctx, java, "-version").CombinedOutput()
	version := javaVersion.FindSubmatch(output)
	switch {
	case err != nil || version == nil:
		return errors.New("running the Glue job needs Java 17, and there is no Java; install it, or set JAVA_HOME")
	case !slices.Contains(javaVersions, string(version[1])):
		return fmt.Errorf("running the Glue job needs Java 17, and this is Java %s; point JAVA_HOME at 17", version[1])
	}
	return nil
}

// Python returns an interpreter that has the packages in a requirements file.
// The first call installs them in the user's cache folder, and says so on progress.
func Python(ctx context.Context, requirementsFile string, progress io.Writer) (string, error) {
	requirements, err := os.ReadFile(requirementsFile)
	if err != nil {
		return "", fmt.Errorf("%w; `s3lambda update` writes that file", err)
	}
	// A copy of the file differs from the original only in its comments.
	pins := regexp.MustCompile(`(?m)^#.*|\s`).ReplaceAll(requirements, nil)
	dir, err := disk.CacheDir(fmt.Sprintf("python-%.6x", sha256.Sum256(pins)))
	if err != nil {
		return "", err
	}

	python := filepath.Join(dir, "bin", "python")
	if runtime.GOOS == "windows" {
		python = filepath.Join(dir, "Scripts", "python.exe")
	}

	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	// This file is written last, so an installation that was cut short is made again.
	finished := filepath.Join(dir, "installed")
	if disk.Exists(finished) && disk.Exists(python) {
		return python, nil
	}

	system, version, err := gobuild.FindPython(ctx, pythonVersion)
	if err != nil || version != pythonVersion {
		return "", fmt.Errorf("running the Glue job needs Python %s, as Glue has, and none is on the PATH; install it", pythonVersion)
	}
	_, _ = fmt.Fprintf(progress, "Installing Spark and Glue's Python packages in %s (once, about 800 MB)\n", dir)
	for _, command := range [][]string{
		{system, "-m", "venv", "--clear", dir},
		{python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", requirementsFile},
	} {
		output, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("installing the Python packages: %w\n%s", err, output)
		}
	}
	return python, os.WriteFile(finished, nil, 0o600)
}
