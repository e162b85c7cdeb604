package outcome

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

func TestLogSeparatesWaitingFromWorking(t *testing.T) {
	var logged bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewJSONHandler(&logged, nil)))

	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		time.Sleep(2 * time.Second)
		Log(t.Context(), "a.csv", Failed, Timing{Uploaded: started.Add(-time.Minute), Started: started}, errors.New("bad row"))
	})

	var line map[string]any
	if err := json.Unmarshal(logged.Bytes(), &line); err != nil {
		t.Fatal(err)
	}
	for field, want := range map[string]any{"key": "a.csv", "outcome": "failed", "queued_ms": 60000.0, "running_ms": 2000.0, "error": "bad row", "level": "ERROR"} {
		if line[field] != want {
			t.Errorf("%s is %v, want %v", field, line[field], want)
		}
	}
}

func TestGuardTurnsAPanicIntoAnError(t *testing.T) {
	if err := Guard(t.Context(), func() error { panic("boom") }); err == nil || err.Error() != "panic: boom" {
		t.Errorf("got %v", err)
	}
}

func TestGuardLeavesStuckWorkBeforeTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		invocation, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		ctx, cancel := WithMargin(invocation)
		defer cancel()

		err := Guard(ctx, func() error { <-t.Context().Done(); return nil })

		if !errors.Is(err, ErrOutOfTime) || invocation.Err() != nil {
			t.Errorf("got %v, with the invocation at %v", err, invocation.Err())
		}
	})
}
