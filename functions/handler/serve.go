package handler

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"syscall"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambda/messages"
)

// Invoker answers one invocation. Its response is a value for JSON, or else a reader.
type Invoker func(ctx context.Context, payload json.RawMessage) (any, error)

// Serve answers Lambda's invocations with handle, and never returns.
// Nothing can stop a goroutine, so after an invocation that abandoned one, the program starts afresh.
func Serve(handle Invoker) {
	lambda.Start(func(ctx context.Context, payload json.RawMessage) (any, error) {
		currentInvocation.Store(&ctx)
		response, err := handle(ctx, payload)
		if abandoned.Load() == 0 {
			return response, err
		}

		slog.WarnContext(ctx, "code has ignored the end of its context and is still running; the function will restart")
		if err == nil {
			var last lastResponse
			if last, err = newLastResponse(response); err == nil {
				return last, nil
			}
		}
		// The library would either take the next event, or exit as after a panic. So the error does not go through it.
		if unsent := reportError(ctx, err); unsent != nil {
			exit("cannot report the error to Lambda", errors.Join(err, unsent))
		}
		restart()
		return nil, err
	})
}

// LambdaError is an error as Lambda is told of it.
func LambdaError(cause error) messages.InvokeResponse_Error {
	if failure, typed := errors.AsType[messages.InvokeResponse_Error](cause); typed {
		return failure
	}
	return messages.InvokeResponse_Error{Type: "Error", Message: cause.Error()}
}

// reportError ends the invocation with an error, through Lambda's runtime API.
func reportError(ctx context.Context, cause error) error {
	body, err := json.Marshal(LambdaError(cause))
	if err != nil {
		return err
	}
	url := "http://" + os.Getenv("AWS_LAMBDA_RUNTIME_API") + "/2018-06-01/runtime/invocation/" + requestID(ctx) + "/error"
	request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	// Unlike the default transport, this one uses no proxy that the function may have been given.
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted {
		return fmt.Errorf("the runtime API answered %s", response.Status)
	}
	return nil
}

// restart never returns. It replaces the process where it can, since Lambda takes an exit for a crash.
func restart() {
	program, err := os.Executable()
	if err == nil {
		err = syscall.Exec(program, os.Args, os.Environ())
	}
	exit("cannot restart in place", err)
}

// lastResponse restarts the program when it is closed, which is once Lambda has all of it.
// It has no exported field, since the library sends a reader as JSON unless that JSON is {}.
type lastResponse struct{ body io.Reader }

func newLastResponse(response any) (lastResponse, error) {
	if reader, isReader := response.(io.Reader); isReader {
		return lastResponse{reader}, nil
	}
	encoded, err := json.Marshal(response)
	return lastResponse{bytes.NewReader(encoded)}, err
}

func (r lastResponse) Read(p []byte) (int, error) { return r.body.Read(p) }

func (r lastResponse) ContentType() string {
	if typed, ok := r.body.(interface{ ContentType() string }); ok {
		return typed.ContentType()
	}
	return "application/json"
}

func (r lastResponse) Close() error {
	if closer, ok := r.body.(io.Closer); ok {
		closer.Close()
	}
	restart()
	return nil
}
