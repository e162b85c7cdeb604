package backfill_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/backfill"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

const day = 24 * time.Hour

// useOwnCache keeps the note of a forced backfill out of the cache of whoever runs the tests.
func useOwnCache(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
}

func open(t testing.TB, a *teststack.Account) *backfill.Backfill {
	t.Helper()
	job, err := backfill.New(t.Context(), a.Stack)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func send(t *testing.T, a *teststack.Account, options backfill.Options) *backfill.Report {
	t.Helper()
	report, err := open(t, a).Send(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func record(t *testing.T, a *teststack.Account, label string, upload event.Upload, state ledger.State, build string) {
	t.Helper()
	summary := ledger.Summary{Upload: upload, State: state, Until: time.Now().Add(time.Minute)}
	if build != "" {
		summary.Builds = map[string]string{"": build}
	}
	a.Record(t, label, summary, ledger.Details{})
}

// fill gives the main pipeline an object in each state.
func fill(t *testing.T, a *teststack.Account) {
	a.Choose(t, "main")
	record(t, a, "main", a.Put("in/done", day).Upload, ledger.Done, "current")
	record(t, a, "main", a.Put("in/outdated", day).Upload, ledger.Done, "older")
	record(t, a, "main", a.Put("in/running", day).Upload, ledger.Running, "")
	record(t, a, "main", a.Put("in/failed long ago", 100*day).Upload, ledger.Failed, "")
	a.Record(t, "main", ledger.Summary{Upload: a.Put("in/crashed", day).Upload, State: ledger.Running}, ledger.Details{})
	record(t, a, "main", a.Put("in/replaced", day).Upload, ledger.Done, "current")
	a.Objects["in/replaced"].ETag = "newer"
	a.Put("受信/a+b%41\x01", time.Hour)
	a.Put("in/folder/", day)
	a.Put("elsewhere", day)
}

func TestAnAuditCountsEachStateAndSendsNothing(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		fill(t, a)
		report, err := open(t, a).Audit(t.Context(), backfill.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var screen strings.Builder
		report.Print(layout.Page{Out: &screen})
		teststack.Expect(t, screen.String(), "main 2 1 2 2 0 4", "main failed on in/failed long ago", "older build did 1",
			"before the stack had one", "Sending 4 would take about 1s", "about $0.01")
		a.ExpectSent(t)

		// A gigabyte-second on x86_64, a request, two reads, three write units and a result.
		const each = 0.0000166667 + (0.20+2*0.40+3*0.625+5)/1e6
		if math.Abs(report.Cost.Likely-4*each) > 1e-9 || math.Abs(report.Cost.AtTimeout-4*(each+29*0.0000166667)) > 1e-9 {
			t.Errorf("the cost is %+v", report.Cost)
		}
	})
}

func TestFlagsChooseWhatIsSent(t *testing.T) {
	useOwnCache(t)
	notDone := []string{"in/crashed", "in/failed long ago", "in/replaced", "受信/a+b%41\x01"}
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		fill(t, a)
		for _, c := range []struct {
			options backfill.Options
			want    []string
		}{
			{backfill.Options{}, notDone},
			{backfill.Options{Outdated: true}, append([]string{"in/outdated"}, notDone...)},
			{backfill.Options{Force: time.Now()}, append([]string{"in/done", "in/outdated"}, notDone...)},
			{backfill.Options{Prefixes: []string{"i"}}, notDone[:3]},
			{backfill.Options{Prefixes: []string{"in/f"}}, notDone[1:2]},
			{backfill.Options{Prefixes: []string{"else"}}, nil},
			{backfill.Options{Keys: []string{"in/f"}}, nil},
			{backfill.Options{Keys: []string{"in/done"}, Force: time.Now()}, []string{"in/done"}},
			{backfill.Options{Since: time.Now().Add(-2 * time.Hour)}, notDone[3:]},
		} {
			report := send(t, a, c.options)
			var keys []string
			for _, sent := range a.TakeSent() {
				upload := sent.Uploads[0]
				keys = append(keys, upload.Key)
				// With its ETag and no sequencer, the function can tell that a newer upload has taken over.
				listed := a.Objects[upload.Key]
				isDone := upload.Key == "in/done" || upload.Key == "in/outdated"
				isAsListed := upload.ETag == listed.ETag && upload.Time.Equal(listed.Time) && upload.Sequencer == ""
				if !isAsListed || isDone && upload.Redo.IsZero() {
					t.Errorf("%+v sent %+v", c.options, upload)
				}
			}
			slices.Sort(keys)
			if !slices.Equal(keys, slices.Sorted(slices.Values(c.want))) || report.Sent != len(c.want) {
				t.Errorf("%+v sent %q, and counted %d", c.options, keys, report.Sent)
			}
		}
	})
}

