// Package upload runs your code on an uploaded object and stores its results.
package upload

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3lambda/s3lambda/functions/internal/lambdaenv"
	"github.com/s3lambda/s3lambda/functions/internal/outcome"
	"github.com/s3lambda/s3lambda/functions/object"
)

// Event is what every event format says about an upload.
type Event struct {
	Bucket string
	// Key is decoded.
	Key     string
	Version string
	ETag    string
	// Sequencer orders the uploads of one key.
	Sequencer string
	Size      int64
	Time      time.Time
}

// IsFolder reports whether this is the empty marker that the console makes for a folder.
func (e Event) IsFolder() bool {
	return strings.HasSuffix(e.Key, "/") && e.Size == 0
}

// Runner is safe for concurrent use.
type Runner struct {
	S3           *s3.Client
	OutputBucket string
	OutputPrefix string
	Process      object.Processor
}

// NewRunner sets a Runner up from the function's environment.
func NewRunner(process object.Processor) Runner {
	return Runner{
		S3:           lambdaenv.Start(),
		OutputBucket: lambdaenv.Require("OUTPUT_BUCKET"),
		OutputPrefix: os.Getenv("OUTPUT_PREFIX"),
		Process:      process,
	}
}

// Run processes each upload and logs its outcome. One failure stops no other.
func (r Runner) Run(ctx context.Context, uploads ...Event) error {
	var errs []error
	for _, event := range uploads {
		timing := outcome.Timing{Uploaded: event.Time, Started: time.Now()}
		result, err := r.run(ctx, event)
		if err != nil {
			result = outcome.Failed
			errs = append(errs, fmt.Errorf("s3://%s/%s: %w", event.Bucket, event.Key, err))
		}
		outcome.Log(ctx, event.Key, result, timing, err)
	}
	return errors.Join(errs...)
}

func (r Runner) run(ctx context.Context, event Event) (outcome.Outcome, error) {
	if event.IsFolder() {
		return outcome.Skipped, nil
	}

	request := &s3.GetObjectInput{Bucket: &event.Bucket, Key: &event.Key}
	if event.Version != "" && event.Version != "null" {
		request.VersionId = &event.Version
	} else if event.ETag != "" {
		request.IfMatch = aws.String(`"` + strings.Trim(event.ETag, `"`) + `"`)
	}
	stored, err := r.S3.GetObject(ctx, request)
	if statusOf(err) == http.StatusPreconditionFailed {
		// Without versioning the bytes are gone, and their successor has its own event.
		return outcome.Superseded, nil
	}
	if err != nil {
		return outcome.Failed, err
	}
	defer stored.Body.Close()

	obj := object.Object{
		Bucket:      event.Bucket,
		Key:         event.Key,
		Version:     aws.ToString(request.VersionId),
		Size:        aws.ToInt64(stored.ContentLength),
		ContentType: aws.ToString(stored.ContentType),
		Body:        stored.Body,
	}
	out := &results{runner: r, origin: originOf(event), outcomes: map[string]outcome.Outcome{}}
	if err := outcome.Guard(ctx, func() error { return r.Process(ctx, obj, out) }); err != nil {
		return outcome.Failed, err
	}
	return out.summary()
}

func statusOf(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}
