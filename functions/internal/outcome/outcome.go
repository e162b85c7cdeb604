// Package outcome sees to it that work on an object ends, and says how it ended.
package outcome

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
)

// Outcome is how work on one object ended. Alarms and queries match these words.
type Outcome string

// The outcomes.
const (
	Processed Outcome = "processed"
	// Duplicate means that an earlier delivery of the event stored the results.
	Duplicate Outcome = "duplicate"
	// Superseded means that a newer upload of the key has taken over.
	Superseded Outcome = "superseded"
	// Skipped means that the key is a folder marker.
	Skipped Outcome = "skipped"
	// Refused means that a read was answered with a 4xx status.
	Refused Outcome = "refused"
	Failed  Outcome = "failed"
)

// ErrOutOfTime ends work that would have run into Lambda's timeout.
var ErrOutOfTime = errors.New("the function is about to time out")

// Timing separates waiting from working.
type Timing struct {
	// Uploaded is zero for a read, which never waits.
	Uploaded time.Time
	Started  time.Time
}

// Log writes the one line that each object gets.
func Log(ctx context.Context, key string, result Outcome, timing Timing, err error) {
	var queued time.Duration
	if !timing.Uploaded.IsZero() {
		queued = max(timing.Started.Sub(timing.Uploaded), 0)
	}
	attrs := []any{"key", key, "outcome", result, "queued_ms", queued.Milliseconds(), "running_ms", time.Since(timing.Started).Milliseconds()}
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		attrs = append(attrs, "requestId", invocation.AwsRequestID)
	}
	if err != nil {
		attrs = append(attrs, "error", err.Error())
	}
	level := slog.LevelInfo
	if result == Failed {
		level = slog.LevelError
	}
	slog.Log(ctx, level, "object "+string(result), attrs...)
}

// WithMargin ends ctx early enough for the function still to answer.
func WithMargin(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	margin := min(time.Until(deadline)/10, 2*time.Second)
	return context.WithDeadlineCause(ctx, deadline.Add(-margin), ErrOutOfTime)
}

// Guard runs work, turning a panic into an error. It returns when ctx ends,
// even if work pays no attention.
func Guard(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				slog.ErrorContext(ctx, "panic", "stack", string(debug.Stack()))
				done <- fmt.Errorf("panic: %v", cause)
			}
		}()
		done <- work()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
