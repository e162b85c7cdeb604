// Package uploadtest helps to test adapters apart from the code in process.
package uploadtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/functions/internal/fakes3"
	"github.com/s3lambda/s3lambda/functions/internal/upload"
	"github.com/s3lambda/s3lambda/functions/object"
)

// New returns a local S3, and a Runner that copies each object to its output bucket.
func New(t testing.TB) (*fakes3.Server, upload.Runner) {
	server := fakes3.New(t)
	return server, upload.Runner{S3: server.Client, OutputBucket: fakes3.Output, Process: Copy}
}

// Copy stores the object unchanged, under its own key.
func Copy(ctx context.Context, obj object.Object, out object.Output) error {
	content, err := io.ReadAll(obj.Body)
	if err != nil {
		return err
	}
	return out.Put(ctx, obj.Key, bytes.NewReader(content), obj.ContentType)
}

// Notification is S3's JSON for multipart uploads of keys, which are already encoded.
func Notification(encodedKeys ...string) string {
	records := make([]string, len(encodedKeys))
	for i, key := range encodedKeys {
		records[i] = fmt.Sprintf(`{"eventVersion":"2.6","eventSource":"aws:s3","eventTime":"2026-01-02T03:04:05.678Z",
			"eventName":"ObjectCreated:CompleteMultipartUpload",
			"s3":{"bucket":{"name":%q},"object":{"key":%q,"size":1,"sequencer":"0A"}}}`, fakes3.Input, key)
	}
	return `{"Records":[` + strings.Join(records, ",") + `]}`
}
