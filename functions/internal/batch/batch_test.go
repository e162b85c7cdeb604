package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"github.com/s3lambda/s3lambda/functions/internal/fakes3"
	"github.com/s3lambda/s3lambda/functions/internal/upload/uploadtest"
	"github.com/s3lambda/s3lambda/functions/object"
)

// batchOf uploads each key, and uses it as its message's id.
func batchOf(server *fakes3.Server, keys ...string) (batch events.SQSEvent) {
	for _, key := range keys {
		server.Upload(key, "x")
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: key, Body: uploadtest.Notification(key)})
	}
	return batch
}

func failedIDs(ctx context.Context, t *testing.T, handler Handler, batch events.SQSEvent) (ids []string) {
	response, err := handler.Handle(ctx, batch)
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range response.BatchItemFailures {
		ids = append(ids, failure.ItemIdentifier)
	}
	return ids
}

func TestAFailureOrPanicFailsOnlyItsMessage(t *testing.T) {
	server, runner := uploadtest.New(t)
	runner.Process = func(ctx context.Context, obj object.Object, out object.Output) error {
		switch obj.Key {
		case "fails":
			return errors.New("bad row")
		case "panics":
			panic("boom")
		}
		return uploadtest.Copy(ctx, obj, out)
	}
	batch := batchOf(server, "first", "fails", "panics", "last")
	batch.Records = append(batch.Records,
		events.SQSMessage{MessageId: "unknown", Body: "{}"},
		events.SQSMessage{MessageId: "probe", Body: `{"Event":"s3:TestEvent"}`})

	failed := failedIDs(t.Context(), t, Handler{runner}, batch)

	if !slices.Equal(failed, []string{"fails", "panics", "unknown"}) || len(server.Results()) != 2 {
		t.Errorf("failed %v, wrote %v", failed, server.Results())
	}
}

func TestRunsABoundedNumberAndHandsBackTheUnfinished(t *testing.T) {
	server, runner := uploadtest.New(t)
	ctx, timeUp := context.WithCancel(t.Context())
	defer timeUp()
	var stuck atomic.Int32
	runner.Process = func(_ context.Context, obj object.Object, _ object.Output) error {
		if obj.Key == "quick" {
			return nil
		}
		if stuck.Add(1) == concurrency {
			timeUp()
		}
		<-t.Context().Done()
		return nil
	}
	var slow []string
	for i := range 3 * concurrency {
		slow = append(slow, fmt.Sprint("slow", i))
	}

	failed := failedIDs(ctx, t, Handler{runner}, batchOf(server, append([]string{"quick"}, slow...)...))

	if !slices.Equal(failed, slow) || stuck.Load() != concurrency {
		t.Errorf("%d ran at once; handed back %v", stuck.Load(), failed)
	}
}

func TestRefusesAnEventThatIsNoBatch(t *testing.T) {
	for _, event := range []events.SQSEvent{{}, {Records: []events.SQSMessage{{}}}} {
		if _, err := (Handler{}).Handle(t.Context(), event); err == nil {
			t.Errorf("accepted %v", event)
		}
	}
}
