package handler

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/object"
)

// fetchOriginal reads the stored object with the URL that Object Lambda has presigned as the reader.
func fetchOriginal(ctx context.Context, presigned *url.URL, readerHeaders http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, presigned.String(), nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	// Otherwise net/http unpacks gzip by itself, and hides the stored size.
	request.Header.Set("Accept-Encoding", "identity")
	// The signature covers each header that the reader signed, such as x-amz-checksum-mode from current SDKs.
	for _, name := range signedHeaders(presigned) {
		if values := readerHeaders.Values(name); len(values) > 0 && !strings.EqualFold(name, "host") {
			request.Header.Set(name, values[0])
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, originalError(response)
	}
	return response, nil
}

// signedHeaders splits the query itself, since url.ParseQuery drops a value that has a bare semicolon.
func signedHeaders(presigned *url.URL) []string {
	for parameter := range strings.SplitSeq(presigned.RawQuery, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		names, err := url.QueryUnescape(value)
		if err == nil && strings.EqualFold(name, "X-Amz-SignedHeaders") {
			return strings.Split(names, ";")
		}
	}
	return nil
}

// The codes with which S3 refuses a presigned URL itself. The reader's own request was accepted, so the fault is ours.
var signatureCodes = []string{
	"SignatureDoesNotMatch", "AuthorizationQueryParametersError", "InvalidAccessKeyId", "InvalidToken", "ExpiredToken",
}

// These are the statuses below 500 that WriteGetObjectResponse lists, and that a reader's request can cause.
var forwardedStatuses = []int{
	http.StatusNotModified, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound,
	http.StatusMethodNotAllowed, http.StatusConflict, http.StatusPreconditionFailed,
}

// originalError passes on S3's status and code, but not its message, which can quote the presigned URL.
func originalError(response *http.Response) error {
	var detail struct{ Code, Message, HeadersNotSigned string }
	_ = xml.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&detail) // Some statuses have no body.

	badSignature := slices.Contains(signatureCodes, detail.Code) ||
		detail.HeadersNotSigned != "" || detail.Message == "Request has expired"
	switch {
	case response.StatusCode == http.StatusServiceUnavailable:
		return readError{response.StatusCode, "SlowDown", "S3 is busy; try again."}
	case badSignature || detail.Code == "NoSuchBucket" || !slices.Contains(forwardedStatuses, response.StatusCode):
		public := readError{http.StatusInternalServerError, errNoOrigin.code, errNoOrigin.message}
		return fmt.Errorf("%w (S3 answered %s %s)", public, response.Status, detail.Code)
	default:
		return readError{response.StatusCode, cmp.Or(detail.Code, errNoOrigin.code), http.StatusText(response.StatusCode)}
	}
}

// withoutURL keeps the presigned URL, which gives the raw object, out of the logs.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("fetch the original: %w", err)
}

func objectOfResponse(bucket, key string, response *http.Response) object.Object {
	metadata := map[string]string{}
	for header, values := range response.Header {
		if name, isMetadata := strings.CutPrefix(strings.ToLower(header), "x-amz-meta-"); isMetadata {
			metadata[name] = values[0]
		}
	}
	uploaded, _ := http.ParseTime(response.Header.Get("Last-Modified")) // Without the header it stays zero.
	return object.Object{
		Bucket:          bucket,
		Key:             key,
		Version:         event.CleanVersion(response.Header.Get("X-Amz-Version-Id")),
		Size:            response.ContentLength,
		ContentType:     response.Header.Get("Content-Type"),
		ContentEncoding: response.Header.Get("Content-Encoding"),
		ETag:            event.CleanETag(response.Header.Get("ETag")),
		Uploaded:        uploaded,
		Metadata:        decodeMetadata(metadata),
		Body:            response.Body,
	}
}
