package backfill_test

import (
	"strings"
	"testing"
	"time"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/backfill"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

func auditText(t *testing.T, a *teststack.Account, options backfill.Options) string {
	t.Helper()
	report, err := open(t, a).Audit(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	report.Print(layout.Page{Out: &out})
	return out.String()
}

func TestAnEventThatFailedWithNoRecordCountsAsFailed(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Put("in/queued", time.Minute)
		a.Enqueue("Failures", time.Now(), event.Notification(a.Put("in/throttled", time.Minute).Upload))
		teststack.Expect(t, auditText(t, a, backfill.Options{}), "main 0 0 1 1 0 2", "main failed on in/throttled")
		if visible, _ := a.Held("Failures"); visible != 1 {
			t.Error("the message is hidden or gone")
		}

		a.Deny("ReceiveMessage")
		teststack.Expect(t, auditText(t, a, backfill.Options{}), "main 0 0 0 2 0 2",
			"main: some that count as never seen may have failed", "ReceiveMessage")
	})
}

func TestOutdatedNamesTheStepsThatItCannotJudge(t *testing.T) {
	for template, want := range map[string]string{
		"Uploads": "videos: --outdated cannot judge the step convert,",
		"Glue":    "stepped: --outdated cannot judge the step glue,",
	} {
		teststack.Run(t, template, func(t *testing.T, a *teststack.Account) {
			got := auditText(t, a, backfill.Options{Outdated: true})
			teststack.Expect(t, got, want, "--force")
			if strings.Count(got+auditText(t, a, backfill.Options{}), "cannot judge") != 1 {
				t.Errorf("the note is also given where it does not apply:\n%s", got)
			}
		})
	}
}

func TestObjectsAreOutdatedOnceTheirResultsHaveAnotherPlace(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		for key, output := range map[string]string{"in/moved": "s3://Former/", "in/stays": "s3://Output/"} {
			done := ledger.Summary{Upload: a.Put(key, time.Hour).Upload, State: ledger.Done, Outputs: []string{output}}
			a.Record(t, "main", done, ledger.Details{})
		}
		teststack.Expect(t, auditText(t, a, backfill.Options{Outdated: true}), "main 2 0 0 0 0 1", "an earlier place")
	})
}

func TestAMirrorsAuditFindsTheDeletionsThatItMissed(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		for _, key := range []string{"in/a", "in/deleted", "in/deleted-too", "in/mirrored", "in/old", "in/z"} {
			done := ledger.Summary{Upload: a.Put(key, time.Hour).Upload, State: ledger.Done}
			if key == "in/mirrored" {
				done.State, done.Expires = ledger.Gone, time.Now().Add(time.Hour)
			}
			a.Record(t, "main", done, ledger.Details{})
		}
		for _, key := range []string{"in/deleted", "in/deleted-too", "in/mirrored", "in/z"} {
			delete(a.Objects, key)
		}
		a.Put("in/old", 48*time.Hour)
		teststack.Expect(t, auditText(t, a, backfill.Options{}), "There is nothing to send")

		a.Stack.Pipelines[0].Mirror = true
		teststack.Expect(t, auditText(t, a, backfill.Options{Since: time.Now().Add(-2 * time.Hour)}),
			"main 1 0 0 0 0 3", "missed or not finished 3 deletions")
		teststack.Expect(t, auditText(t, a, backfill.Options{Keys: []string{"in/deleted"}}), "not finished 1 deletion,")
	})
}
