// Command objectlambda is the function that answers reads through the access point.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3lambda/s3lambda/functions/internal/lambdaenv"
	"github.com/s3lambda/s3lambda/functions/internal/outcome"
	"github.com/s3lambda/s3lambda/functions/internal/stream"
	"github.com/s3lambda/s3lambda/functions/object"
	"github.com/s3lambda/s3lambda/functions/process"
)

func main() {
	lambda.Start(handler{s3: lambdaenv.Start(), bucket: os.Getenv("INPUT_BUCKET"), transform: process.Transform}.handle)
}

type handler struct {
	s3        *s3.Client
	bucket    string
	transform object.Transformer
}

// handle answers the reader exactly once, errors included.
func (h handler) handle(ctx context.Context, event events.S3ObjectLambdaEvent) error {
	started := time.Now()
	read := event.GetObjectContext
	if read == nil {
		return errors.New("not an Object Lambda GET request")
	}
	requested, err := url.Parse(event.UserRequest.URL)
	if err != nil {
		return errors.Join(err, h.refuse(ctx, read, stream.RefusalFor(err)))
	}
	key := strings.TrimPrefix(requested.Path, "/")

	work, cancel := outcome.WithMargin(ctx)
	defer cancel()
	answered := false
	err = refuseParts(requested.Query(), event.UserRequest.Headers)
	if err == nil {
		answered, err = h.serve(work, read, key)
	}
	if !answered {
		if unsent := h.refuse(ctx, read, stream.RefusalFor(err)); unsent != nil {
			// Not wrapped: whatever the refusal was, the fault is now ours.
			err = fmt.Errorf("%s; and the reader was not told: %w", err.Error(), unsent)
		}
	}
	return stream.Finish(ctx, key, started, err)
}

func (h handler) serve(ctx context.Context, read *events.S3ObjectLambdaGetObjectContext, key string) (answered bool, err error) {
	original, err := fetchOriginal(ctx, read.InputS3URL)
	if err != nil {
		return false, err
	}
	defer original.Body.Close()

	obj := object.Object{
		Bucket:      h.bucket,
		Key:         key,
		Version:     original.Header.Get("X-Amz-Version-Id"),
		Size:        original.ContentLength,
		ContentType: original.Header.Get("Content-Type"),
		Body:        original.Body,
	}
	response, err := stream.Start(ctx, h.transform, obj, original.Header.Get("Content-Encoding"))
	if err != nil {
		return false, err
	}
	defer response.Close()
	return true, h.send(ctx, read, response, obj.ContentType)
}
