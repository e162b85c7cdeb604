package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// checkTargets refuses a change that could not be made, or that would go through a link.
func checkTargets(root *os.Root, changes []Change) error {
	writable := map[string]bool{}
	for _, change := range changes {
		folder, err := existingFolder(root, change.Path)
		if err != nil {
			return err
		}
		if writable[folder] {
			continue
		}
		if err := checkWritable(root, folder); err != nil {
			return fmt.Errorf("the folder %s cannot be written (%w); make it writable", folder, err)
		}
		writable[folder] = true
	}
	return nil
}

// existingFolder returns the deepest folder that exists on the way to a file.
func existingFolder(root *os.Root, name string) (string, error) {
	folder := "."
	for element := range strings.SplitSeq(name, "/") {
		current := path.Join(folder, element)
		info, err := root.Lstat(current)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return folder, nil
		case err != nil:
			return "", err
		case info.Mode()&fs.ModeSymlink != 0:
			return "", fmt.Errorf("%s is a symbolic link; put what it points to in its place", current)
		case current == name && info.Mode().IsRegular():
			return folder, nil
		case current == name || !info.IsDir():
			return "", fmt.Errorf("%s is in the way of the file %s; move it", current, name)
		}
		folder = current
	}
	return folder, nil
}

// checkWritable honours the folder's mode, which does not stop root, and then tries a write.
func checkWritable(root *os.Root, folder string) error {
	info, err := root.Stat(folder)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o222 == 0 {
		return fs.ErrPermission
	}
	probe := path.Join(folder, ".s3lambda-probe")
	if err := root.WriteFile(probe, nil, 0o600); err != nil {
		return err
	}
	return root.Remove(probe)
}

// Exists reports whether there is a file or a folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
