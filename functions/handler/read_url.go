package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/object"
)

// These are Lambda's limits on a streamed response.
const (
	largestResponse = 200_000_000
	uncappedBytes   = 6_000_000
	// cappedBytesPerSecond is the rate after the first uncappedBytes.
	cappedBytesPerSecond = 2_000_000
)

var (
	errOnlyGet  = readError{http.StatusMethodNotAllowed, "MethodNotAllowed", "Only GET is served."}
	errBadKey   = readError{http.StatusBadRequest, "InvalidKey", "Give a key, percent-encoded, as the path or as ?key=."}
	errNoKey    = readError{http.StatusNotFound, "NoSuchKey", "There is no such object."}
	errArchived = readError{http.StatusConflict, "InvalidObjectState", "The object is archived, and must be restored first."}
	errTooLarge = readError{http.StatusRequestEntityTooLarge, "TooLarge", "A function URL serves at most 200 MB."}
	errNoOrigin = readError{http.StatusBadGateway, "OriginError",
		"The object could not be read; the function's log says why."}
	errTooSlow = readError{http.StatusGatewayTimeout, "TooSlow", "The result cannot be sent before the function times out."}
)

// StartFunctionURL runs transform on each read at the function's URL. It never returns.
func StartFunctionURL(transform object.Transformer, hooks Hooks) {
	Serve(newReadFunction(transform, hooks).answerURL)
}

// answerURL ignores a Range header, since a part could be too small for the transform to recognise what it hides.
func (f *readFunction) answerURL(ctx context.Context, payload json.RawMessage) (any, error) {
	var request events.LambdaFunctionURLRequest
	if err := json.Unmarshal(payload, &request); err != nil || request.RequestContext.HTTP.Method == "" {
		return nil, errors.New("the event is not a request to a function URL")
	}
	started := time.Now()
	key, err := f.keyOfURL(request)
	ctx, end := withKey(ctx, key)
	defer end()
	var result *spool
	var contentType string
	if err == nil {
		result, contentType, err = f.transformStored(ctx, key)
	}
	if err != nil {
		logRead(ctx, key, started, err)
		public := forReader(err)
		message := strings.NewReader(public.message + "\n")
		return urlResponse(public.status, "text/plain; charset=utf-8", message, message.Size()), nil
	}

	status := http.StatusOK
	if result.size == 0 {
		// Lambda can leave a stream with no body open. After this status no client waits for one.
		status = http.StatusNoContent
	}
	body := &urlBody{SectionReader: result.content()}
	body.sent = func(err error) {
		result.close()
		logRead(ctx, key, started, err)
	}
	return urlResponse(status, contentType, body, result.size), nil
}

// keyOfURL also takes the key from the query, which every version of curl signs alike. They differ on an encoded path.
func (f *readFunction) keyOfURL(request events.LambdaFunctionURLRequest) (string, error) {
	key, err := url.PathUnescape(strings.TrimPrefix(request.RawPath, "/"))
	if err == nil && key == "" {
		var query url.Values
		query, err = url.ParseQuery(request.RawQueryString)
		key = query.Get("key")
	}
	switch {
	case request.RequestContext.HTTP.Method != http.MethodGet:
		return key, errOnlyGet
	case err != nil || key == "" || len(key) > contract.MaxKeyBytes || !utf8.ValidString(key):
		return key, errBadKey
	case !f.filter.Matches(key) || slices.Contains(strings.Split(key, "/"), ".."):
		return key, errOutsidePrefixes
	}
	return key, nil
}

// transformStored reads the object with the function's own role, and transforms it.
func (f *readFunction) transformStored(ctx context.Context, key string) (_ *spool, contentType string, _ error) {
	ctx, cancel := withMargin(ctx)
	defer cancel()
	stored, err := f.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: &f.bucket, Key: &key})
	switch {
	case errorCode(err) == "NoSuchKey":
		return nil, "", errNoKey
	case errorCode(err) == "InvalidObjectState":
		return nil, "", errArchived
	case err != nil:
		// The role is ours, so even a 403 is not the reader's fault.
		return nil, "", fmt.Errorf("%w (%w)", errNoOrigin, err)
	}
	defer stored.Body.Close()

	obj := objectOf(f.bucket, key, stored)
	if obj.Size > largestResponse {
		return nil, "", errTooLarge
	}
	result, err := f.run(ctx, obj, func(size int64) error { return checkSendable(ctx, size) })
	if err != nil {
		return nil, "", err
	}
	// The transform may have used up time since its last write.
	if err := checkSendable(ctx, result.size); err != nil {
		result.close()
		return nil, "", err
	}
	return result, obj.ContentType, nil
}

// checkSendable refuses a result that Lambda would cut off.
func checkSendable(ctx context.Context, size int64) error {
	if size > largestResponse {
		return errTooLarge
	}
	needed := time.Duration(size-uncappedBytes) * time.Second / cappedBytesPerSecond
	deadline, hasDeadline := ctx.Deadline()
	if hasDeadline && needed > max(time.Until(deadline), 0) {
		return fmt.Errorf("%w (it has reached %d MB, and Lambda sends 2 MB a second; raise the pipeline's Timeout)",
			errTooSlow, size/1e6)
	}
	return nil
}

// sizeHeader lets a reader tell that a response was cut. Content-Length cannot, since Lambda renames it on a stream.
const sizeHeader = "X-Content-Size"

func urlResponse(status int, contentType string, body io.Reader, size int64) *events.LambdaFunctionURLStreamingResponse {
	return &events.LambdaFunctionURLStreamingResponse{
		StatusCode: status,
		Headers: map[string]string{
			"Content-Type":           cmp.Or(contentType, "application/octet-stream"),
			"Content-Length":         strconv.FormatInt(size, 10),
			sizeHeader:               strconv.FormatInt(size, 10),
			"X-Content-Type-Options": "nosniff",
		},
		Body: body,
	}
}

// urlBody is a result that Lambda reads, and then closes, after the handler has returned.
type urlBody struct {
	*io.SectionReader
	sent func(error)
}

// Close reports how the sending ended.
func (b *urlBody) Close() error {
	read, err := b.Seek(0, io.SeekCurrent)
	if read < b.Size() {
		err = fmt.Errorf("the response broke off after %d of %d bytes", read, b.Size())
	}
	b.sent(err)
	return nil
}
