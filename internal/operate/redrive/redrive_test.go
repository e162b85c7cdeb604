package redrive_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/redrive"
)

func upload(key string) event.Upload {
	return event.Upload{Bucket: "Input", Key: key, Version: "v1", Sequencer: "0A"}
}

func anHourAgo() time.Time { return time.Now().Add(-time.Hour) }

func fail(a *teststack.Account, queue string, keys ...string) {
	for _, key := range keys {
		a.Enqueue(queue, anHourAgo(), event.Notification(upload(key)))
	}
}

func run(t *testing.T, a *teststack.Account, options redrive.Options, wantSummary string) *redrive.Report {
	t.Helper()
	report, err := redrive.Run(t.Context(), a.Stack, options)
	if err != nil {
		t.Fatal(err)
	}
	if report.Summary() != wantSummary {
		t.Errorf("got %q, want %q; the messages are %v", report.Summary(), wantSummary, report.Messages)
	}
	return report
}

func expectHeld(t *testing.T, a *teststack.Account, queue string, want int) {
	t.Helper()
	if visible, hidden := a.Held(queue); visible != want || hidden != 0 {
		t.Errorf("%s has %d visible and %d hidden, want %d visible", queue, visible, hidden, want)
	}
}

var replay = redrive.Options{Action: redrive.Replay}

func TestWhatAnyPatternLeftGoesBackThroughTodays(t *testing.T) {
	envelopes := map[string]func(event.Upload) string{
		"sqs": func(u event.Upload) string { return string(event.Notification(u)) },
		"sns": func(u event.Upload) string {
			return fmt.Sprintf(`{"Type":"Notification","Message":%q}`, event.Notification(u))
		},
		"direct":      func(u event.Upload) string { return string(event.Failure(u, "RetriesExhausted", "broken")) },
		"undelivered": func(u event.Upload) string { return string(event.Bridge(u)) },
		"workflow": func(u event.Upload) string {
			return fmt.Sprintf(`{"event":%s,"execution":"arn","error":{"Error":"E","Cause":"broken"}}`, event.Bridge(u))
		},
		"stopped workflow": func(u event.Upload) string {
			const ending = `{"detail-type":"Step Functions Execution Status Change","detail":{"input":%q}}`
			return fmt.Sprintf(ending, event.Bridge(u))
		},
	}
	for _, c := range []struct{ template, queue, key, to string }{
		{"Uploads", "Failures", "受信/a b+c", "Main"},
		{"Uploads", "OrdersFailures", "orders/a.csv", "OrdersQueue"},
		{"Uploads", "SmallFailures", "photos/a", "SmallQueue"},
		{"Uploads", "PhotosFailures", "photos/a", "PhotosTopic"},
		{"Uploads", "VideosFailures", "videos/a b+c", "Machine"},
		{"Uploads", "VideosUndelivered", "videos/a", "Machine"},
		// The filter of main has changed, and another pipeline takes this key now.
		{"Uploads", "Failures", "photos/a", "PhotosTopic"},
	} {
		teststack.Run(t, c.template, func(t *testing.T, a *teststack.Account) {
			for _, wrap := range envelopes {
				a.Enqueue(c.queue, anHourAgo(), []byte(wrap(upload(c.key))))
			}
			run(t, a, replay, "6 replayed.")
			expectHeld(t, a, c.queue, 0)
			for _, sent := range a.TakeSent() {
				isBridge := strings.Contains(sent.Body, "detail-type")
				if sent.To != c.to || sent.Uploads[0] != upload(c.key) || isBridge != strings.Contains(c.to, "Machine") {
					t.Errorf("from %s, sent to %s: %s", c.queue, sent.To, sent.Body)
				}
			}
		})
	}
}

func TestAScheduledGlueJobsTickGoesBackToItsStateMachine(t *testing.T) {
	teststack.Run(t, "Glue", func(t *testing.T, a *teststack.Account) {
		a.Choose(t, "scheduled")
		a.Enqueue("StartUndelivered", anHourAgo(), []byte(`{"detail-type": "Scheduled Event"}`))
		run(t, a, replay, "1 replayed.")
		if sent := a.TakeSent(); len(sent) != 1 || sent[0].To != "StartMachine" || !sent[0].Schedule {
			t.Errorf("sent %+v", sent)
		}
	})
}

func TestWhatCannotBeReplayedStays(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		fail(a, "Failures", "in/fine", "in/refused", "elsewhere/a")
		fail(a, "TheirFailures", "in/theirs")
		a.Enqueue("Failures", anHourAgo(), []byte("a stranger's note"))
		tagging := strings.Replace(string(event.Notification(upload("in/a"))), "ObjectCreated", "ObjectTagging", 1)
		a.Enqueue("Failures", anHourAgo(), []byte(tagging))
		a.OnSend = func(sent teststack.Sent) error {
			if sent.Uploads[0].Key == "in/refused" {
				return errors.New("AccessDenied")
			}
			return nil
		}

		report := run(t, a, replay, "1 replayed, 1 skipped, 2 refused, 1 not recognised.")
		teststack.Expect(t, fmt.Sprint(report.Messages),
			"AccessDenied", "no pipeline takes s3://Input/elsewhere/a", "a stranger's note")
		a.ExpectSent(t, "in/fine to Main")
		expectHeld(t, a, "Failures", 3)
		expectHeld(t, a, "TheirFailures", 1)
	})
}

func TestPollingIsTrustedOverSQSsCounts(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		fail(a, "Failures", "in/a", "in/b")
		run(t, a, replay, "2 replayed.")
		a.SetDepth("Failures", deployed.Depth{Waiting: 2})
		run(t, a, replay, "No event was found.")
	})
}