func TestEachPatternGetsItsOwnAndADoneConsumerNothing(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		for _, key := range []string{"in/a", "orders/a.csv", "orders/a.txt", "photos/a", "photos/b", "videos/a"} {
			a.Put(key, day)
		}
		record(t, a, "photos/index", a.Objects["photos/a"].Upload, ledger.Done, "current")
		send(t, a, backfill.Options{})
		a.ExpectSent(t, "in/a to Main", "orders/a.csv to OrdersQueue",
			"photos/a to SmallQueue", "photos/b to IndexQueue", "photos/b to SmallQueue", "videos/a to Machine")
	})
}

func TestArchivedObjectsAreCountedApart(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Choose(t, "main")
		for key, object := range map[string]teststack.Object{
			"in/glacier":  {StorageClass: "GLACIER"},
			"in/deep":     {StorageClass: "DEEP_ARCHIVE"},
			"in/cold":     {StorageClass: "INTELLIGENT_TIERING", InArchiveTier: true},
			"in/done":     {StorageClass: "GLACIER"},
			"in/restored": {StorageClass: "GLACIER", Restored: true},
			"in/instant":  {StorageClass: "GLACIER_IR"},
			"in/warm":     {StorageClass: "INTELLIGENT_TIERING"},
		} {
			object.Upload = a.Put(key, 200*day).Upload
			a.Objects[key] = &object
		}
		record(t, a, "main", a.Objects["in/done"].Upload, ledger.Done, "current")
		counts := send(t, a, backfill.Options{}).Consumers[0].Counts
		if counts.Archived != 3 || counts.Done != 1 || counts.NeverSeen != 3 {
			t.Errorf("counted %+v", counts)
		}
		a.ExpectSent(t, "in/instant to Main", "in/restored to Main", "in/warm to Main")
	})
}

func TestKilledAndRunAgainItRepeatsNoFinishedWork(t *testing.T) {
	for _, flag := range []string{"", "outdated", "force"} {
		useOwnCache(t)
		teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
			a.Choose(t, "main")
			for i := range 40 {
				if object := a.Put(fmt.Sprint("in/", i), day); flag != "" {
					record(t, a, "main", object.Upload, ledger.Done, "older")
				}
			}
			ctx, kill := context.WithCancel(t.Context())
			defer kill()
			var count atomic.Int32
			a.OnSend = func(sent teststack.Sent) error {
				record(t, a, "main", sent.Uploads[0], ledger.Done, "current")
				if count.Add(1) == 15 {
					kill()
				}
				return nil
			}
			command := func(ctx context.Context) error {
				job := open(t, a)
				options := backfill.Options{Outdated: flag == "outdated"}
				began, err := job.UnfinishedForce(options)
				if flag == "force" {
					options.Force = cmp.Or(began, time.Now().UTC().Truncate(time.Millisecond))
				}
				if err == nil {
					_, err = job.Send(ctx, options)
				}
				return err
			}

			if err := command(ctx); !errors.Is(err, context.Canceled) {
				t.Fatalf("it was not killed: %v", err)
			}
			time.Sleep(time.Hour)
			err := command(t.Context())
			routes := teststack.Routes(a.TakeSent())
			if err != nil || len(routes) != 40 || len(slices.Compact(routes)) != 40 {
				t.Errorf("--%s sent %d events for 40 objects: %v", flag, len(routes), err)
			}

			want := map[string]int{"force": 40}[flag]
			err = command(t.Context())
			if got := len(a.TakeSent()); err != nil || got != want {
				t.Errorf("once it had ended, --%s sent %d, want %d: %v", flag, got, want, err)
			}
		})
	}
}

