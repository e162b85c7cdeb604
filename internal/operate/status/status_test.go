package status_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/status"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

func ago(d time.Duration) time.Time { return time.Now().Add(-d) }

func screen(t *testing.T, a *teststack.Account, since time.Duration) string {
	t.Helper()
	report, err := status.NewReader(a.Stack, ago(since)).Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	report.Print(layout.Page{Out: &out})
	return out.String()
}

func TestEachPipelineConsumerAndStepHasItsRow(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Log("Main", ago(time.Minute), teststack.Processed("in/a"))
		a.Log("Main", ago(time.Minute), event.OutcomeLine{Key: "missing", Outcome: event.Refused})
		a.Log("Main", ago(2*time.Hour), teststack.Failed("in/old", "before the window"))
		a.Log("Main", ago(time.Minute), `{"outcome": "failed", "error": 5, "note": "a line of the user's"}`)
		a.Log("Orders", ago(time.Minute), event.OutcomeLine{Key: "orders/a.csv", Outcome: event.Postponed})
		a.Log("Orders", ago(time.Minute),
			`{"type":"platform.report","record":{"status":"error","errorType":"Runtime.OutOfMemory"}}`)
		a.SetDepth("OrdersQueue", deployed.Depth{Waiting: 7, InFlight: 2})
		a.Log("Small", ago(time.Minute), teststack.Failed("photos/a", "too large"))
		a.SetDepth("SmallFailures", deployed.Depth{Waiting: 1})
		a.Log("Validate", ago(time.Minute), event.OutcomeLine{Key: "videos/a", Outcome: event.Processed, Step: "validate"})
		a.Log("Validate", ago(time.Minute),
			event.OutcomeLine{Key: "videos/a", Outcome: event.Failed, Step: "convert", Error: "no codec"})
		a.Executions = []types.ExecutionListItem{
			{Status: "RUNNING"},
			{Status: "FAILED", StartDate: new(ago(time.Hour)), StopDate: new(ago(time.Minute))},
			{Status: "SUCCEEDED", StartDate: new(ago(3 * time.Hour)), StopDate: new(ago(2 * time.Hour))},
		}

		got := screen(t, a, time.Hour)
		teststack.Expect(t, got,
			"main tries - - 1 0 0", "main also refused 1 read",
			"orders tries 7 2 0 0 1", "cap of 2 batches", "Runtime.OutOfMemory",
			"photos/small tries - - 0 1 0 photos/small objects 0 1 photos/index tries - - 0 0 0",
			"videos/validate tries - - 1 0 0 videos/validate objects 1 0 videos/convert tries - - 0 1 0",
			"videos/convert objects 0 1 videos/publish tries - - 0 0 0",
			"Machine runs - 1 0 1 0",
			"The failed objects of videos/convert, by cause: 1 no codec such as videos/a",
			"SmallFailures holds about 1 event")
		if strings.Contains(got, "NotificationsHelper") || strings.Contains(got, "TheirFailures") {
			t.Errorf("it shows what is no part of the work:\n%s", got)
		}

		a.Choose(t, "main")
		if got := screen(t, a, time.Hour); strings.Contains(got, "photos") || strings.Contains(got, "Their") {
			t.Errorf("it shows more than the chosen pipeline:\n%s", got)
		}
	})
}

func TestAnOutageThatOnlyPostponesIsShownAndPassedOverKeysAreNoSuccess(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Choose(t, "orders")
		for _, key := range []string{"orders/a", "orders/b"} {
			a.Log("Orders", ago(2*time.Minute), event.OutcomeLine{Key: key, Outcome: event.Postponed, Error: "the service is down"})
		}
		a.Log("Orders", ago(time.Minute), teststack.Processed("orders/b"))
		a.Log("Orders", ago(time.Minute), event.OutcomeLine{Key: "orders/c.tmp", Outcome: event.Skipped, Reason: event.OutsideFilter})

		teststack.Expect(t, screen(t, a, time.Hour), "orders tries 0 0 1 0 0 orders objects 1 0",
			"The postponed objects of orders, by cause: 1 the service is down such as orders/a")
	})
}

func TestAFunctionThatTheUserAddedHasRealCountsOrDashes(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Metrics["TheirFunction Invocations"] = 12
		a.Metrics["TheirFunction Errors"] = 3
		teststack.Expect(t, screen(t, a, 90*24*time.Hour), "TheirFunction invocations - - 9 3 -")
		a.Deny("GetMetricStatistics")
		teststack.Expect(t, screen(t, a, time.Hour), "TheirFunction invocations - - - - -", "AccessDenied")
	})
}

func TestAFailureIsFoundBehindManyPages(t *testing.T) {
	for name, failedAgo := range map[string]time.Duration{"newest": time.Second, "oldest": 50 * time.Minute} {
		teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
			a.Choose(t, "main")
			a.LogPageSize = 2
			for i := range 40 {
				a.Log("Main", ago(time.Duration(i+1)*time.Minute), teststack.Processed("in/fine"))
			}
			a.Log("Main", ago(failedAgo), teststack.Failed("in/bad", name))
			teststack.Expect(t, screen(t, a, time.Hour), "main tries - - 40 1 0", "in/bad: "+name)
		})
	}
}

