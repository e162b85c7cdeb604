package upload_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/s3lambda/s3lambda/functions/internal/fakes3"
	"github.com/s3lambda/s3lambda/functions/internal/upload"
	"github.com/s3lambda/s3lambda/functions/internal/upload/uploadtest"
	"github.com/s3lambda/s3lambda/functions/object"
)

func uploaded(server *fakes3.Server, content, sequencer string) upload.Event {
	return upload.Event{Bucket: fakes3.Input, Key: "a", Version: server.Upload("a", content), Sequencer: sequencer}
}

func expectResults(t *testing.T, server *fakes3.Server, err error, want map[string]string) {
	t.Helper()
	if got := server.Results(); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestReadsTheVersionThatTheEventNames(t *testing.T) {
	server, runner := uploadtest.New(t)
	runner.OutputPrefix = "done/"
	first := uploaded(server, "first", "01")
	uploaded(server, "second", "02")

	expectResults(t, server, runner.Run(t.Context(), first), map[string]string{"done/a": "first"})
}

func TestTheNewestUploadWinsInEitherOrder(t *testing.T) {
	for _, order := range [][2]int{{0, 1}, {1, 0}} {
		server, runner := uploadtest.New(t)
		// The shorter sequencer sorts last unless it is padded.
		events := []upload.Event{uploaded(server, "old", "FF"), uploaded(server, "new", "0100")}

		err := runner.Run(t.Context(), events[order[0]], events[order[1]])

		expectResults(t, server, err, map[string]string{"a": "new"})
	}
}

func TestTheNewestUploadWinsARace(t *testing.T) {
	server, runner := uploadtest.New(t)
	var events []upload.Event
	for i := range 6 {
		events = append(events, uploaded(server, fmt.Sprint(i), fmt.Sprint(i)))
	}
	var racers sync.WaitGroup
	for _, event := range events {
		racers.Go(func() {
			if err := runner.Run(t.Context(), event); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()

	expectResults(t, server, nil, map[string]string{"a": "5"})
}

func TestARepeatKeepsTheFirstResult(t *testing.T) {
	server, runner := uploadtest.New(t)
	runs := 0
	runner.Process = func(ctx context.Context, _ object.Object, out object.Output) error {
		runs++
		return out.Put(ctx, "run", strings.NewReader(fmt.Sprint(runs)), "text/plain")
	}
	event := uploaded(server, "", "01")

	expectResults(t, server, runner.Run(t.Context(), event, event), map[string]string{"run": "1"})
}

func TestSkipsFolderMarkers(t *testing.T) {
	server, runner := uploadtest.New(t)
	expectResults(t, server, runner.Run(t.Context(), upload.Event{Bucket: fakes3.Input, Key: "folder/"}), nil)
}

func TestLeavesAnOverwrittenObjectToItsOwnEvent(t *testing.T) {
	server, runner := uploadtest.New(t)
	server.Upload("a", "new")
	server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("If-Match") != `"old"` {
			return false
		}
		w.WriteHeader(http.StatusPreconditionFailed)
		return true
	}
	expectResults(t, server, runner.Run(t.Context(), upload.Event{Bucket: fakes3.Input, Key: "a", ETag: "old"}), nil)
}

func TestAnUnreadableObjectFailsAlone(t *testing.T) {
	server, runner := uploadtest.New(t)

	err := runner.Run(t.Context(), upload.Event{Bucket: fakes3.Input, Key: "missing"}, uploaded(server, "x", "01"))

	if err == nil || !strings.Contains(err.Error(), "s3://input/missing") {
		t.Errorf("got %v", err)
	}
	expectResults(t, server, nil, map[string]string{"a": "x"})
}

func TestALostResultFailsTheObjectEvenIfIgnored(t *testing.T) {
	for name, outputBucket := range map[string]string{"the write fails": "missing", "the key is put twice": fakes3.Output} {
		server, runner := uploadtest.New(t)
		runner.OutputBucket = outputBucket
		runner.Process = func(ctx context.Context, _ object.Object, out object.Output) error {
			_ = out.Put(ctx, "b", strings.NewReader("1"), "text/plain")
			_ = out.Put(ctx, "b", strings.NewReader("2"), "text/plain")
			return nil
		}
		if err := runner.Run(t.Context(), uploaded(server, "", "01")); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