func TestOutdatedAsksAlikeWhileItsEventsWait(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		upload := a.Put("in/a", day).Upload
		upload.Redo = time.Now().Add(time.Hour)
		record(t, a, "main", upload, ledger.Done, "older")
		send(t, a, backfill.Options{Outdated: true})
		time.Sleep(time.Minute)
		send(t, a, backfill.Options{Outdated: true})
		sent := a.TakeSent()
		if len(sent) != 2 || sent[0].Body != sent[1].Body || !sent[0].Uploads[0].Redo.After(upload.Redo) {
			t.Errorf("sent %+v", sent)
		}
	})
}

func TestTheRateLeavesRoomForLiveUploadsAndProgressIsShown(t *testing.T) {
	for _, c := range []struct {
		pipeline, key string
		rate, want    float64
	}{
		{"main", "in/%d", 0, 500.0 / 30},
		{"orders", "orders/%d.csv", 0, 6.0 / 30},
		{"videos", "videos/%d", 0, 500.0 / 60},
		{"main", "in/%d", 2, 2},
	} {
		teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
			a.Choose(t, c.pipeline)
			for i := range 101 {
				a.Put(fmt.Sprintf(c.key, i), day)
			}
			var shown []backfill.Progress
			firstSend := sync.OnceValue(time.Now)
			a.OnSend = func(teststack.Sent) error {
				firstSend()
				return nil
			}
			send(t, a, backfill.Options{Rate: c.rate, Progress: func(p backfill.Progress) { shown = append(shown, p) }})
			if got := 100 / time.Since(firstSend()).Seconds(); math.Abs(got/c.want-1) > 0.01 {
				t.Errorf("%s: sent %.2f a second, want %.2f", c.pipeline, got, c.want)
			}
			if len(shown) == 0 || shown[len(shown)-1].Sent == 0 {
				t.Errorf("%s: the progress was %v", c.pipeline, shown)
			}
		})
	}
}

func TestAGlueStepSetsTheRateAndMostOfTheCost(t *testing.T) {
	teststack.Run(t, "Glue", func(t *testing.T, a *teststack.Account) {
		a.Put("stepped/a", day)
		a.Put("scheduled/a", day)
		report, err := open(t, a).Audit(t.Context(), backfill.Options{})
		// Half of one run a minute, and two G.2X workers for a minute or for their hour.
		const perHour = 2 * 2 * 0.44
		if err != nil || report.Consumers[0].Rate != 0.5/60 || report.Consumers[1].Rate < 1 ||
			math.Abs(report.Cost.Likely-perHour/60) > 0.001 || math.Abs(report.Cost.AtTimeout-perHour) > 0.001 {
			t.Errorf("got %+v: %v", report, err)
		}
	})
}

func TestARefusedSendStopsItAndIsNotCounted(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		fill(t, a)
		a.OnSend = func(teststack.Sent) error { return errors.New("AccessDenied") }
		report, err := open(t, a).Send(t.Context(), backfill.Options{})
		if !strings.Contains(fmt.Sprint(err), "s3://Input/in/crashed: operation error Lambda: Invoke, AccessDenied") || report.Sent != 0 {
			t.Errorf("got %v, with %d sent", err, report.Sent)
		}
	})
}
