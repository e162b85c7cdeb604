package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gofrs/flock"
)

const lockName = ".s3lambda-lock"

// Folder is a folder that this process alone may change, until it calls Close.
type Folder struct {
	root *os.Root
	lock *flock.Flock
	// created lists the folders that Lock made, deepest first.
	created []string
}

// Lock takes a folder, and makes it if need be. It fails at once if another process has it.
// If an earlier process was killed while it changed the folder, Lock finishes those changes.
func Lock(dir string) (*Folder, error) {
	created, err := makeDir(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{created: created, lock: flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o666))}
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("nothing was written, as %s cannot be locked: %w", dir, err)
	}
	if !locked || !f.isLockInPlace() {
		busy := fmt.Errorf("nothing was written, as another s3lambda command is changing %s; "+
			"try again when it has ended", dir)
		return nil, errors.Join(busy, f.lock.Close())
	}
	if f.root, err = os.OpenRoot(dir); err == nil {
		err = finish(f.root)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// isLockInPlace is false if the last holder removed the file after this process had opened it.
func (f *Folder) isLockInPlace() bool {
	held, heldErr := f.lock.Stat()
	current, currentErr := os.Stat(f.lock.Path())
	return heldErr == nil && currentErr == nil && os.SameFile(held, current)
}

// Close lets others have the folder, and leaves no trace of the lock.
func (f *Folder) Close() error {
	if f.root != nil {
		_ = f.root.Close() // A folder has nothing to lose.
	}
	var err error
	if runtime.GOOS == "windows" {
		// Windows removes only a file that no process has open, which makes this order safe there.
		err = f.lock.Close()
		_ = os.Remove(f.lock.Path())
	} else {
		err = errors.Join(os.Remove(f.lock.Path()), f.lock.Close())
	}
	for _, made := range f.created {
		_ = os.Remove(made) // This fails, as it should, unless the folder is still empty.
	}
	return err
}

// makeDir makes dir, and returns the folders that were missing, deepest first.
func makeDir(dir string) (missing []string, err error) {
	for current := filepath.Clean(dir); !slices.Contains(missing, current); current = filepath.Dir(current) {
		if Exists(current) {
			break
		}
		missing = append(missing, current)
	}
	return missing, os.MkdirAll(dir, 0o777)
}
