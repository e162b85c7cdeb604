package why_test

import (
	"strings"
	"testing"
	"time"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
)

func recordDone(t *testing.T, a *teststack.Account, summary ledger.Summary, bucket string, keys ...string) {
	details := ledger.Details{Steps: map[string]ledger.Step{"": {Try: "try"}}}
	for _, key := range keys {
		details.Results = append(details.Results, ledger.Result{Bucket: bucket, Key: key, Try: "try"})
	}
	summary.State = ledger.Done
	a.Record(t, "main", summary, details)
}

func TestResultsAreNamedWhereTheyReallyAre(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		upload := a.Put("in/a", day).Upload
		recordDone(t, a, ledger.Summary{Upload: upload, Outputs: []string{"s3://Former/"}}, "Former", "kept", "expired", "common")
		a.Results["s3://Former/kept"] = upload
		a.Results["s3://Former/common"] = a.Put("in/b", day).Upload

		teststack.Expect(t, tell(t, a, "", "in/a"), "done, before the results were given another place",
			"Wrote s3://Former/kept", "s3://Former/expired now holds nothing",
			"s3://Former/common now holds the result of another object", `"results":["s3://Former/kept"]`, "backfill --outdated")
	})
}

func TestAResultOfADeletedVersionIsNotTakenForThePresentOnes(t *testing.T) {
	for _, denied := range []string{"nothing", "HeadObject"} {
		teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
			present := a.Put("in/a", day)
			present.Version = "A"
			deleted := event.Upload{Bucket: "Input", Key: "in/a", Version: "B", ETag: "other", Time: present.Time.Add(time.Hour)}
			recordDone(t, a, ledger.Summary{Upload: present.Upload}, "Output", "a.json")
			recordDone(t, a, ledger.Summary{Upload: deleted}, "Output", "a.json")
			a.Results["s3://Output/a.json"] = deleted
			a.Deny(denied)

			got := tell(t, a, "", "in/a")
			_, own, _ := strings.Cut(got, "This upload")
			teststack.Expect(t, own, "s3://Output/a.json now holds the result of the upload of", "(version B)")
			if strings.Contains(own, "Wrote") || strings.Contains(got, "could not be read") != (denied != "nothing") {
				t.Error(got)
			}
		})
	}
}

func TestTheStateIsThatOfThePresentVersionAmongThoseWithTheSameBytes(t *testing.T) {
	for state, denied := range map[ledger.State]string{ledger.Failed: "nothing", ledger.Superseded: "HeadObject"} {
		teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
			present := a.Put("in/a", day)
			present.Version = "older"
			deleted := present.Upload
			deleted.Version, deleted.Time = "newer", present.Time.Add(time.Second)
			recordDone(t, a, ledger.Summary{Upload: present.Upload}, "")
			a.Record(t, "main", ledger.Summary{Upload: deleted, State: state}, ledger.Details{})
			a.Deny(denied)

			teststack.Expect(t, tell(t, a, "", "in/a"), "main: done")
		})
	}
}

func TestADeletionThatAMirrorMissedIsNamed(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Stack.Pipelines[0].Mirror = true
		recordDone(t, a, ledger.Summary{Upload: a.Put("in/a", day).Upload}, "Output", "a.json")
		delete(a.Objects, "in/a")

		teststack.Expect(t, tell(t, a, "", "in/a"), "the mirror has not had that event", "s3lambda backfill --key in/a")
	})
}
