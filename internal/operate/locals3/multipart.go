package locals3

import (
	"crypto/rand"
	"io"
	"os"

	"github.com/johannesboyne/gofakes3"
)

// Without these methods, gofakes3 would hold every part in memory.
var _ gofakes3.MultipartBackend = (*files)(nil)

type multipartUpload struct {
	headers map[string]string
	parts   map[int]Object
}

func (f *files) CreateMultipartUpload(_, _ string, headers map[string]string) (gofakes3.UploadID, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	id := gofakes3.UploadID(rand.Text())
	f.uploads[id] = &multipartUpload{headers: headers, parts: map[int]Object{}}
	return id, nil
}

func (f *files) UploadPart(_, _ string, id gofakes3.UploadID, number int, _ int64, content io.Reader) (string, error) {
	part, err := WriteFile(f.dir, content)
	if err != nil {
		return "", err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	upload := f.uploads[id]
	if upload == nil {
		discard(part)
		return "", gofakes3.ErrNoSuchUpload
	}
	discard(upload.parts[number])
	upload.parts[number] = part
	return gofakes3.FormatETag(part.MD5), nil
}

func (f *files) CompleteMultipartUpload(
	bucket, key string, id gofakes3.UploadID, request *gofakes3.CompleteMultipartUploadRequest,
) (gofakes3.VersionID, string, error) {
	upload, err := f.takeUpload(id)
	if err != nil {
		return "", "", err
	}
	defer upload.discard()

	joined, writer := io.Pipe()
	defer joined.CloseWithError(io.ErrClosedPipe)
	go func() { writer.CloseWithError(upload.join(writer, request.Parts)) }()
	object, err := WriteFile(f.dir, joined)
	if err != nil {
		return "", "", err
	}
	object.Bucket, object.Key, object.Headers = bucket, key, upload.headers
	return "", gofakes3.FormatETag(object.MD5), f.commit(object, nil)
}

// join removes each part once it is copied, so that the object is not on the disk twice.
func (u *multipartUpload) join(w io.Writer, listed []gofakes3.CompletedPart) error {
	for _, entry := range listed {
		part, uploaded := u.parts[entry.PartNumber]
		if !uploaded {
			return gofakes3.ErrInvalidPart
		}
		file, err := os.Open(part.Path)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, file)
		file.Close()
		if err != nil {
			return err
		}
		discard(part)
	}
	return nil
}

func (f *files) AbortMultipartUpload(_, _ string, id gofakes3.UploadID) error {
	upload, err := f.takeUpload(id)
	if err != nil {
		return err
	}
	upload.discard()
	return nil
}

func (f *files) takeUpload(id gofakes3.UploadID) (*multipartUpload, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	upload := f.uploads[id]
	if upload == nil {
		return nil, gofakes3.ErrNoSuchUpload
	}
	delete(f.uploads, id)
	return upload, nil
}

func (u *multipartUpload) discard() {
	for _, part := range u.parts {
		discard(part)
	}
}

func (f *files) ListMultipartUploads(
	string, *gofakes3.UploadListMarker, gofakes3.Prefix, int64,
) (*gofakes3.ListMultipartUploadsResult, error) {
	return nil, gofakes3.ErrNotImplemented
}

func (f *files) ListParts(
	string, string, gofakes3.UploadID, int, int64,
) (*gofakes3.ListMultipartUploadPartsResult, error) {
	return nil, gofakes3.ErrNotImplemented
}
