// Package child runs your code in a process of its own, for a language other than Go. The handler still owns the
// events, the ledger and S3.
//
// The two talk over the child's standard input and output. Each message is a line of JSON, followed by as many
// bytes as its size says. The handler makes calls, several at once. The child sends requests for a call,
// each of which gets one answer, and lines to log. At last it sends the call's end.
package child

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/s3lambda/s3lambda/functions/handler"
	"github.com/s3lambda/s3lambda/functions/processgroup"
)

// message has the fields of every kind of message.
type message struct {
	// Op is process or delete in a call. From the child it is log, end, or one of those in call.serve.
	Op      string `json:"op,omitempty"`
	Call    int    `json:"call,omitempty"`
	Request int    `json:"request,omitempty"`
	Size    int    `json:"size"`

	// These are in a call. State is also in its end.
	Object map[string]any  `json:"object,omitempty"`
	State  json.RawMessage `json:"state,omitempty"`
	Trace  string          `json:"trace,omitempty"`

	// These are in a request. The child numbers each stream of a result, and 0 is the object.
	Stream  int             `json:"stream,omitempty"`
	Key     string          `json:"key,omitempty"`
	Options json.RawMessage `json:"options,omitempty"`
	Offset  int64           `json:"offset,omitempty"`
	Limit   int             `json:"limit,omitempty"`

	// These are in an answer. Missing means that there is no such result.
	Error   string `json:"error,omitempty"`
	Missing bool   `json:"missing,omitempty"`

	// These are in a line to log, and in an end.
	Level   string  `json:"level,omitempty"`
	Text    string  `json:"text,omitempty"`
	Stack   string  `json:"stack,omitempty"`
	Outcome string  `json:"outcome,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// child is one run of the program.
type child struct {
	process *exec.Cmd
	// stop ends the program, and those that it has started.
	stop func()
	// exited is closed once the program has ended, and all that it sent has been read.
	exited chan struct{}

	sending sync.Mutex
	input   io.Writer

	mu       sync.Mutex
	calls    map[int]*call
	lastCall int
}

func startChild(command []string) (*child, error) {
	ctx, cancel := context.WithCancel(context.Background())
	c := &child{
		process: exec.CommandContext(ctx, command[0], command[1:]...),
		exited:  make(chan struct{}),
		calls:   map[int]*call{},
	}
	output, writer := io.Pipe()
	c.process.Stdout, c.process.Stderr = writer, os.Stderr
	// A process that the child has forked may keep its output open.
	c.process.WaitDelay = 100 * time.Millisecond
	killGroup := processgroup.Own(c.process)
	c.stop = func() { cancel(); killGroup() }
	var err error
	if c.input, err = c.process.StdinPipe(); err == nil {
		err = c.process.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", command[0], err)
	}
	go func() {
		_ = c.process.Wait() // ProcessState has the status.
		_ = writer.Close()   // Closing a pipe cannot fail.
	}()
	go func() {
		defer close(c.exited)
		if err := c.receive(bufio.NewReader(output)); !errors.Is(err, io.EOF) {
			slog.Error("cannot read what the child process sends", "error", err)
		}
		c.stop()
		_, _ = io.Copy(io.Discard, output) // This ends when the program has.
	}()
	return c, nil
}

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

func (c *child) send(m message, payload []byte) {
	m.Size = len(payload)
	header, _ := json.Marshal(m) // Its fields always encode.
	c.sending.Lock()
	defer c.sending.Unlock()
	// A write fails only if the child has ended, which each call learns from exited.
	_, _ = c.input.Write(append(header, '\n'))
	_, _ = c.input.Write(payload)
}

// receive never waits for S3, so that one object cannot hold up another.
func (c *child) receive(output *bufio.Reader) error {
	for {
		header, err := output.ReadBytes('\n')
		var m message
		if err == nil {
			err = json.Unmarshal(header, &m)
		}
		payload := make([]byte, max(m.Size, 0))
		if err == nil {
			_, err = io.ReadFull(output, payload)
		}
		if err != nil {
			return err
		}

		switch call := c.callOf(m); {
		case m.Op == "log":
			logLine(call, m)
		case call == nil && m.Request != 0:
			go c.send(message{Request: m.Request, Error: "the work on this object is over"}, nil)
		case call == nil:
		case m.Op == "end":
			call.ended <- m
		default:
			go func() { c.send(call.answer(m, payload)) }()
		}
	}
}

// callOf is nil if the call has ended. A thread of the user's own logs for no call, which means the only one.
func (c *child) callOf(m message) *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Call == 0 && len(c.calls) == 1 {
		return slices.Collect(maps.Values(c.calls))[0]
	}
	return c.calls[m.Call]
}

var levels = map[string]slog.Level{
	"DEBUG": slog.LevelDebug, "WARNING": slog.LevelWarn, "ERROR": slog.LevelError, "CRITICAL": slog.LevelError,
}

func logLine(call *call, m message) {
	ctx := context.Background()
	if call != nil {
		ctx = call.ctx
	}
	var attrs []any
	if m.Stack != "" {
		attrs = []any{"stack", m.Stack}
	}
	slog.Log(ctx, levels[m.Level], m.Text, attrs...)
}

// run makes a call, and returns its end.
func (c *child) run(call *call, m message) (message, error) {
	c.mu.Lock()
	c.lastCall++
	m.Call, c.calls[c.lastCall] = c.lastCall, call
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.calls, m.Call)
	}()

	// A child that hangs may read nothing.
	go c.send(m, nil)
	select {
	case end := <-call.ended:
		return end, nil
	case <-call.ctx.Done():
		// Nothing else can stop a thread. The objects of a batch share their deadline, so no other loses time by this.
		c.stop()
		<-c.exited
		return message{}, context.Cause(call.ctx)
	case <-c.exited:
	}
	if len(call.ended) > 0 {
		return <-call.ended, nil
	}
	return message{}, fmt.Errorf("%w (%s); it may have run out of memory", handler.ErrCrashed, c.process.ProcessState)
}
