// Package object is all that your code needs to know about S3 and Lambda.
package object

import (
	"context"
	"io"
)

// Object is one S3 object, whichever way it was delivered.
type Object struct {
	Bucket string
	// Key is the name as it was uploaded, with no URL encoding.
	Key string
	// Version is empty in a bucket without versioning.
	Version string
	// Size is the number of bytes stored.
	Size        int64
	ContentType string
	// Body streams the content. It can be read once.
	Body io.Reader
}

// Output stores the results of one object.
type Output interface {
	// Put stores body under key, unless a result of the same or a newer upload
	// is there already. Each key may be put once for each object.
	Put(ctx context.Context, key string, body io.ReadSeeker, contentType string) error
}

// Processor handles an upload. After an error it is retried, then parked.
type Processor func(ctx context.Context, obj Object, out Output) error

// Transformer writes what a reader gets in place of the object.
type Transformer func(ctx context.Context, obj Object, w io.Writer) error

// MemoryOutput is an Output for tests: it keeps each result by its key.
type MemoryOutput map[string][]byte

// Put implements Output.
func (m MemoryOutput) Put(_ context.Context, key string, body io.ReadSeeker, _ string) (err error) {
	m[key], err = io.ReadAll(body)
	return err
}
