// Package stream runs your transform on an object while a reader waits.
package stream

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/s3lambda/s3lambda/functions/internal/outcome"
	"github.com/s3lambda/s3lambda/functions/object"
)

// heldBack is how much is transformed before the reader is told "200 OK". Up
// to here a failure gets an error status; after it, the response is cut off.
const heldBack = 1 << 20

// Response is a transformed object. Close it.
type Response struct {
	// Reader fails, rather than ends, if the transform does.
	io.Reader
	io.Closer
	// Length is nil if the transform is still running.
	Length *int64
}

// Start runs transform on obj, which is stored with the given Content-Encoding.
func Start(ctx context.Context, transform object.Transformer, obj object.Object, encoding string) (Response, error) {
	switch strings.ToLower(encoding) {
	case "", "identity", "utf-8", "aws-chunked":
	case "gzip":
		plain, err := gzip.NewReader(obj.Body)
		if err != nil {
			return Response{}, err
		}
		obj.Body = plain
	default:
		// Passed through, the reader could decode what the transform never saw.
		return Response{}, fmt.Errorf("cannot decode Content-Encoding %q", encoding)
	}

	rest, w := io.Pipe()
	go func() {
		err := outcome.Guard(ctx, func() error { return transform(ctx, obj, w) })
		if err != nil {
			// Wrapped, since a bare io.EOF would read as the end of a whole object.
			err = fmt.Errorf("transform: %s", err.Error())
		}
		w.CloseWithError(err)
	}()

	var head bytes.Buffer
	length, err := io.CopyN(&head, rest, heldBack)
	switch {
	case errors.Is(err, io.EOF):
		return Response{Reader: bytes.NewReader(head.Bytes()), Closer: rest, Length: &length}, nil
	case err != nil:
		return Response{}, err
	}
	return Response{Reader: io.MultiReader(&head, rest), Closer: rest}, nil
}
