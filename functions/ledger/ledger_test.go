package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/localledger"
)

var (
	scope    = Scope{Pipeline: "main", Bucket: "input"}
	uploaded = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
)

func recordOf(key, etag string, state State) *Record {
	return &Record{Summary: Summary{Upload: event.Upload{Bucket: "input", Key: key, ETag: etag, Time: uploaded}, State: state}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// repeating sends each write twice, as the SDK does when an answer is lost.
type repeating struct{ *localledger.Table }

func (r repeating) PutItem(
	ctx context.Context, in *dynamodb.PutItemInput, _ ...func(*dynamodb.Options),
) (*dynamodb.PutItemOutput, error) {
	_, _ = r.Table.PutItem(ctx, in)
	return r.Table.PutItem(ctx, in)
}

// store puts a record in place of the one that was read, and returns the state of each that it was put in place of.
func store(t *testing.T, l *Ledger, read, record *Record) (seen []State) {
	t.Helper()
	check(t, l.Update(t.Context(), read, func(stored Record) Record {
		seen = append(seen, stored.State)
		stored.Summary, stored.Details = record.Summary, record.Details
		return stored
	}))
	return seen
}

func TestAWriterWhoseRecordIsOutOfDateStartsAgainFromTheStoredOne(t *testing.T) {
	l := New(repeating{&localledger.Table{}}, "table", scope)
	first, second := &Record{}, &Record{}
	for _, c := range []struct {
		read  *Record
		state State
		want  []State
	}{
		{first, Running, []State{""}},
		{second, Done, []State{"", Running}},
		{second, Failed, []State{Done}},
		{first, Gone, []State{Running, Failed}},
	} {
		if seen := store(t, l, c.read, recordOf("k", "e", c.state)); !slices.Equal(seen, c.want) {
			t.Errorf("to store %s, the transition got %q, want %q", c.state, seen, c.want)
		}
	}
}

func TestARecordIsReadAsItWasLastWritten(t *testing.T) {
	l := New(&localledger.Table{}, "table", scope)
	record := &Record{}
	store(t, l, record, recordOf("k", "e", Running))
	store(t, l, record, recordOf("k", "e", Done))

	read, err := l.Read(t.Context(), record.Upload)
	check(t, err)
	if read.State != Done {
		t.Errorf("got %q", read.State)
	}
}

func TestACursorFindsEachKeyOfAListing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// Keys that start with one another, that have the separator, and that are as long as S3 allows.
	pieces := []string{"a", "b", "/", " ", "\t", "\x01", "é", "\U0001F600", "\uFFFD", "~"}
	table := &localledger.Table{}
	l := New(table, "table", scope)
	recorded := map[string]bool{}
	for range 10000 {
		key := "in/"
		for range 1 + random.IntN(7) {
			key += pieces[random.IntN(len(pieces))]
		}
		if random.IntN(50) == 0 {
			key = strings.Repeat("in/", 400)[:1024-len(key)] + key
		}
		if _, seen := recorded[key]; !seen {
			recorded[key] = random.IntN(4) > 0
			store(t, l, &Record{}, recordOf(key, "replaced", Failed))
			if recorded[key] {
				store(t, l, &Record{}, recordOf(key, "current", Done))
			}
		}
	}

	cursor := l.Cursor(t.Context(), "in/")
	defer cursor.Close()
	cursor.KeepsUnlisted = true
	var passedOver, unlisted []string
	for _, key := range slices.Sorted(maps.Keys(recorded)) {
		if random.IntN(10) == 0 {
			passedOver = append(passedOver, key)
			// A mirror has a lease for each key, by which a long one is found.
			_, _, err := l.AcquireKey(t.Context(), Request{Upload: event.Upload{Key: key}})
			check(t, err)
			continue
		}
		found, err := cursor.Find(t.Context(), key, `"current"`, uploaded)
		check(t, err)
		if len(found) > 0 != recorded[key] || len(found) > 0 && found[0].State != Done {
			t.Fatalf("%q gave %+v", key, found)
		}
	}

	check(t, cursor.Finish(t.Context()))
	for _, summary := range cursor.Unlisted() {
		unlisted = append(unlisted, summary.Upload.Key)
	}
	if slices.Sort(unlisted); !slices.Equal(unlisted, passedOver) {
		t.Errorf("%d keys were passed over, and %d are unlisted", len(passedOver), len(unlisted))
	}
}

func TestARecordDoesNotCoverALaterUploadOfTheSameBytes(t *testing.T) {
	record := recordOf("k", "e", Done)
	if !record.Covers("e", uploaded.Add(time.Second)) || record.Covers("e", uploaded.Add(time.Minute)) {
		t.Error("only the rounding of LastModified is allowed for")
	}
}

type unreadable struct{ *localledger.Table }

func (unreadable) Query(context.Context, *dynamodb.QueryInput, ...func(*dynamodb.Options)) (*dynamodb.QueryOutput, error) {
	return nil, errors.New("AccessDenied")
}

func TestACursorNeverTakesAnErrorForAnEmptyLedger(t *testing.T) {
	cursor := New(unreadable{}, "table", scope).Cursor(t.Context(), "")
	defer cursor.Close()
	for range 2 {
		if _, err := cursor.Find(t.Context(), "k", "e", uploaded); err == nil {
			t.Error("no error")
		}
	}
}

func TestKeysThatFollowOneAnotherSpreadOverEveryPartition(t *testing.T) {
	counts := make([]int, shards)
	for i := range 100 * shards {
		counts[shardOf(fmt.Sprintf("logs/2026/01/02/%06d", i))]++
	}
	if slices.Min(counts) < 60 || slices.Max(counts) > 140 {
		t.Errorf("the shards have %v", counts)
	}
}
