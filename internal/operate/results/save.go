package results

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/operate/locals3"
)

// folderContent names the file for a result whose key ends in a slash, and which is not empty.
const folderContent = "_content"

// saver copies results into a folder. It replaces only a file that is as an earlier run left it.
type saver struct {
	dir string
	// recordPath is a file in the user's cache, which keeps earlier between runs.
	recordPath string
	// earlier has the MD5 of each file that was saved in dir, by its name.
	earlier map[string]string
	// inputs are the files that the results came from.
	inputs []string
}

// Save copies every result into dir, or none of them. It notes what it saved in cacheDir.
func Save(dir, cacheDir string, results []*Written, inputs []string) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	s := saver{
		dir:        dir,
		recordPath: filepath.Join(cacheDir, fmt.Sprintf("saved-%.8x.json", sha256.Sum256([]byte(absolute)))),
		earlier:    map[string]string{},
		inputs:     inputs,
	}
	if record, err := os.ReadFile(s.recordPath); err == nil {
		_ = json.Unmarshal(record, &s.earlier) // Without a record, every file counts as the user's.
	}

	files, folders, err := layOut(results)
	if err != nil {
		return fmt.Errorf("--out: nothing was saved, as %w", err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	// A root follows no link that leads out of the folder.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	defer func() { _ = root.Close() }() // A folder has nothing to lose.
	if err := s.check(root, files, folders); err != nil {
		return fmt.Errorf("--out: nothing was saved, as %w", err)
	}
	if err := s.write(root, files, folders); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// layOut gives each result the name of a file, and lists the folders that are needed.
func layOut(results []*Written) (files map[string]*Written, folders []string, err error) {
	files = map[string]*Written{}
	severalPipelines := slices.ContainsFunc(results, func(w *Written) bool { return w.Pipeline != results[0].Pipeline })
	// Names are compared in lower case, as macOS and Windows compare them.
	taken := map[string]*Written{}
	for _, result := range results {
		name := path.Clean(strings.TrimLeft(result.Key, "/"))
		if !filepath.IsLocal(name) {
			return nil, nil, fmt.Errorf("the key %q would lead outside the folder", result.Key)
		}
		if severalPipelines {
			name = path.Join(result.Pipeline, name)
		}
		if strings.HasSuffix(result.Key, "/") {
			if result.Size == 0 {
				folders = append(folders, name)
				continue
			}
			name = path.Join(name, folderContent)
		}
		if other := taken[strings.ToLower(name)]; other != nil {
			return nil, nil, fmt.Errorf("the keys %q and %q could be the same file", other.Key, result.Key)
		}
		taken[strings.ToLower(name)] = result
		files[name] = result
		folders = append(folders, path.Dir(name))
	}

	slices.Sort(folders)
	folders = slices.Compact(folders)
	for _, folder := range folders {
		for parent := folder; parent != "."; parent = path.Dir(parent) {
			if other := taken[strings.ToLower(parent)]; other != nil {
				return nil, nil, fmt.Errorf("the key %q is also the folder of another result", other.Key)
			}
		}
	}
	return files, folders, nil
}

func (s saver) check(root *os.Root, files map[string]*Written, folders []string) error {
	for _, folder := range folders {
		info, err := root.Stat(folder)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil || !info.IsDir() {
			return fmt.Errorf("something is in the way of the folder %s; name another folder",
				filepath.Join(s.dir, folder))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := s.checkFile(root, name, files[name]); err != nil {
			return err
		}
	}
	return nil
}

func (s saver) checkFile(root *os.Root, name string, result *Written) error {
	existing, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	shown := filepath.Join(s.dir, name)
	for _, input := range s.inputs {
		if original, err := os.Stat(input); err == nil && os.SameFile(original, existing) {
			return fmt.Errorf("%s would replace the file that it came from; name another folder", shown)
		}
	}
	if existing.Mode().IsRegular() {
		_, sum, err := locals3.Measure(shown)
		if hash := hex.EncodeToString(sum); err != nil || hash == s.earlier[name] || hash == result.md5 {
			return err
		}
	}
	return fmt.Errorf("%s exists, and is not as an earlier --out left it; remove it, or name another folder", shown)
}

// write copies everything to a staging folder first, so that a full disk changes no file.
func (s saver) write(root *os.Root, files map[string]*Written, folders []string) (err error) {
	staging := ".s3lambda-" + rand.Text()
	if err := root.Mkdir(staging, 0o777); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.RemoveAll(staging)) }()
	for name, result := range files {
		if err := copyInto(root, path.Join(staging, name), result.path); err != nil {
			return fmt.Errorf("nothing was saved: %w", err)
		}
	}
	for _, folder := range folders {
		if err := root.MkdirAll(folder, 0o777); err != nil {
			return fmt.Errorf("nothing was saved: %w", err)
		}
	}

	defer func() { err = errors.Join(err, s.writeRecord()) }()
	for name, result := range files {
		if err := root.Rename(path.Join(staging, name), name); err != nil {
			return err
		}
		s.earlier[name] = result.md5
		result.File = filepath.Join(s.dir, name)
	}
	return nil
}

func copyInto(root *os.Root, name, source string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	to, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func (s saver) writeRecord() error {
	record, err := json.Marshal(s.earlier)
	if err != nil {
		return err
	}
	return os.WriteFile(s.recordPath, record, 0o600)
}
