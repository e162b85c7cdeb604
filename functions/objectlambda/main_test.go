package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/s3lambda/s3lambda/functions/internal/fakes3"
	"github.com/s3lambda/s3lambda/functions/object"
)

// reply is what the reader gets.
type reply struct {
	status, code, body string
	broken             bool
}

// shout upper-cases the object, and fails at the end of one named "bad".
func shout(_ context.Context, obj object.Object, w io.Writer) error {
	content, err := io.ReadAll(obj.Body)
	if err == nil {
		_, err = w.Write(bytes.ToUpper(content))
	}
	if obj.Key == "bad" {
		return errors.New("secret detail")
	}
	return err
}

func read(t *testing.T, server *fakes3.Server, path string, headers map[string]string) (reply, error) {
	replies := make(chan reply, 1)
	server.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/WriteGetObjectResponse" {
			return false
		}
		body, err := io.ReadAll(r.Body)
		if strings.Contains(r.Header.Get("X-Amz-Fwd-Error-Message"), "secret") {
			t.Error("the reader saw the transform's error")
		}
		replies <- reply{r.Header.Get("X-Amz-Fwd-Status"), r.Header.Get("X-Amz-Fwd-Error-Code"), string(body), err != nil}
		return true
	}
	err := handler{s3: server.Client, transform: shout}.handle(t.Context(), events.S3ObjectLambdaEvent{
		GetObjectContext: &events.S3ObjectLambdaGetObjectContext{
			InputS3URL: *server.Client.Options().BaseEndpoint + "/input/" + path, OutputRoute: "io-1", OutputToken: "token",
		},
		UserRequest: events.S3ObjectLambdaUserRequest{URL: "https://reader.example.com/" + path, Headers: headers},
	})
	select {
	case got := <-replies:
		return got, err
	case <-time.After(10 * time.Second):
		t.Fatalf("the reader got no answer: %v", err)
		return reply{}, err
	}
}

func TestAnswersEveryRead(t *testing.T) {
	server := fakes3.New(t)
	server.Upload("a b+c", "text")
	server.Upload("empty", "")
	server.Upload("bad", "text")
	for _, c := range []struct {
		path    string
		headers map[string]string
		want    reply
		alarms  bool
	}{
		{path: "a%20b%2Bc", want: reply{status: "200", body: "TEXT"}},
		{path: "empty", want: reply{status: "200"}},
		{path: "missing", want: reply{status: "404", code: "NoSuchKey"}},
		{path: "bad", want: reply{status: "500", code: "TransformFailed"}, alarms: true},
		{path: "empty", headers: map[string]string{"range": "bytes=0-1"}, want: reply{status: "501", code: "NotImplemented"}},
		{path: "empty?Range=bytes%3D0-1", want: reply{status: "501", code: "NotImplemented"}},
		{path: "empty?partNumber=1", want: reply{status: "501", code: "NotImplemented"}},
	} {
		if got, err := read(t, server, c.path, c.headers); got != c.want || (err != nil) != c.alarms {
			t.Errorf("%s: got %+v, %v; want %+v", c.path, got, err, c.want)
		}
	}
}

func TestALargeObjectArrivesWholeOrBroken(t *testing.T) {
	server := fakes3.New(t)
	large := strings.Repeat("x", 3<<20)
	server.Upload("good", large)
	server.Upload("bad", large)

	if got, err := read(t, server, "good", nil); err != nil || got.broken || got.body != strings.ToUpper(large) {
		t.Errorf("got %d bytes, %v", len(got.body), err)
	}
	if got, err := read(t, server, "bad", nil); err == nil || !got.broken {
		t.Errorf("a failed transform passed for a whole object: %v", err)
	}
}

func TestErrorsDoNotQuoteThePresignedURL(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	request := &events.S3ObjectLambdaGetObjectContext{InputS3URL: "http://127.0.0.1/a?X-Amz-Signature=secret"}
	if _, err := (handler{}).serve(ended, request, "a"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}
