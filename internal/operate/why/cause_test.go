package why_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
)

// text is what tell returns, without the JSON.
func text(t *testing.T, a *teststack.Account, key string) string {
	t.Helper()
	got, _, _ := strings.Cut(tell(t, a, "", key), "\n{")
	return got
}

func expectStart(t *testing.T, got, want string) {
	t.Helper()
	if !strings.HasPrefix(strings.Join(strings.Fields(got), " "), want) {
		t.Errorf("it does not start with %q:\n%s", want, got)
	}
}

func expectNone(t *testing.T, got string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(got, phrase) {
			t.Errorf("%q in:\n%s", phrase, got)
		}
	}
}

func expectVisible(t *testing.T, a *teststack.Account, queue string, want int) {
	t.Helper()
	if visible, hidden := a.Held(queue); visible != want || hidden != 0 {
		t.Errorf("%s has %d visible and %d hidden, want %d visible", queue, visible, hidden, want)
	}
}

func TestAnEventThatFailedWithNoRecordIsFound(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		upload := a.Put("in/a", time.Minute).Upload
		a.Enqueue("Failures", time.Now(), []byte("not an event"))
		a.Enqueue("Failures", time.Now(), event.Failure(upload, "", "Runtime.InvalidEntrypoint"))

		got := text(t, a, "in/a")
		expectStart(t, got, "main: failed Its event is in the failure queue Failures")
		teststack.Expect(t, got, "Runtime.InvalidEntrypoint", "s3lambda redrive --key in/a --pipeline main")
		expectNone(t, got, "on its way")
		expectVisible(t, a, "Failures", 2)
	})
}

func TestAFailedEventCountsOnlyForItsOwnUploadAndConsumer(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Enqueue("IndexFailures", time.Now().Add(-day), event.Notification(a.Put("photos/a", day).Upload))
		a.Enqueue("SmallFailures", time.Now(), event.Notification(a.Put("photos/a", time.Minute).Upload))
		teststack.Expect(t, text(t, a, "photos/a"), "photos/small: failed", "photos/index: never seen")
	})
}

func TestALongFailureQueueIsSearchedInPartAndLeftVisible(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		for i := range 2000 {
			a.Enqueue("Failures", time.Now(), event.Notification(event.Upload{Bucket: "Input", Key: fmt.Sprint(i)}))
		}
		a.Enqueue("Failures", time.Now(), event.Notification(a.Put("in/a", time.Hour).Upload))
		began := time.Now()
		teststack.Expect(t, text(t, a, "in/a"), "Only some of the events in Failures were read",
			"s3lambda redrive --dry-run --key in/a")
		if took := time.Since(began); took > 10*time.Second {
			t.Errorf("it took %s", took)
		}
		expectVisible(t, a, "Failures", 2001)
	})
}

func TestWithoutTheOptionalActionsItSaysWhatItCouldNotCheck(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Deny("GetQueueAttributes", "ReceiveMessage", "GetFunctionConcurrency",
			"GetEventSourceMapping", "GetBucketNotificationConfiguration", "DescribeRule")
		a.Put("orders/a.csv", time.Minute)
		a.Put("videos/a", time.Minute)
		teststack.Expect(t, text(t, a, "orders/a.csv"), "orders: never seen", "OrdersFailures could not be read",
			"GetQueueAttributes", "GetEventSourceMapping", "GetFunctionConcurrency")
		teststack.Expect(t, text(t, a, "videos/a"), "GetBucketNotificationConfiguration", "DescribeRule")
	})
}

func TestMessagesAreNotHiddenByOneWhoCannotShowThemAgain(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Deny("ChangeMessageVisibility")
		a.Enqueue("Failures", time.Now(), event.Notification(a.Put("in/a", time.Hour).Upload))
		expectStart(t, text(t, a, "in/a"), "main: failed")
		time.Sleep(15 * time.Second)
		expectVisible(t, a, "Failures", 1)
	})
}

