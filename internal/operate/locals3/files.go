package locals3

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/johannesboyne/gofakes3"
)

// nullVersion is S3's id for what was put or deleted without versioning.
const nullVersion = "null"

// Object is one version of a stored object.
type Object struct {
	Bucket, Key, Version string
	// ETag has no quotes. An input's need not be its MD5, so that a file can stand in for the object of a saved event.
	ETag string
	// Path is the file with its content.
	Path     string
	Size     int64
	MD5      []byte
	Uploaded time.Time
	// Headers has Content-Type and the like, as they were put.
	Headers map[string]string

	// isInput says that the file is the user's.
	isInput, isMarker, isLatest bool
}

func (o Object) id() string { return cmp.Or(o.Version, nullVersion) }

// files is gofakes3's storage. It keeps the content of each object in a file of its own.
type files struct {
	// Backend keeps only the list of buckets.
	gofakes3.Backend
	dir string

	mutex sync.Mutex
	// versions has those of each key, latest first.
	versions map[objectID][]Object
	uploads  map[gofakes3.UploadID]*multipartUpload
}

type objectID struct{ bucket, key string }

// find takes an empty version for the latest.
func (f *files) find(bucket, key, version string) (_ Object, found bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, object := range f.versions[objectID{bucket, key}] {
		if version == "" || object.id() == version {
			return object, true
		}
	}
	return Object{}, false
}

// list has every version in a bucket, in S3's order.
func (f *files) list(bucket string) []Object {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var objects []Object
	for id, versions := range f.versions {
		if id.bucket == bucket {
			objects = append(objects, versions...)
			objects[len(objects)-len(versions)].isLatest = true
		}
	}
	slices.SortStableFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	return objects
}

// present lists the objects that a bucket holds now.
func (f *files) present(bucket string) []Object {
	return slices.DeleteFunc(f.list(bucket), func(object Object) bool { return !object.isLatest || object.isMarker })
}

// WriteFile copies content to a new file in dir. The object that it returns has no key yet.
func WriteFile(dir string, content io.Reader) (Object, error) {
	file, err := os.CreateTemp(dir, "object")
	if err != nil {
		return Object{}, err
	}
	hash := md5.New()
	size, err := io.Copy(io.MultiWriter(file, hash), content)
	if err := errors.Join(err, file.Close()); err != nil {
		return Object{}, errors.Join(err, os.Remove(file.Name()))
	}
	return Object{Path: file.Name(), Size: size, MD5: hash.Sum(nil), Uploaded: time.Now()}, nil
}

// discard frees the disk early. Whatever it leaves goes with the folder.
func discard(object Object) {
	if object.Path != "" && !object.isInput {
		_ = os.Remove(object.Path)
	}
}

// commit makes an object the latest of its key, if the conditions hold. It replaces any version with the same id.
func (f *files) commit(object Object, conditions *gofakes3.PutConditions) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	id := objectID{object.Bucket, object.Key}
	versions := f.versions[id]
	var current gofakes3.ConditionalObjectInfo
	if len(versions) > 0 {
		current = gofakes3.ConditionalObjectInfo{Exists: !versions[0].isMarker, Hash: versions[0].MD5}
	}
	if err := gofakes3.CheckPutConditions(conditions, &current); err != nil {
		discard(object)
		return err
	}

	if i := slices.IndexFunc(versions, func(other Object) bool { return other.id() == object.id() }); i >= 0 {
		discard(versions[i])
		versions = slices.Delete(versions, i, i+1)
	}
	object.ETag = cmp.Or(object.ETag, hex.EncodeToString(object.MD5))
	f.versions[id] = slices.Insert(versions, 0, object)
	return nil
}

func (f *files) PutObject(
	bucket, key string, headers map[string]string, content io.Reader, _ int64, conditions *gofakes3.PutConditions,
) (gofakes3.PutObjectResult, error) {
	object, err := WriteFile(f.dir, content)
	if err != nil {
		return gofakes3.PutObjectResult{}, err
	}
	object.Bucket, object.Key, object.Headers = bucket, key, headers
	return gofakes3.PutObjectResult{}, f.commit(object, conditions)
}

// GetObject serves only copies, which take no range. Server answers the reads of an object itself.
func (f *files) GetObject(bucket, key string, _ *gofakes3.ObjectRangeRequest) (*gofakes3.Object, error) {
	object, found := f.find(bucket, key, "")
	if !found || object.isMarker {
		return nil, gofakes3.KeyNotFound(key)
	}
	file, err := os.Open(object.Path)
	return &gofakes3.Object{
		Name:     key,
		Metadata: maps.Clone(object.Headers),
		Size:     object.Size,
		Hash:     object.MD5,
		Contents: file,
	}, err
}

func (f *files) HeadObject(bucket, key string) (*gofakes3.Object, error) {
	return f.GetObject(bucket, key, nil)
}

func (f *files) CopyObject(
	fromBucket, fromKey, bucket, key string, headers map[string]string,
) (gofakes3.CopyObjectResult, error) {
	return gofakes3.CopyObject(f, fromBucket, fromKey, bucket, key, headers)
}

func (f *files) DeleteObject(bucket, key string) (gofakes3.ObjectDeleteResult, error) {
	return gofakes3.ObjectDeleteResult{}, f.commit(Object{Bucket: bucket, Key: key, Uploaded: time.Now(), isMarker: true}, nil)
}

func (f *files) DeleteMulti(bucket string, keys ...string) (result gofakes3.MultiDeleteResult, _ error) {
	for _, key := range keys {
		_, _ = f.DeleteObject(bucket, key) // Only a condition can fail.
		result.Deleted = append(result.Deleted, gofakes3.ObjectID{Key: key})
	}
	return result, nil
}

// ListBucket answers with every match, on one page.
func (f *files) ListBucket(
	bucket string, prefix *gofakes3.Prefix, page gofakes3.ListBucketPage,
) (*gofakes3.ObjectList, error) {
	listing := gofakes3.NewObjectList()
	for _, object := range f.present(bucket) {
		var match gofakes3.PrefixMatch
		switch {
		case object.Key <= page.Marker, !prefix.Match(object.Key, &match):
		case match.CommonPrefix:
			listing.AddPrefix(match.MatchedPart)
		default:
			listing.Add(&gofakes3.Content{
				Key:          object.Key,
				LastModified: gofakes3.NewContentTime(object.Uploaded),
				ETag:         gofakes3.FormatETag(object.MD5),
				Size:         object.Size,
			})
		}
	}
	return listing, nil
}

// Measure returns a file's size and its MD5.
func Measure(name string) (size int64, sum []byte, _ error) {
	file, err := os.Open(name)
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	hash := md5.New()
	size, err = io.Copy(hash, file)
	return size, hash.Sum(nil), err
}
