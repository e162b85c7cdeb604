package disk

import (
	"os"
	"path/filepath"
)

// CacheDir returns a folder within s3lambda's own in the user's cache, and makes it if need be.
func CacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "s3lambda", name)
	return dir, os.MkdirAll(dir, 0o700)
}
