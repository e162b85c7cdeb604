// Package lambdahost runs a built function on this machine, by serving it the
// three calls of Lambda's runtime API that it makes.
package lambdahost

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/processgroup"
)

// Function is a running function. It takes one invocation at a time.
type Function struct {
	process *exec.Cmd
	server  *httptest.Server
	stop    context.CancelFunc
	exited  chan struct{}
	next    chan invocation
	results chan result
	// idle says that the function has asked for its next event.
	idle  chan struct{}
	count int
}

type invocation struct {
	id      string
	event   []byte
	timeout time.Duration
}

// result holds a response open until done is closed.
type result struct {
	request *http.Request
	done    chan struct{}
}

// Start runs binary in dir, with its output going to logs.
func Start(ctx context.Context, binary, dir string, env []string, logs io.Writer) (*Function, error) {
	f := &Function{
		exited:  make(chan struct{}),
		next:    make(chan invocation),
		results: make(chan result),
		idle:    make(chan struct{}, 1),
	}
	ctx, f.stop = context.WithCancel(ctx)
	api := http.NewServeMux()
	api.HandleFunc("GET /2018-06-01/runtime/invocation/next", f.serveNext)
	api.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/{ending}", f.serveResult)
	f.server = httptest.NewServer(api)

	f.process = exec.CommandContext(ctx, binary)
	f.process.Dir = dir
	f.process.Env = slices.Concat(env, []string{
		"LAMBDA_TASK_ROOT=" + dir,
		"AWS_LAMBDA_RUNTIME_API=" + f.server.Listener.Addr().String(),
		"AWS_LAMBDA_FUNCTION_NAME=local",
		"AWS_LAMBDA_LOG_FORMAT=JSON",
	})
	f.process.Stdout, f.process.Stderr = logs, logs
	f.process.WaitDelay = time.Second
	killChildren := processgroup.Own(f.process)
	if err := f.process.Start(); err != nil {
		f.stop()
		f.server.Close()
		return nil, err
	}
	go func() {
		_ = f.process.Wait() // Invoke reports the exit status.
		killChildren()
		close(f.exited)
	}()
	return f, nil
}

// PID is the function's process id.
func (f *Function) PID() int { return f.process.Process.Pid }

// Close ends the function and whatever it started, once its output is written.
func (f *Function) Close() {
	f.stop()
	<-f.exited
	f.server.Close()
}

// Invoke sends event, and copies the function's answer to response.
func (f *Function) Invoke(ctx context.Context, event []byte, timeout time.Duration, response io.Writer) error {
	// As on Lambda, starting up has ten seconds of its own.
	const startAllowance = 10 * time.Second
	f.count++
	select {
	case f.next <- invocation{id: fmt.Sprint("local-", f.count), event: event, timeout: timeout}:
		select {
		case <-f.idle:
		default:
		}
	case <-f.exited:
		return fmt.Errorf("the function ended before it took the event (%s)", f.process.ProcessState)
	case <-time.After(startAllowance):
		return fmt.Errorf("the function did not start within %s", startAllowance)
	}

	killer := time.AfterFunc(timeout, f.stop)
	var err error
	select {
	case r := <-f.results:
		err = readResult(r.request, response)
		close(r.done)
		// It may still have a line to log.
		select {
		case <-f.idle:
		case <-f.exited:
		}
	case <-f.exited:
		err = fmt.Errorf("the function ended without an answer (%s)", f.process.ProcessState)
	}
	if !killer.Stop() {
		return fmt.Errorf("the function timed out after %s", timeout)
	}
	return errors.Join(ctx.Err(), err)
}

func readResult(r *http.Request, response io.Writer) error {
	if r.PathValue("ending") == "error" {
		report, err := io.ReadAll(r.Body)
		return cmp.Or(err, errors.New(event.FunctionError(report)))
	}
	if _, err := io.Copy(response, r.Body); err != nil {
		return err
	}
	// A streamed response reports a late failure in its trailer.
	if failure := r.Trailer.Get("Lambda-Runtime-Function-Error-Body"); failure != "" {
		report, err := base64.StdEncoding.DecodeString(failure)
		return cmp.Or(err, errors.New(event.FunctionError(report)))
	}
	return nil
}

func (f *Function) serveNext(w http.ResponseWriter, r *http.Request) {
	select {
	case f.idle <- struct{}{}:
	default:
	}
	select {
	case call := <-f.next:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", call.id)
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(call.timeout).UnixMilli(), 10))
		_, _ = w.Write(call.event) // Invoke sees it if the function is gone.
	case <-r.Context().Done():
	}
}

func (f *Function) serveResult(w http.ResponseWriter, r *http.Request) {
	done := make(chan struct{})
	select {
	case f.results <- result{r, done}:
		<-done
	case <-f.exited:
	}
	w.WriteHeader(http.StatusAccepted)
}
