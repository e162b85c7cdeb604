package why_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/why"
)

const day = 24 * time.Hour

// tell returns the story as text, followed by its JSON.
func tell(t *testing.T, a *teststack.Account, bucket, key string) string {
	t.Helper()
	a.Stack.Flags = []string{"--stage", "prod"}
	story, err := why.Tell(t.Context(), a.Stack, bucket, key)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	story.Print(&out)
	if err := json.NewEncoder(&out).Encode(story); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func try(upload event.Upload, step, outcome, cause string) ledger.Try {
	ended := upload.Time.Add(time.Second)
	return ledger.Try{ID: step + outcome, Step: step, Started: upload.Time, Ended: ended, Outcome: outcome, Error: cause}
}

func TestADoneObjectHasItsFilterTriesResultsAndLines(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		const key = `orders/it's "new" *.csv`
		upload := a.Put(key, day).Upload
		summary := ledger.Summary{Upload: upload, State: ledger.Done, Builds: map[string]string{"": "older"}}
		a.Record(t, "orders", summary, ledger.Details{
			TryCount: 2,
			Tries:    []ledger.Try{try(upload, "", event.Failed, "no database"), try(upload, "", event.Processed, "")},
			Steps:    map[string]ledger.Step{"": {Try: event.Processed}},
			Results:  []ledger.Result{{Key: "half", Try: event.Failed}, {Key: "受信/whole", Try: event.Processed}},
		})
		a.Results["s3://Output/受信/whole"] = upload
		a.Log("Orders", upload.Time, map[string]string{"message": "read 3 rows", "key": key})
		a.Log("Orders", upload.Time, map[string]string{"message": "another's", "key": key + "x"})

		got := tell(t, a, "Input", key)
		teststack.Expect(t, got, "Not taken by main, photos or videos.",
			`orders: done It is taken, as the key starts with "orders/" and ends with ".csv"`, "done, by an older build",
			"failed after 1s no database Try 2", "Wrote s3://Output/受信/whole", "read 3 rows",
			`s3lambda backfill --outdated --key 'orders/it'"'"'s "new" *.csv' --pipeline orders --stage prod`)
		if strings.Contains(got, "another's") || strings.Contains(got, "half") {
			t.Errorf("it shows too much:\n%s", got)
		}
	})
}

func TestAFailureStaysOnRecordAfterItsMessageHasExpired(t *testing.T) {
	for age, next := range map[time.Duration]string{
		time.Hour: "deployed a fix: s3lambda redrive --key photos/a --pipeline photos",
		20 * day:  "has expired from the failure queue. Once you have deployed a fix: s3lambda backfill --key photos/a",
	} {
		teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
			upload := a.Put("photos/a", age).Upload
			a.Record(t, "photos/small", ledger.Summary{Upload: upload, State: ledger.Failed},
				ledger.Details{TryCount: 1, Tries: []ledger.Try{try(upload, "", event.Failed, "too large\x1b[2J")}})
			a.Record(t, "photos/index", ledger.Summary{Upload: upload, State: ledger.Running},
				ledger.Details{TryCount: 1, Tries: []ledger.Try{{Started: upload.Time}}})
			teststack.Expect(t, tell(t, a, "", "photos/a"),
				"photos/small: failed", `too large\x1b[2J`, "photos/index: failed", ledger.Stopped, next)
		})
	}
}

func TestEachStepOfAWorkflowIsShown(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		upload := a.Put("videos/a", time.Hour).Upload
		a.Record(t, "videos", ledger.Summary{Upload: upload, State: ledger.Failed}, ledger.Details{
			TryCount: 2,
			Tries: []ledger.Try{
				try(upload, "validate", event.Processed, ""),
				try(upload, "convert", event.Failed, "no codec"),
			},
			Steps: map[string]ledger.Step{"validate": {}},
		})
		teststack.Expect(t, tell(t, a, "", "videos/a"),
			"Step validate: done Step convert: failed Step publish: not run", "Try of step convert", "no codec")
	})
}

func TestAWorkflowWithAnOutdatedStepCanStartFromTheFirst(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		upload := a.Put("videos/a", time.Hour).Upload
		summary := ledger.Summary{Upload: upload, State: ledger.Failed, Builds: map[string]string{"validate": "older"}}
		a.Record(t, "videos", summary, ledger.Details{Tries: []ledger.Try{try(upload, "convert", event.Failed, "no codec")}})
		teststack.Expect(t, tell(t, a, "", "videos/a"), "s3lambda redrive --key", "s3lambda backfill --outdated --key")
	})
}

func TestAFolderMarkerNeedsNothingDone(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Put("in/folder/", day).Size = 0
		teststack.Expect(t, tell(t, a, "", "in/folder/"), "main does not take it: the key is a folder marker", `"next":[]`)
	})
}

func TestAnObjectThatWasNotProcessedHasItsReason(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Put("orders/A.CSV", day)
		a.Put("in/a b", day)
		a.Put("in/cold", day).StorageClass = "GLACIER"
		a.Record(t, "main", ledger.Summary{Upload: a.Put("in/replaced", day).Upload, State: ledger.Done}, ledger.Details{})
		a.Put("in/replaced", time.Second).ETag = "newer"

		teststack.Expect(t, tell(t, a, "", "orders/A.CSV"),
			`main does not take it: the key does not start with "in/" or "受信/"`,
			`does not end with ".csv" (letter case counts)`, "s3lambda update")
		teststack.Expect(t, tell(t, a, "other", "in/a b"), "main does not take it: it reads another bucket, Input")
		teststack.Expect(t, tell(t, a, "", "in/a b"), "main: never seen", "before the ledger", "backfill --key 'in/a b'")
		teststack.Expect(t, tell(t, a, "", "in/a"), "There is no s3://Input/in/a now")
		teststack.Expect(t, tell(t, a, "", "in/a+b"), "s3lambda why 'in/a b'")
		teststack.Expect(t, tell(t, a, "", "in/cold"), "aws s3api restore-object --bucket Input --key=in/cold")
		teststack.Expect(t, tell(t, a, "", "in/replaced"), "main: never seen", "Earlier upload", "status --wait")
	})
}

func TestAResultIsNotTakenForAnUploadThatWasMissed(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		got := tell(t, a, "Output", "orders/a.csv.json")

		teststack.Expect(t, got, "that is where its results go")
		if strings.Contains(got, "--prefix") {
			t.Errorf("it advises a change of filter:\n%s", got)
		}
	})
}

func TestTheKeyIsListedOnceForAllConsumersOfABucket(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Choose(t, "photos")
		a.Put("photos/a", time.Hour)
		listings := 0
		a.Stack.S3 = teststack.Answering(func(ctx context.Context, request any) (any, error) {
			if _, isListing := request.(*s3.ListObjectsV2Input); isListing {
				listings++
			}
			return a.Answer(ctx, request)
		}).S3
		story, err := why.Tell(t.Context(), a.Stack, "", "photos/a")
		if err != nil {
			t.Fatal(err)
		}
		if len(story.Pipelines) != 2 || listings != 1 {
			t.Errorf("got %d consumers and %d listings, want 2 and 1", len(story.Pipelines), listings)
		}
	})
}
