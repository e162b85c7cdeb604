package status_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/status"
)

func TestWaitDoesNotEndWhileWorkIsOutstanding(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*teststack.Account)
		settle  time.Duration
	}{
		"delayed messages":          {func(a *teststack.Account) { a.SetDepth("OrdersQueue", deployed.Depth{Delayed: 10}) }, time.Minute},
		"the shortest --settle":     {func(a *teststack.Account) { a.SetDepth("OrdersQueue", deployed.Depth{Waiting: 1}) }, 0},
		"throttles with no backlog": {func(a *teststack.Account) { a.Metrics["Main Throttles"] = 4 }, time.Minute},
		"a failure that Lambda will retry": {func(a *teststack.Account) {
			a.Log("Main", ago(time.Second), teststack.Failed("in/a", "broken"))
		}, time.Minute},
		"a crash that Lambda will retry": {func(a *teststack.Account) {
			a.Log("Main", ago(time.Second), `{"type":"platform.report","record":{"status":"timeout"}}`)
		}, time.Minute},
		"an event that was put off": {func(a *teststack.Account) {
			a.Log("Main", ago(time.Second), event.OutcomeLine{Key: "in/a", Outcome: event.Postponed})
		}, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
				c.prepare(a)
				_, err := status.NewReader(a.Stack, ago(time.Hour)).Wait(t.Context(), c.settle, 2*time.Minute)
				teststack.Expect(t, fmt.Sprint(err), "raise --timeout")
			})
		})
	}
}

func TestWaitExpectsNoRetryOfWhatHasEnded(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Log("Main", ago(time.Minute), teststack.Failed("in/recovered", "broken"))
		a.Log("Main", ago(time.Second), teststack.Processed("in/recovered"))
		a.Log("Main", ago(10*time.Minute), teststack.Failed("in/old", "broken"))
		for _, age := range []time.Duration{3 * time.Minute, 2 * time.Minute, time.Second} {
			a.Log("Main", ago(age), teststack.Failed("in/out-of-tries", "broken"))
		}
		if _, err := status.NewReader(a.Stack, ago(time.Hour)).Wait(t.Context(), time.Second, time.Minute); err != nil {
			t.Error(err)
		}
	})
}

func TestDelayedMessagesCountAsQueued(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.SetDepth("OrdersQueue", deployed.Depth{Waiting: 1, Delayed: 10})
		teststack.Expect(t, screen(t, a, time.Hour), "orders tries 11 0")
	})
}

func TestWaitGivesNoStaleReportOnceItCannotRead(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		time.AfterFunc(30*time.Second, func() { a.Deny("GetQueueAttributes") })
		report, err := status.NewReader(a.Stack, ago(time.Hour)).Wait(t.Context(), time.Minute, time.Hour)
		if report != nil || err == nil {
			t.Errorf("got %v and %v", report, err)
		}
	})
}
