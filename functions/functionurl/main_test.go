package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"github.com/s3lambda/s3lambda/functions/internal/fakes3"
	"github.com/s3lambda/s3lambda/functions/object"
)

// copyOrFail copies the object, and then fails if its name says so.
func copyOrFail(_ context.Context, obj object.Object, w io.Writer) error {
	_, err := io.Copy(w, obj.Body)
	if strings.Contains(obj.Key, "bad") {
		return errors.New("secret detail")
	}
	return err
}

func get(t *testing.T, server *fakes3.Server, method, path string) (int, string, error) {
	request := events.LambdaFunctionURLRequest{RawPath: path, Headers: map[string]string{"range": "bytes=0-0"}}
	request.RequestContext.HTTP.Method = method
	response, err := handler{s3: server.Client, bucket: fakes3.Input, prefix: "public/", transform: copyOrFail}.handle(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), errors.Join(err, response.Close())
}

func TestEachRequestGetsItsStatus(t *testing.T) {
	server := fakes3.New(t)
	for _, key := range []string{"public/a b+c%41", "public/bad", "private"} {
		server.Upload(key, "content")
	}
	for request, want := range map[string]int{
		"GET /public/a%20b+c%2541":   200,
		"GET /public/missing":        404,
		"GET /private":               403,
		"GET /public/%2E%2E/private": 403,
		"GET /public/%zz":            400,
		"GET /":                      400,
		"PUT /public/a%20b+c%2541":   405,
		"GET /public/bad":            500,
	} {
		method, path, _ := strings.Cut(request, " ")
		status, body, err := get(t, server, method, path)
		if err != nil || status != want || (body == "content") != (want == 200) || strings.Contains(body, "secret") {
			t.Errorf("%s gave %d %q, %v; want %d", request, status, body, err, want)
		}
	}
}

func TestALateFailureBreaksTheResponse(t *testing.T) {
	server := fakes3.New(t)
	server.Upload("public/bad", strings.Repeat("x", 3<<20))
	if _, _, err := get(t, server, "GET", "/public/bad"); err == nil {
		t.Error("it passed for a whole object")
	}
}
