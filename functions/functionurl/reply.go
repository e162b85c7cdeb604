package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/s3lambda/s3lambda/functions/internal/stream"
)

// maxResponseBytes is the most that Lambda streams.
const maxResponseBytes = 200_000_000

var errTooLarge = stream.Refusal{Status: http.StatusRequestEntityTooLarge, Code: "TooLarge", Message: "A function URL serves at most 200 MB."}

// reply is the body of a response. A read error makes Lambda break the
// response off. Closing it logs how the request ended.
type reply struct {
	content io.Reader
	closers []func() error
	sent    int64

	ctx     context.Context
	key     string
	started time.Time
	err     error
}

func (r *reply) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	if r.sent += int64(n); r.sent > maxResponseBytes {
		n, err = 0, errors.New("the result is over the 200 MB that a function URL can send")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

func (r *reply) Close() error {
	// The status, or the broken response, has reported any failure already.
	_ = stream.Finish(r.ctx, r.key, r.started, r.err)
	var errs []error
	for _, release := range r.closers {
		errs = append(errs, release())
	}
	return errors.Join(errs...)
}
