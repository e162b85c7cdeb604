package gobuild

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
)

const (
	// PythonVersion is that of Lambda's runtime.
	PythonVersion = "3.13"
	// uv resolves requirements for another system. pip would judge their conditions by this machine.
	uvRequirement = "uv==0.14.0"
)

// Amazon Linux 2023 has glibc 2.34.
var pythonPlatforms = map[settings.Arch]string{settings.ARM64: "aarch64-manylinux_2_34", settings.X8664: "x86_64-manylinux_2_34"}

var notShipped = regexp.MustCompile(`^(\..*|__pycache__|tests|testdata|test_.*\.py|conftest\.py|pytest\.ini|.*\.go)$`)

// isNotPythonCode picks out tests, hidden files, virtual environments, and the folders of other functions.
func isNotPythonCode(source string, info fs.FileInfo) bool {
	holds := func(name string) bool {
		_, err := os.Stat(filepath.Join(source, name))
		return err == nil
	}
	isAnothers := holds("process.go") || holds("process.py") && holds("requirements.txt")
	return notShipped.MatchString(info.Name()) || holds("pyvenv.cfg") || isAnothers
}

// FindPython returns the path of an interpreter, and its version. It takes 3.11 or later if it finds none of the wanted version.
func FindPython(ctx context.Context, wanted string) (python, version string, _ error) {
	const describe = `import sys; assert sys.version_info >= (3, 11); print("%d.%d" % sys.version_info[:2], sys.executable, end="")`
	for _, command := range [][]string{{"python" + wanted}, {"py", "-" + wanted}, {"python3"}, {"python"}} {
		arguments := slices.Concat(command[1:], []string{"-I", "-S", "-c", describe})
		if output, err := exec.CommandContext(ctx, command[0], arguments...).Output(); err == nil {
			version, python, _ = strings.Cut(string(output), " ")
			return python, version, nil
		}
	}
	return "", "", fmt.Errorf("a function in Python needs Python 3.11 or later, and none is on the PATH; install %s from https://www.python.org/",
		wanted)
}

// LocalPackages returns a folder with the function's requirements for a version of Python on this machine, or "".
func (b Builder) LocalPackages(ctx context.Context, function settings.Function, version string) (string, error) {
	return b.packages(ctx, function, "--python-version", version)
}

// LambdaPackages lists the files of the function's requirements, as they are shipped.
func (b Builder) LambdaPackages(ctx context.Context, function settings.Function) ([]File, error) {
	dir, err := b.packages(ctx, function, "--python-version", PythonVersion, "--python-platform", pythonPlatforms[function.Pipeline.Arch])
	if dir == "" || err != nil {
		return nil, err
	}
	// The scripts start with the path of this machine's Python, and each RECORD has their hashes.
	return listFiles(dir, contract.PackagesFolder, func(source string, info fs.FileInfo) bool {
		isScripts := filepath.Dir(source) == dir && slices.Contains([]string{"bin", "Scripts", ".lock"}, info.Name())
		isNote := slices.Contains([]string{"RECORD", "direct_url.json", "uv_cache.json"}, info.Name())
		return isScripts || isNote && strings.HasSuffix(filepath.Dir(source), ".dist-info")
	})
}

var requirement = regexp.MustCompile(`(?m)^[^#\n]*[[:alnum:]]`)

// packages installs wheels in the user's cache, once for each target and each content of the folder's requirements.
func (b Builder) packages(ctx context.Context, function settings.Function, target ...string) (string, error) {
	folder := filepath.Join(b.ProjectDir, filepath.FromSlash(function.Code))
	if content, _ := os.ReadFile(filepath.Join(folder, "requirements.txt")); !requirement.Match(content) {
		return "", nil
	}
	// requirements.txt may refer to other lists, and to wheels, beside it.
	in := inputs{"target": strings.Join(target, " ")}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if extension := path.Ext(entry.Name()); extension == ".txt" || extension == ".whl" {
			err = cmp.Or(err, in.addFile(entry.Name(), filepath.Join(folder, entry.Name())))
		}
	}
	if err != nil {
		return "", err
	}
	return cached("packages-"+in.id(), func(dir string) error {
		python, _, err := FindPython(ctx, PythonVersion)
		if err != nil {
			return err
		}
		uv, err := cached(strings.Replace(uvRequirement, "==", "-", 1), func(dir string) error {
			pip := exec.CommandContext(ctx, python, "-m", "pip", "install", "--quiet", "--no-deps", "--target", dir, uvRequirement)
			return runTool(pip, "cannot install uv, which packages your requirements; check that "+python+" has pip, and the network")
		})
		if err != nil {
			return err
		}
		install := exec.CommandContext(ctx, filepath.Join(uv, "bin", "uv"), append([]string{"pip", "install", "--quiet", "--python", python,
			"--only-binary", ":all:", "--link-mode", "copy", "--target", dir, "--requirements", "requirements.txt"}, target...)...)
		install.Dir = folder
		return runTool(install, fmt.Sprintf("cannot install %s/requirements.txt from wheels (%s); choose versions that have "+
			"one, or another Arch", function.Code, strings.Join(target, " ")))
	})
}

func runTool(command *exec.Cmd, complaint string) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w):\n%s", complaint, err, bytes.TrimSpace(output))
	}
	return nil
}

// cached returns a folder of the user's cache. If it is missing, fill makes it under another name, so that it is never half made.
func cached(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "s3lambda", "python", name)
	if _, missing := os.Stat(dir); missing == nil || err != nil {
		return dir, err
	}
	staging := dir + "-" + rand.Text()
	defer os.RemoveAll(staging) //nolint:errcheck // It is only a cache.
	if err := cmp.Or(os.MkdirAll(staging, 0o755), fill(staging)); err != nil {
		return "", err
	}
	// If this fails as another build was quicker, that one's folder serves.
	renameErr := os.Rename(staging, dir)
	if _, err := os.Stat(dir); err != nil {
		return "", renameErr
	}
	return dir, nil
}
