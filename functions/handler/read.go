package handler

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/object"
)

// readFunction is a Lambda function that transforms objects while a reader waits.
type readFunction struct {
	transform object.Transformer
	start     func(context.Context) error
	bucket    string
	filter    contract.Filter
	s3        *s3.Client
}

// newReadFunction sets a function up from its environment.
func newReadFunction(transform object.Transformer, hooks Hooks) *readFunction {
	cfg := setUp()
	return &readFunction{
		transform: transform,
		start:     hooks.starter(),
		bucket:    os.Getenv(contract.InputBucketVariable),
		filter:    filterFromEnvironment(),
		s3:        newS3(cfg),
	}
}

// run transforms all of obj before the reader hears anything. A response that has begun cannot
// take back its "200 OK", and a reader may take one that stops early for the whole.
// checkSize, if it is not nil, stops the transform as soon as its result is too large.
func (f *readFunction) run(ctx context.Context, obj object.Object, checkSize func(int64) error) (*spool, error) {
	original := &download{body: obj.Body}
	obj.Body = original
	result, err := newSpool(checkSize)
	if err != nil {
		return nil, err
	}
	err = guard(ctx, func() error {
		if err := f.start(ctx); err != nil {
			return err
		}
		// If packed content passed through, the reader could unpack what the transform never saw.
		plain, err := obj.Unpacked()
		if err != nil {
			return err
		}
		unpacked := &download{body: plain}
		defer unpacked.copied.remove()
		obj.Body, obj.ContentEncoding = unpacked, ""
		transformErr := f.transform(ctx, obj, result.writer)
		// The transform may have dropped a failed read or write, and either is the first cause.
		if err := errors.Join(original.Err(), result.writer.Flush()); err != nil {
			return err
		}
		return transformErr
	})
	if err != nil {
		result.close()
		return nil, err
	}
	return result, nil
}

// readError is an error that the reader may see. With a status of 500 or more the fault is ours.
type readError struct {
	status  int
	code    string
	message string
}

func (e readError) Error() string {
	return fmt.Sprintf("%d %s: %s", e.status, e.code, e.message)
}

// IAM cannot always spell a prefix exactly, so the function checks each key itself.
var errOutsidePrefixes = readError{http.StatusForbidden, "AccessDenied", "That key is outside the prefixes that are served."}

// forReader hides the text of any other error, which might quote the object.
func forReader(err error) readError {
	if public, ok := errors.AsType[readError](err); ok {
		return public
	}
	return readError{
		status:  http.StatusInternalServerError,
		code:    "TransformFailed",
		message: "The object could not be transformed; the function's log says why.",
	}
}

// logRead logs a read as failed only if the fault is not the reader's, so that a missing key raises no alarm.
func logRead(ctx context.Context, key string, started time.Time, err error) {
	outcome := event.Failed
	switch {
	case err == nil:
		outcome = event.Processed
	case forReader(err).status < http.StatusInternalServerError:
		outcome = event.Refused
	}
	logOutcome(ctx, event.OutcomeLine{Key: key, Outcome: outcome}, started, err)
}
