package handler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3lambda/s3lambda/functions/object"
)

// A reader could otherwise cut the object into parts too small for the transform to recognise what it hides.
// WriteGetObjectResponse does not list 501, which is S3's own answer to a range.
var errOnlyWhole = readError{http.StatusBadRequest, "InvalidRequest", "Ranges and parts are not served; read all of it."}

// StartObjectLambda runs transform on each read through an Object Lambda access point. It never returns.
func StartObjectLambda(transform object.Transformer, hooks Hooks) {
	Serve(newReadFunction(transform, hooks).answerObjectLambda)
}

// answerObjectLambda answers the reader exactly once, errors included.
func (f *readFunction) answerObjectLambda(ctx context.Context, payload json.RawMessage) (any, error) {
	var request events.S3ObjectLambdaEvent
	if err := json.Unmarshal(payload, &request); err != nil || request.GetObjectContext == nil {
		return nil, errors.New("the event is not a GET request from Object Lambda")
	}
	started := time.Now()
	original, err := url.Parse(request.GetObjectContext.InputS3URL)
	if err != nil {
		return nil, withoutURL(err)
	}
	key := keyOfOriginal(original)
	ctx, end := withKey(ctx, key)
	defer end()

	var answer s3.WriteGetObjectResponseInput
	result, contentType, err := f.transformOriginal(ctx, key, original, request.UserRequest)
	if err == nil {
		defer result.close()
		answer.StatusCode = aws.Int32(http.StatusOK)
		answer.Body = result.content()
		answer.ContentLength = &result.size
		answer.ContentType = optional(contentType)
	} else {
		public := forReader(err)
		answer.StatusCode = aws.Int32(int32(public.status))
		if public.status != http.StatusNotModified {
			answer.ErrorCode, answer.ErrorMessage = &public.code, &public.message
		}
	}

	unsent := f.writeResponse(ctx, request.GetObjectContext, &answer)
	if unsent != nil {
		// The first error is not wrapped: whatever it was, the fault is now ours.
		err = errors.New(errors.Join(err, unsent).Error())
	}
	logRead(ctx, key, started, err)
	return nil, unsent
}

// keyOfOriginal reads the key from the presigned URL. The reader's own URL comes
// decoded, so that a key with % or # in it cannot be told from the rest.
func keyOfOriginal(original *url.URL) string {
	key := strings.TrimPrefix(original.Path, "/")
	// An IP address cannot name the bucket, so the path starts with it.
	if _, err := netip.ParseAddr(original.Hostname()); err == nil {
		_, key, _ = strings.Cut(key, "/")
	}
	return key
}

func (f *readFunction) transformOriginal(
	ctx context.Context, key string, original *url.URL, reader events.S3ObjectLambdaUserRequest,
) (_ *spool, contentType string, _ error) {
	headers := http.Header{}
	for name, value := range reader.Headers {
		headers.Set(name, value)
	}
	if !f.filter.Matches(key) {
		return nil, "", errOutsidePrefixes
	}
	if headers.Get("Range") != "" || queryAsksForPart(reader.URL, key) {
		return nil, "", errOnlyWhole
	}

	ctx, cancel := withMargin(ctx)
	defer cancel()
	response, err := fetchOriginal(ctx, original, headers)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	obj := objectOfResponse(f.bucket, key, response)
	result, err := f.run(ctx, obj, nil)
	return result, obj.ContentType, err
}

func queryAsksForPart(readerURL, key string) bool {
	// The key comes decoded, and may have a question mark of its own.
	_, query, _ := strings.Cut(strings.Replace(readerURL, key, "", 1), "?")
	for parameter := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(parameter, "=")
		if strings.EqualFold(name, "Range") || strings.EqualFold(name, "partNumber") {
			return true
		}
	}
	return false
}

func (f *readFunction) writeResponse(
	ctx context.Context, read *events.S3ObjectLambdaGetObjectContext, answer *s3.WriteGetObjectResponseInput,
) error {
	// This leaves time to log a response that the reader is too slow to take.
	const timeToLog = 50 * time.Millisecond
	if deadline, hasDeadline := ctx.Deadline(); hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-timeToLog))
		defer cancel()
	}
	answer.RequestRoute, answer.RequestToken = &read.OutputRoute, &read.OutputToken
	_, err := f.s3.WriteGetObjectResponse(ctx, answer, func(o *s3.Options) {
		// The token works once.
		o.Retryer = aws.NopRetryer{}
		if o.BaseEndpoint != nil {
			o.APIOptions = append(o.APIOptions, withoutRouteInHost)
		}
	})
	if err != nil {
		return fmt.Errorf("answer the reader: %w", err)
	}
	return nil
}

// withoutRouteInHost serves a local endpoint, which has no host for each route.
func withoutRouteInHost(stack *middleware.Stack) error {
	disable := func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		return next.HandleInitialize(smithyhttp.DisableEndpointHostPrefix(ctx, true), in)
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("withoutRouteInHost", disable), middleware.Before)
}
