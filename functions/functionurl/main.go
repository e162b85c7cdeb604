// Command functionurl is the function that answers reads at its URL.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3lambda/s3lambda/functions/internal/lambdaenv"
	"github.com/s3lambda/s3lambda/functions/internal/outcome"
	"github.com/s3lambda/s3lambda/functions/internal/stream"
	"github.com/s3lambda/s3lambda/functions/object"
	"github.com/s3lambda/s3lambda/functions/process"
)

func main() {
	lambda.Start(handler{
		s3:        lambdaenv.Start(),
		bucket:    lambdaenv.Require("INPUT_BUCKET"),
		prefix:    os.Getenv("INPUT_PREFIX"),
		transform: process.Transform,
	}.handle)
}

type handler struct {
	s3             *s3.Client
	bucket, prefix string
	transform      object.Transformer
}

func (h handler) handle(ctx context.Context, request events.LambdaFunctionURLRequest) (*events.LambdaFunctionURLStreamingResponse, error) {
	if request.RequestContext.HTTP.Method == "" {
		return nil, errors.New("not a function URL request")
	}
	ctx, cancel := outcome.WithMargin(ctx)
	// Lambda reads the body after this returns, and closes it.
	body := &reply{ctx: ctx, started: time.Now(), closers: []func() error{func() error { cancel(); return nil }}}
	response := &events.LambdaFunctionURLStreamingResponse{StatusCode: http.StatusOK, Body: body, Headers: map[string]string{"X-Content-Type-Options": "nosniff"}}

	if body.key, body.err = h.keyOf(request); body.err == nil {
		body.err = h.open(ctx, body, response.Headers)
	}
	if body.err != nil {
		refusal := stream.RefusalFor(body.err)
		response.StatusCode, response.Headers["Content-Type"] = refusal.Status, "text/plain; charset=utf-8"
		body.content = strings.NewReader(refusal.Message + "\n")
	}
	return response, nil
}

func (h handler) keyOf(request events.LambdaFunctionURLRequest) (string, error) {
	key, err := url.PathUnescape(strings.TrimPrefix(request.RawPath, "/"))
	switch {
	case request.RequestContext.HTTP.Method != http.MethodGet:
		return key, stream.Refusal{Status: http.StatusMethodNotAllowed, Code: "MethodNotAllowed", Message: "Only GET is served."}
	case err != nil || key == "":
		return key, stream.Refusal{Status: http.StatusBadRequest, Code: "InvalidKey", Message: "The path must be an object's key, percent-encoded."}
	case !strings.HasPrefix(key, h.prefix) || slices.Contains(strings.Split(key, "/"), ".."):
		return key, stream.Refusal{Status: http.StatusForbidden, Code: "AccessDenied", Message: "That key is outside the prefix that is served."}
	}
	return key, nil
}

// open starts the transform. A Range header is ignored: the reader gets all of the result.
func (h handler) open(ctx context.Context, body *reply, headers map[string]string) error {
	stored, err := h.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: &h.bucket, Key: &body.key})
	if failure, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && slices.Contains([]int{http.StatusForbidden, http.StatusNotFound}, failure.HTTPStatusCode()) {
		status := failure.HTTPStatusCode()
		return fmt.Errorf("%w: %w", stream.Refusal{Status: status, Code: "OriginError", Message: http.StatusText(status)}, err)
	}
	if err != nil {
		return err
	}
	body.closers = append(body.closers, stored.Body.Close)

	obj := object.Object{
		Bucket:      h.bucket,
		Key:         body.key,
		Version:     aws.ToString(stored.VersionId),
		Size:        aws.ToInt64(stored.ContentLength),
		ContentType: aws.ToString(stored.ContentType),
		Body:        stored.Body,
	}
	if obj.Size > maxResponseBytes {
		return errTooLarge
	}
	transformed, err := stream.Start(ctx, h.transform, obj, aws.ToString(stored.ContentEncoding))
	if err != nil {
		return err
	}
	body.content, body.closers = transformed, append(body.closers, transformed.Close)
	headers["Content-Type"] = obj.ContentType
	return nil
}
