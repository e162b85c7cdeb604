package handler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/functions/object"
)

// queueUploads puts that many uploads in the queue, with the keys 0, 1 and so on.
func (w *world) queueUploads(count int) {
	for i := range count {
		w.deliverToQueue(w.upload(fmt.Sprint(i), "x"))
	}
}

// sharingALink is code that needs the whole of the function's network for some time.
func sharingALink(need time.Duration) object.Processor {
	var users atomic.Int64
	return func(ctx context.Context, obj object.Object, out object.Output) error {
		const tick = 100 * time.Millisecond
		users.Add(1)
		defer users.Add(-1)
		for had := time.Duration(0); had < need; had += tick / time.Duration(users.Load()) {
			if err := sleep(ctx, tick); err != nil {
				return err
			}
		}
		return copyContent(ctx, obj, out)
	}
}

func TestObjectsThatTimeOutOnlyTogetherAreAllProcessed(t *testing.T) {
	for _, c := range []struct {
		objects, tries int
		need           time.Duration
	}{{10, 5, 4600 * time.Millisecond}, {10, 1, 4600 * time.Millisecond}, {40, 5, 25 * time.Second}} {
		inWorld(t, sharingALink(c.need), func(w *world) {
			w.function.tries = c.tries
			w.queueUploads(c.objects)
			w.poll(c.objects)

			w.expect(fmt.Sprint("results of ", c), len(w.results()), c.objects)
			w.expect("failure queue", w.failedKeys(), "[]")
		})
	}
}

func TestABatchThatOutlastsTheTimeoutIsAllProcessed(t *testing.T) {
	slow := func(ctx context.Context, obj object.Object, out object.Output) error {
		return errors.Join(sleep(ctx, 800*time.Millisecond), copyContent(ctx, obj, out))
	}
	inWorld(t, slow, func(w *world) {
		w.timeout = 3 * time.Second
		w.queueUploads(300)
		w.poll(300)

		w.expect("results", len(w.results()), 300)
		w.expect("failure queue", w.failedKeys(), "[]")
	})
}

func TestOnlyTheObjectsThatCrashTheFunctionFailAndTheyAreNamed(t *testing.T) {
	for _, c := range []struct {
		culprits string
		tries    int
	}{{"3", 5}, {"0", 1}, {"9", 2}, {"0 4 9", 5}} {
		var crashes atomic.Int64
		crashing := func(ctx context.Context, obj object.Object, out object.Output) error {
			if strings.Contains(c.culprits, obj.Key) {
				time.Sleep(100 * time.Millisecond)
				crashes.Add(1)
				sandboxOf(ctx).crash()
			}
			return errors.Join(sleep(ctx, time.Second), copyContent(ctx, obj, out))
		}
		inWorld(t, crashing, func(w *world) {
			w.function.tries = c.tries
			w.queueUploads(10)
			w.poll(10)

			culprits := strings.Fields(c.culprits)
			w.expect(fmt.Sprint("failure queue of ", c), w.failedKeys(), culprits)
			w.expect("results", len(w.results()), 10-len(culprits))
			w.expect("the crashes end", int(crashes.Load()) <= len(culprits)*(c.tries+1), true)
			for _, key := range culprits {
				w.expect("error", w.record(key).ErrorAt(time.Now().Add(time.Minute)), ledger.Stopped)
			}
		})
	}
}

func TestAnObjectThatAlwaysFailsHasItsTriesAndNoMore(t *testing.T) {
	for name, misbehave := range map[string]func(context.Context) error{
		"an error": func(context.Context) error { return errors.New("bad row") },
		"a hang":   func(ctx context.Context) error { return sleep(ctx, time.Hour) },
	} {
		failing := func(ctx context.Context, _ object.Object, _ object.Output) error { return misbehave(ctx) }
		inWorld(t, failing, func(w *world) {
			w.queueUploads(3)
			w.poll(10)

			w.expect("failure queue after "+name, w.failedKeys(), "[0 1 2]")
			for _, key := range w.failedKeys() {
				w.expect("failures after "+name, strings.Count(w.outcomes(key), "failed"), 5)
			}
		})
	}
}

func TestAMessageEndsEvenIfTheLedgerIsDown(t *testing.T) {
	inWorld(t, copyContent, func(w *world) {
		w.before = func(box *sandbox, call string) {
			if strings.HasPrefix(call, "PutItem") {
				box.crash()
			}
		}
		w.queueUploads(2)
		w.poll(10)

		w.expect("failure queue", w.failedKeys(), "[0 1]")
	})
}

func TestABatchTakesEveryEnvelopeAndHandsBackOnlyWhatFailed(t *testing.T) {
	inWorld(t, copyContent, func(w *world) {
		wrapped := fmt.Appendf(nil, `{"Type":"Notification","Message":%q}`, event.Notification(w.upload("sns", "")))
		probe := []byte(`{"Event":"s3:TestEvent"}`)
		batch := event.Batch(probe, event.Bridge(w.upload("bridge", "")), []byte("not json"), wrapped)

		response, err := w.invoke(w.function, "id", batch)
		w.check(err)

		w.expect("handed back", response.(events.SQSEventResponse).BatchItemFailures, "[{2}]")
		w.expect("results", w.results(), "map[bridge: sns:]")
	})
}

func TestMessagesThatAreDoneAreDeletedBeforeOneThatMayCrashTheFunction(t *testing.T) {
	crashing := func(ctx context.Context, obj object.Object, _ object.Output) error {
		if obj.Key == "poison" {
			sandboxOf(ctx).crash()
		}
		return nil
	}
	inWorld(t, crashing, func(w *world) {
		poison := event.Notification(w.upload("poison", ""))
		_, _ = w.invoke(w.function, "first", event.Batch(poison))
		time.Sleep(time.Hour)

		var deletions atomic.Int64
		w.after = func(_ *sandbox, call string) { deletions.Add(int64(strings.Count(call, "DeleteMessage"))) }
		_, err := w.invoke(w.function, "second", event.Batch(poison, event.Notification(w.upload("healthy", ""))))

		w.expectError(err, "crashed")
		w.expect("deletions", deletions.Load(), 1)
	})
}

func TestAChildThatDiesFailsOnlyTheObjectThatKilledIt(t *testing.T) {
	var deaths atomic.Int64
	inWorld(t, func(_ context.Context, obj object.Object, _ object.Output) error {
		before := deaths.Load()
		time.Sleep(time.Second)
		if obj.Key == "3" {
			deaths.Add(1)
		}
		time.Sleep(time.Second)
		if deaths.Load() > before {
			return ErrCrashed
		}
		return nil
	}, func(w *world) {
		w.function.tries = 1
		w.queueUploads(10)
		w.poll(10)

		w.expect("failure queue", w.failedKeys(), "[3]")
		w.expect("a neighbour", w.outcomes("4"), "postponed processed")
	})
}