func TestTheAnswerComesBeforeThePipelinesThatDoNotTakeTheKey(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Record(t, "videos", ledger.Summary{Upload: a.Put("videos/a", day).Upload, State: ledger.Done}, ledger.Details{})
		got := text(t, a, "videos/a")
		expectStart(t, got, "videos: done")
		if !strings.HasSuffix(got, "\nNot taken by main, orders or photos.") {
			t.Errorf("it ends otherwise:\n%s", got)
		}
		expectStart(t, text(t, a, "elsewhere"), "No pipeline takes it. main does not take it: the key does not start")
	})
}

const panicStack = `goroutine 7 [running]:
runtime/debug.Stack()
	runtime/debug/stack.go:26 +0x64
uploads/kit/handler.guard.func1.1()
	uploads/kit/handler/guard.go:38 +0x8c
panic({0x6c1a20?, 0xc3e7d0?})
	runtime/panic.go:860 +0x12c
strings.Repeat({0x7a, 0x1}, 0xffffffffffffffff)
	strings/strings.go:624 +0x4b0
example.com/lib.Pad(...)
	example.com/lib@v1.0.0/pad.go:9
uploads/functions/object.Write({0x8, 0x4})
	uploads/functions/object/output.go:70 +0x30
uploads/functions/process.(*table).parse(0x0, {0x1, 0x2})
	uploads/functions/process/process.go:42 +0x1c
uploads/functions/process.Process(...)
	uploads/functions/process/process.go:17
created by uploads/kit/handler.guard in goroutine 1
	uploads/kit/handler/guard.go:34 +0x98
`

func TestAPanicShowsItsCauseAndTheUsersFrame(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		upload := a.Put("in/a", time.Hour).Upload
		const cause = "panic: negative Repeat count"
		a.Record(t, "main", ledger.Summary{Upload: upload, State: ledger.Failed},
			ledger.Details{TryCount: 1, Tries: []ledger.Try{try(upload, "", event.Failed, cause)}})
		a.Log("Main", upload.Time, map[string]string{"level": "ERROR", "message": "panic", "key": "in/a", "stack": panicStack})

		got := text(t, a, "in/a")
		expectStart(t, got, "main: failed "+cause+
			" at uploads/functions/process.(*table).parse (uploads/functions/process/process.go:42)")
		teststack.Expect(t, got, "s3lambda logs --since")
		expectNone(t, got, "goroutine", "guard.go")
	})
}

func TestAnUploadThatNothingWillDeliverHasItsCauseFirst(t *testing.T) {
	for name, c := range map[string]struct {
		key           string
		prepare       func(*teststack.Account)
		start, remedy string
	}{
		"older than the stack": {"in/a", func(a *teststack.Account) { a.Stack.Created = time.Now().Add(-time.Second) },
			"main: never seen It was uploaded before the stack was created", "s3lambda backfill --key in/a"},
		"a disabled mapping": {"orders/a.csv", func(a *teststack.Account) { a.Disabled["OrdersMapping"] = true },
			"orders: never seen The pipeline is paused",
			"s3lambda resume --pipeline orders"},
		"a disabled rule": {"videos/a", func(a *teststack.Account) { a.Disabled["VideosRule"] = true },
			"videos: never seen The rule VideosRule is disabled", "aws events enable-rule --name VideosRule"},
		"no concurrency": {"in/a", func(a *teststack.Account) { a.Disabled["Main"] = true },
			"main: never seen The function Main has a reserved concurrency of 0",
			"aws lambda delete-function-concurrency --function-name Main"},
		"no notification": {"in/a", func(a *teststack.Account) { a.Disabled["Notifications"] = true },
			"main: never seen The bucket has no notification that leads to Main", "s3lambda check --stack Uploads --live"},
		"no events to EventBridge": {"videos/a", func(a *teststack.Account) { a.Disabled["Notifications"] = true },
			"videos: never seen The bucket does not send its events to EventBridge", "s3lambda backfill --key videos/a"},
	} {
		t.Run(name, func(t *testing.T) {
			teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
				a.Put(c.key, time.Minute)
				teststack.Expect(t, text(t, a, c.key), "may be on its way")

				c.prepare(a)
				got := text(t, a, c.key)
				expectStart(t, got, c.start)
				teststack.Expect(t, got, c.remedy)
				expectNone(t, got, "on its way", "still queued")
			})
		})
	}
}
