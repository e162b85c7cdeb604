package testproject

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/s3lambda/s3lambda"
)

// packageDir is read before any test can change the working directory.
var packageDir, _ = os.Getwd()

// built is the s3lambda command. It stays in the cache folder, so that Go links it only after a change.
var built = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	// Each package of each checkout has its own, since their tests can run at the same time.
	folder := fmt.Sprintf("%.6x", sha256.Sum256([]byte(packageDir)))
	binary := filepath.Join(cache, "s3lambda-tests", folder, "s3lambda")
	build := exec.Command("go", "build", "-o", binary, s3lambda.Module+"/cmd/s3lambda")
	build.Dir = packageDir
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return binary, nil
})

// Binary is the path of the s3lambda command, built from this checkout.
func (p *Project) Binary() string {
	binary, err := built()
	if err != nil {
		p.t.Fatal(err)
	}
	return binary
}

// S3lambda runs that command in the project, checks its exit code, and returns what it printed.
func (p *Project) S3lambda(wantCode int, args ...string) string {
	p.t.Helper()
	return p.expect(wantCode, p.Binary(), args...)
}
