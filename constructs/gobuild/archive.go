package gobuild

import (
	"archive/zip"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/functions/contract"
)

// LargestPackage is Lambda's limit for a function's unpacked files, with those of its layers.
const LargestPackage = 250 << 20

// Archive is a function's deployment package.
type Archive struct {
	Path string
	// Hash is the SHA-256 of all that it holds, in hexadecimal.
	Hash string
}

// Zip packs what ForLambda built, unless an earlier call has packed the same bytes.
func Zip(binary Binary) (Archive, error) {
	files, err := listFiles(binary.Path, "bootstrap", nil)
	files = append(files, binary.Files...)
	if err := cmp.Or(err, checkSize(files)); err != nil {
		return Archive{}, err
	}
	hash := sha256.New()
	for _, file := range files {
		fmt.Fprintf(hash, "%q %o %d\n", file.Name, file.Mode, file.Size)
		if err := file.CopyTo(hash); err != nil {
			return Archive{}, err
		}
	}
	archive := Archive{Hash: fmt.Sprintf("%x", hash.Sum(nil))}
	archive.Path = binary.Path + "-" + archive.Hash + ".zip"
	if _, err := os.Stat(archive.Path); err == nil {
		return archive, nil
	}
	// Renamed into place, so that an interrupted build leaves no half archive to reuse.
	if err := writeZip(archive.Path+".tmp", files); err != nil {
		return Archive{}, err
	}
	return archive, os.Rename(archive.Path+".tmp", archive.Path)
}

func checkSize(files []File) error {
	var total int64
	sizes := map[string]int64{}
	for _, file := range files {
		part, _, _ := strings.Cut(strings.TrimPrefix(file.Name, contract.PackagesFolder+"/"), "/")
		sizes[part] += file.Size
		total += file.Size
	}
	if total <= LargestPackage {
		return nil
	}
	largest := slices.MaxFunc(slices.Sorted(maps.Keys(sizes)), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	return fmt.Errorf("the function would have %d MiB, and Lambda takes %d; its largest part is %s, with %d. "+
		"Drop a requirement, or have the code download large data to /tmp", total>>20+1, LargestPackage>>20, largest, sizes[largest]>>20)
}

// writeZip gives the entries no times, so that the same files make the same zip.
func writeZip(path string, files []File) error {
	archive, err := os.Create(path)
	if err != nil {
		return err
	}
	w := zip.NewWriter(archive)
	for _, file := range files {
		header := &zip.FileHeader{Name: file.Name, Method: zip.Deflate}
		header.SetMode(file.Mode)
		entry, err := w.CreateHeader(header)
		if err == nil {
			err = file.CopyTo(entry)
		}
		if err != nil {
			return errors.Join(err, archive.Close())
		}
	}
	return errors.Join(w.Close(), archive.Close())
}

// CopyTo writes the file's content to w.
func (f File) CopyTo(w io.Writer) error {
	content, err := os.Open(f.Source)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(w, content)
	return err
}