func TestAnEventThatFailsAgainIsReplayedOnce(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		for i := range 200 {
			fail(a, "Failures", fmt.Sprint("in/", i))
		}
		a.OnSend = func(sent teststack.Sent) error {
			a.Enqueue("Failures", time.Now(), []byte(sent.Body))
			return nil
		}
		run(t, a, replay, "200 replayed, 200 left for the next run.\n"+
			"Those that are left failed after this run began, perhaps for a second time.")
		expectHeld(t, a, "Failures", 200)
	})
}

func TestAfterAnInterruptAndAKillNothingIsLostOrRepeated(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		for i := range 100 {
			fail(a, "Failures", fmt.Sprint("in/", i))
		}
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		var count atomic.Int32
		a.OnSend = func(teststack.Sent) error {
			if count.Add(1) == 25 {
				interrupt()
			}
			return ctx.Err()
		}
		if _, err := redrive.Run(ctx, a.Stack, replay); !errors.Is(err, context.Canceled) {
			t.Fatalf("it was not interrupted: %v", err)
		}

		// A run that is killed leaves its batch hidden.
		input := &sqs.ReceiveMessageInput{QueueUrl: new("Failures"), MaxNumberOfMessages: 10, VisibilityTimeout: 15}
		if _, err := a.Stack.SQS.ReceiveMessage(t.Context(), input); err != nil {
			t.Fatal(err)
		}
		a.SetDepth("Failures", deployed.Depth{Waiting: 66, InFlight: 10})
		a.OnSend = nil
		if _, err := redrive.Run(t.Context(), a.Stack, replay); err != nil {
			t.Fatal(err)
		}
		routes := teststack.Routes(a.TakeSent())
		if len(routes) != 100 || len(slices.Compact(routes)) != 100 {
			t.Errorf("sent %d events for 100", len(routes))
		}
		expectHeld(t, a, "Failures", 0)
	})
}

func TestKeyPrefixAndDiscardTouchOnlyWhatIsChosen(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		fail(a, "Failures", "in/a", "in/ab", "in/x/1", "in/x/2", "in/z")
		a.Enqueue("Failures", anHourAgo(), event.Notification(upload("in/z"), upload("in/wanted")))
		a.Enqueue("Failures", anHourAgo(), []byte("a stranger's note"))

		run(t, a, redrive.Options{Action: redrive.Replay, Keys: []string{"in/a"}}, "1 replayed.")
		run(t, a, redrive.Options{Action: redrive.Replay, Prefixes: []string{"in/x/"}}, "2 replayed.")
		run(t, a, redrive.Options{Action: redrive.Discard, Keys: []string{"in/z"}}, "1 discarded.")
		a.ExpectSent(t, "in/a to Main", "in/x/1 to Main", "in/x/2 to Main")

		confirmed := map[string]bool{}
		for _, message := range run(t, a, redrive.Options{}, "2 listed, 1 not recognised.").Messages {
			confirmed[message.ID] = true
		}
		fail(a, "Failures", "in/not-confirmed")
		run(t, a, redrive.Options{Action: redrive.Discard, IDs: confirmed}, "3 discarded.")
		a.ExpectSent(t)
		expectHeld(t, a, "Failures", 1)
	})
}

func TestADryRunGivesEachEventAndItsLastError(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.LogPageSize = 1
		fail(a, "SmallFailures", "photos/a", "photos/silent")
		a.Log("Small", anHourAgo(), teststack.Failed("photos/a", "an earlier error"))
		for range 20 {
			a.Log("Small", anHourAgo().Add(time.Second), teststack.Processed("photos/fine"))
		}
		a.Log("Small", anHourAgo().Add(time.Minute), teststack.Failed("photos/a", "too large"))
		a.Log("Index", time.Now(), teststack.Failed("photos/a", "another consumer's error"))

		report := run(t, a, redrive.Options{}, "2 listed.")
		first := report.Messages[0]
		decoded, err := event.Decode(first.Event)
		if err != nil || decoded.Uploads[0] != upload("photos/a") || first.Pipeline+first.Consumer != "photossmall" {
			t.Errorf("got %#v: %v", first, err)
		}
		teststack.Expect(t, fmt.Sprint(report.Messages), "photos/a too large", "photos/silent no error is logged")
		a.ExpectSent(t)
		expectHeld(t, a, "SmallFailures", 2)
	})
}

func TestAnErrorChoosesEventsEvenIfOnlyTheLogHasIt(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Enqueue("OrdersFailures", anHourAgo(), event.Failure(upload("orders/1.csv"), "", "port 5432 refused"))
		a.Enqueue("OrdersFailures", anHourAgo(), event.Failure(upload("orders/2.csv"), "", "line 7 is bad"))
		fail(a, "OrdersFailures", "orders/3.csv")
		a.Log("Orders", time.Now(), teststack.Failed("orders/3.csv", "port 6543 refused"))

		listing := run(t, a, redrive.Options{}, "3 listed.")
		teststack.Expect(t, fmt.Sprint(listing.Causes), "[{2 port * refused orders/1.csv} {1 line * is bad orders/2.csv}]")
		run(t, a, redrive.Options{Action: redrive.Discard, Error: "no such text"}, "No event was found.")
		run(t, a, redrive.Options{Action: redrive.Replay, Error: "port * refused"}, "2 replayed.")
		a.ExpectSent(t, "orders/1.csv to OrdersQueue", "orders/3.csv to OrdersQueue")
		run(t, a, redrive.Options{Action: redrive.Discard, Error: "line 7"}, "1 discarded.")
	})
}