func TestALogTooLongToReadGivesItsNewestLinesAndSaysSo(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Choose(t, "main")
		a.LogPageSize = 1
		for i := range 300 {
			a.Log("Main", ago(time.Duration(i)*time.Second), teststack.Failed("in/bad", fmt.Sprint("try ", -i)))
		}
		teststack.Expect(t, screen(t, a, time.Hour), "in/bad: try 0", "shorten --since")
	})
}

func TestWait(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*teststack.Account)
		want      string
		after     time.Duration
	}{
		"a quiet stack": {func(*teststack.Account) {}, "<nil>", time.Minute},
		"a backlog that SQS counts 40 seconds late": {func(a *teststack.Account) {
			time.Sleep(40 * time.Second)
			a.SetDepth("OrdersQueue", deployed.Depth{Waiting: 5})
			time.Sleep(time.Minute)
			a.SetDepth("OrdersQueue", deployed.Depth{})
		}, "<nil>", 160 * time.Second},
		"a backlog that stays": {func(a *teststack.Account) {
			a.SetDepth("OrdersQueue", deployed.Depth{Waiting: 5})
		}, "--timeout", 5 * time.Minute},
		"a failure that is logged late": {func(a *teststack.Account) {
			time.Sleep(45 * time.Second)
			a.Log("Orders", ago(40*time.Second), teststack.Failed("orders/new.csv", "broken"))
		}, "has just failed", 45 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
				a.Choose(t, "orders")
				a.Log("Orders", ago(time.Second), teststack.Failed("orders/old.csv", "from before the wait"))
				go c.meanwhile(a)
				began := time.Now()
				reader := status.NewReader(a.Stack, ago(time.Hour))
				_, err := reader.Wait(t.Context(), reader.SettleTime(), 5*time.Minute)
				took := time.Since(began)
				if !strings.Contains(fmt.Sprint(err), c.want) || took < c.after || took > c.after+15*time.Second {
					t.Errorf("got %v after %s, want %s after %s", err, took, c.want, c.after)
				}
			})
		})
	}
}

func TestWaitFailsIfAnUploadFailedJustBeforeIt(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.SetDepth("SmallFailures", deployed.Depth{Waiting: 1})
		_, err := status.NewReader(a.Stack, ago(time.Hour)).Wait(t.Context(), time.Minute, time.Hour)
		if !strings.Contains(fmt.Sprint(err), "a failure queue holds events") {
			t.Errorf("got %v", err)
		}
	})
}

func TestWaitOnABusyLogKeepsToTheQuotaAndCountsEachLineOnce(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.LogPageSize = 10
		for i := range 200 {
			a.Log("Main", ago(time.Duration(i)*10*time.Second), teststack.Processed("in/a"))
		}
		a.Executions = []types.ExecutionListItem{
			{Status: "FAILED", StartDate: new(ago(time.Minute)), StopDate: new(ago(0))},
		}
		began := time.Now()
		report, err := status.NewReader(a.Stack, ago(time.Hour)).Wait(t.Context(), time.Minute, time.Hour)
		if err != nil || *report.Work[0].Succeeded != 200 {
			t.Fatalf("counted %d of 200: %v", *report.Work[0].Succeeded, err)
		}
		searches := a.LogSearches()
		for i := 5; i < len(searches); i++ {
			if searches[i].At.Sub(searches[i-5].At) < time.Second {
				t.Fatalf("six searches within the second before %s", searches[i].At)
			}
			if searches[i].At.Sub(began) > 30*time.Second && searches[i].At.Sub(searches[i].From) > 3*time.Minute {
				t.Fatalf("a search at %s went back to %s", searches[i].At, searches[i].From)
			}
		}
	})
}

func TestTenThousandFailedObjectsAreGroupedInAFewCalls(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Choose(t, "orders")
		// A page holds 1 MB.
		a.LogPageSize = 3000
		for try := range 6 {
			for i := range 10_000 {
				key, cause := fmt.Sprintf("orders/%05d.csv", i), []string{"line %d is bad", "no row %d", "no row %d"}[i%3]
				a.Log("Orders", ago(time.Duration(10-try)*time.Minute), teststack.Failed(key, fmt.Sprintf(cause, i)))
			}
		}
		a.Log("Orders", ago(time.Minute), teststack.Processed("orders/00000.csv"))

		// This is synctest's clock, on which only the quota of searches takes time.
		began := time.Now()
		defer func() {
			if took := time.Since(began); took > 10*time.Second {
				t.Errorf("the quota held it up for %s", took)
			}
		}()
		teststack.Expect(t, screen(t, a, time.Hour), "orders objects 1 9999", "orders reads s3://Input",
			"6666 no row * such as orders/00001.csv 3333 line * is bad such as orders/00003.csv",
			"has more than the newest ones that were counted")
	})
}
