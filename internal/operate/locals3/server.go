// Package locals3 serves local files as S3 objects, and keeps what is written to it on disk.
// The protocol is gofakes3's. Its own storage holds objects and their parts in memory, or maps keys to paths.
package locals3

import (
	"cmp"
	"encoding/hex"
	"encoding/xml"
	"maps"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Server is an http.Handler for S3 requests in path style.
type Server struct {
	files    *files
	protocol http.Handler
}

// New keeps its files in dir, which the caller removes.
func New(dir string) *Server {
	storage := &files{
		Backend:  s3mem.New(),
		dir:      dir,
		versions: map[objectID][]Object{},
		uploads:  map[gofakes3.UploadID]*multipartUpload{},
	}
	return &Server{files: storage, protocol: gofakes3.New(storage).Server()}
}

// AddBucket creates a bucket, unless it exists.
func (s *Server) AddBucket(name string) error {
	if s.HasBucket(name) {
		return nil
	}
	return s.files.CreateBucket(name)
}

// HasBucket reports whether the bucket was added.
func (s *Server) HasBucket(name string) bool {
	exists, err := s.files.BucketExists(name)
	return err == nil && exists
}

// AddInput makes the file at an object's Path its current version, and never changes or copies that file.
// It returns the object with its size and an ETag. Without a Content-Type, the key gives the one that the AWS CLI would.
func (s *Server) AddInput(input Object) (Object, error) {
	var err error
	if input.Size, input.MD5, err = Measure(input.Path); err != nil {
		return input, err
	}

	contentType := cmp.Or(mime.TypeByExtension(filepath.Ext(input.Key)), "binary/octet-stream")
	headers := map[string]string{"Content-Type": contentType}
	maps.Copy(headers, input.Headers)
	input.Headers, input.isInput = headers, true
	input.ETag = cmp.Or(input.ETag, hex.EncodeToString(input.MD5))
	return input, cmp.Or(s.files.commit(input, nil), s.AddBucket(input.Bucket))
}

// RemoveInput puts a delete marker over an object. It does so even for a deletion with no version, as S3 does
// once versioning is suspended, since a function takes a 404 with no marker for one that may pass.
func (s *Server) RemoveInput(bucket, key, markerVersion string) error {
	marker := Object{Bucket: bucket, Key: key, Version: markerVersion, Uploaded: time.Now(), isMarker: true}
	return cmp.Or(s.files.commit(marker, nil), s.AddBucket(bucket))
}

// Written returns the objects that clients have put in a bucket, in the order of their keys.
func (s *Server) Written(bucket string) []Object {
	return slices.DeleteFunc(s.files.present(bucket), func(object Object) bool { return object.isInput })
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	query := r.URL.Query()
	isRead := (r.Method == http.MethodGet || r.Method == http.MethodHead) && !query.Has("tagging")
	id := query.Get("versionId")
	wanted, found := s.files.find(bucket, key, id)

	switch {
	case isRead && query.Has("versions"):
		s.listVersions(w, r, bucket)
	case isRead && found && !wanted.isMarker:
		serve(w, r, wanted)
	case isRead && id != "" && found:
		refuse(w, http.StatusMethodNotAllowed, gofakes3.ErrMethodNotAllowed)
	case isRead && id != "" && id != nullVersion:
		refuse(w, http.StatusNotFound, gofakes3.ErrNoSuchVersion)
	default:
		s.protocol.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, status int, code gofakes3.ErrorCode) {
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(gofakes3.ErrorResponse{Code: code}) // The status says enough.
}

// serve answers with the version and the ETag that the event names, which gofakes3 would choose by itself.
func serve(w http.ResponseWriter, r *http.Request, object Object) {
	file, err := os.Open(object.Path)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer file.Close()

	for name, value := range object.Headers {
		w.Header().Set(name, value)
	}
	w.Header().Set("ETag", `"`+object.ETag+`"`)
	if object.Version != "" {
		w.Header().Set("X-Amz-Version-Id", object.Version)
	}
	if object.Headers["Content-Encoding"] != "" {
		// ServeContent gives encoded content no length, but S3 does.
		w.Header().Set("Content-Length", strconv.FormatInt(object.Size, 10))
	}
	http.ServeContent(w, r, "", object.Uploaded, file)
}
