package backfill_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/backfill"
)

func TestPastWorkIsChosenByItsBuildAndItsTime(t *testing.T) {
	useOwnCache(t)
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Choose(t, "main")
		ago := func(hours int) time.Time { return time.Now().Add(-time.Duration(hours) * time.Hour) }
		for hours, build := range map[int]string{9: "bad-build", 5: "bad-build", 1: "current"} {
			summary := ledger.Summary{Upload: a.Put(fmt.Sprint("in/", hours), day).Upload, State: ledger.Done}
			summary.Builds, summary.Processed = map[string]string{"": build}, ago(hours)
			var details ledger.Details
			if hours == 5 {
				// A record of format 2 has the time only in its try.
				summary.Processed = time.Time{}
				details = ledger.Details{Tries: []ledger.Try{{ID: "t", Ended: ago(5)}}, Steps: map[string]ledger.Step{"": {Try: "t"}}}
			}
			a.Record(t, "main", summary, details)
		}
		a.Put("in/never seen", day)

		for past, want := range map[backfill.PastWork][]string{
			{Build: "bad-bu"}:                 {"in/5 to Main", "in/9 to Main"},
			{Since: ago(6)}:                   {"in/1 to Main", "in/5 to Main"},
			{Since: ago(6), Until: ago(2)}:    {"in/5 to Main"},
			{Build: "current", Until: ago(2)}: nil,
		} {
			builds := send(t, a, backfill.Options{Past: past, Force: time.Now()}).Consumers[0].Builds
			a.ExpectSent(t, want...)
			if bad := builds[0]; len(builds) != 2 || bad.Objects != 2 || !bad.First.Equal(ago(9).Round(time.Hour)) ||
				!bad.Last.Equal(ago(5).Round(time.Hour)) || bad.Deployed || !builds[1].Deployed {
				t.Errorf("the builds are %+v", builds)
			}
		}
	})
}

func TestAStrictAuditFailsOnAFailedOrOverdueObject(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Choose(t, "orders")
		a.Variables["PIPELINE_RETRY_FOR"] = "1h"
		verdict := func() string {
			report, err := open(t, a).Audit(t.Context(), backfill.Options{})
			return fmt.Sprint(errors.Join(err, report.Verdict()))
		}
		a.Put("orders/on its way.csv", time.Hour)
		record(t, a, "orders", a.Put("orders/done.csv", day).Upload, ledger.Done, "older")
		teststack.Expect(t, verdict(), "<nil>")

		a.Put("orders/lost.csv", 2*time.Hour)
		teststack.Expect(t, verdict(), "1 object is")
		record(t, a, "orders", a.Put("orders/failed.csv", time.Minute).Upload, ledger.Failed, "")
		teststack.Expect(t, verdict(), "2 objects are")
	})
}
