// Package disk changes a folder so that a set of changes is never left half made.
package disk

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
)

const (
	// staging holds new content until all of it is on disk.
	staging = ".s3lambda-staging"
	// journal lists the staged changes. Once it exists, they are all made, if need be by the next process.
	journal = staging + "/journal.json"
)

// Change writes Content to Path, or removes Path if Content is nil.
type Change struct {
	Path    string
	Content []byte
}

// entry is a Change in the journal.
type entry struct {
	Path string
	// Staged holds the new content. It is empty if Path is to be removed.
	Staged string
	// Before is the hash of what Path held. It is empty if there was no such file.
	Before string
}

// Apply locks dir, and makes the changes in it.
func Apply(dir string, changes []Change) error {
	folder, err := Lock(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Apply(changes), folder.Close())
}

// Apply makes the changes, in order. It first checks every target and stages all content,
// so a read-only folder or a full disk changes nothing.
func (f *Folder) Apply(changes []Change) error {
	root := f.root
	if err := checkTargets(root, changes); err != nil {
		return fmt.Errorf("nothing was written, as %w", err)
	}
	entries, err := stageAll(root, changes)
	if err != nil {
		return errors.Join(fmt.Errorf("nothing was written, as %w", err), root.RemoveAll(staging))
	}
	return commitAll(root, entries)
}

func stageAll(root *os.Root, changes []Change) ([]entry, error) {
	if err := root.Mkdir(staging, 0o777); err != nil {
		return nil, err
	}
	var entries []entry
	for i, change := range changes {
		next := entry{Path: change.Path, Before: hashOf(root, change.Path)}
		if change.Content != nil {
			next.Staged = path.Join(staging, strconv.Itoa(i))
			if err := stage(root, next.Staged, change); err != nil {
				return nil, fmt.Errorf("%s cannot be written: %w", change.Path, err)
			}
		}
		entries = append(entries, next)
	}
	encoded, err := json.Marshal(entries)
	if err != nil {
		return nil, err
	}
	if err := root.WriteFile(journal+".new", encoded, 0o666); err != nil {
		return nil, err
	}
	return entries, root.Rename(journal+".new", journal)
}

func stage(root *os.Root, name string, change Change) error {
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = file.Write(change.Content)
	if replaced, statErr := root.Stat(change.Path); statErr == nil {
		// This will be the only copy of the user's edits.
		err = errors.Join(err, file.Chmod(replaced.Mode().Perm()), file.Sync())
	}
	return errors.Join(err, file.Close())
}

func hashOf(root *os.Root, name string) string {
	content, err := root.ReadFile(name)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

func commitAll(root *os.Root, entries []entry) error {
	for _, next := range entries {
		if err := commit(root, next); err != nil {
			return fmt.Errorf("stopped at %s; correct the cause, and run the command again to finish: %w", next.Path, err)
		}
	}
	return root.RemoveAll(staging)
}

func commit(root *os.Root, next entry) error {
	if next.Staged != "" {
		if err := root.MkdirAll(path.Dir(next.Path), 0o777); err != nil {
			return err
		}
		return root.Rename(next.Staged, next.Path)
	}
	if err := root.Remove(next.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Remove takes only empty folders.
	for parent := path.Dir(next.Path); parent != "." && root.Remove(parent) == nil; {
		parent = path.Dir(parent)
	}
	return nil
}

// finish makes the changes that a killed process left in the journal.
func finish(root *os.Root) error {
	var entries, pending []entry
	encoded, err := root.ReadFile(journal)
	if err != nil || json.Unmarshal(encoded, &entries) != nil {
		// Without a whole journal, no change was begun.
		return root.RemoveAll(staging)
	}
	for _, next := range entries {
		current := hashOf(root, next.Path)
		isDone := next.Staged == "" && current == "" || next.Staged != "" && hashOf(root, next.Staged) == ""
		if !isDone && current != next.Before && current != "" {
			return fmt.Errorf("an earlier command was cut off before it changed %[1]s, which has been edited since; "+
				"move %[1]s aside, run this command again, and then repeat your edit", next.Path)
		}
		if !isDone {
			pending = append(pending, next)
		}
	}
	return commitAll(root, pending)
}
