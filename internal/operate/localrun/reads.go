package localrun

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/locals3"
)

var errNoAnswer = errors.New("the reader got no whole answer")

// reply is what a reader got.
type reply struct {
	status int
	body   locals3.Object
	// err says that the body broke off.
	err error
}

func (r *runner) readRequest(upload event.Upload, d delivery) []byte {
	path := (&url.URL{Path: "/" + upload.Key}).EscapedPath()
	if r.pipeline.Pattern == settings.ObjectLambda {
		return event.ObjectLambdaRead(path, r.services.URL+"/"+upload.Bucket+path, d.reader)
	}
	return event.URLRead(path)
}

func (r *runner) read(ctx context.Context, function *function, key string, request []byte) error {
	response, writer := io.Pipe()
	streamed := make(chan reply)
	go func() {
		answer := receiveStream(r.dir, response)
		_, _ = io.Copy(io.Discard, response) // The function must not wait for a reader that has given up.
		streamed <- answer
	}()
	invoked := function.invoke(ctx, request, writer)
	writer.CloseWithError(invoked.err)
	answer := <-streamed
	// Object Lambda's answer comes by a call of its own.
	if sent := r.services.nextReply(); sent != nil {
		answer = *sent
	}

	failure := cmp.Or(invoked.err, answer.err)
	if failure == nil && answer.status >= http.StatusMultipleChoices {
		failure = fmt.Errorf("the reader got status %d", answer.status)
	}
	outcome, _ := invoked.takeOutcome(key)
	result := function.result(outcome, failure)
	r.report.Results = append(r.report.Results, result)
	if result.failed() {
		return ctx.Err()
	}
	answer.body.Key = key
	return r.report.Written.Add(r.pipeline.Name, answer.body)
}

// receiveStream reads a function URL's response: its status and headers as JSON, eight zero bytes, and its body.
func receiveStream(dir string, stream io.Reader) reply {
	const separatorBytes = 8
	buffered := bufio.NewReader(stream)
	prelude, err := buffered.ReadBytes(0)
	if err != nil {
		return reply{err: errNoAnswer}
	}
	var head struct{ StatusCode int }
	_, err = buffered.Discard(separatorBytes - 1)
	if err != nil || json.Unmarshal(prelude[:len(prelude)-1], &head) != nil {
		return reply{err: errNoAnswer}
	}
	return receiveReply(dir, head.StatusCode, buffered)
}

// receiveReply keeps the body in a file, as it can be large.
func receiveReply(dir string, status int, body io.Reader) reply {
	stored, err := locals3.WriteFile(dir, body)
	if err != nil {
		err = fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	return reply{status: cmp.Or(status, http.StatusOK), body: stored, err: err}
}
