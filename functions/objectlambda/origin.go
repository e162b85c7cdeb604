package main

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/s3lambda/s3lambda/functions/internal/stream"
)

// refuseParts keeps a reader from cutting the object into pieces too small for
// the transform to recognise.
func refuseParts(query url.Values, headers map[string]string) error {
	isPart := func(name string) bool {
		return strings.EqualFold(name, "Range") || strings.EqualFold(name, "partNumber")
	}
	refusal := stream.Refusal{Status: http.StatusNotImplemented, Code: "NotImplemented", Message: "Read the whole object; ranges and parts are not served."}
	for name := range query {
		if isPart(name) {
			return refusal
		}
	}
	for name := range headers {
		if isPart(name) {
			return refusal
		}
	}
	return nil
}

// fetchOriginal reads the stored object with the reader's own presigned URL.
func fetchOriginal(ctx context.Context, presignedURL string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, presignedURL, nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	// Otherwise net/http unpacks gzip by itself, and hides the stored size.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusBadRequest {
		return nil, fmt.Errorf("S3 answered %s, not the whole object", response.Status)
	}

	refusal := stream.Refusal{Status: response.StatusCode, Code: "OriginError", Message: http.StatusText(response.StatusCode)}
	var detail struct{ Code string }
	if xml.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&detail) == nil && detail.Code != "" {
		refusal.Code = detail.Code
	}
	return nil, refusal
}

// withoutURL keeps the presigned URL, which gives the raw object, out of the logs.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("fetch the original: %w", err)
}
