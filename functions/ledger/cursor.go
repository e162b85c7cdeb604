package ledger

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// cursorPage is how many records each shard reads at a time, and how many more it holds ready.
const cursorPage = 250

// Cursor reads the ledger alongside a listing of the bucket, in memory that does not grow with either.
// It reads ahead, so what it returns may be some seconds old. It is for one goroutine.
type Cursor struct {
	// KeepsUnlisted must be set for Unlisted to return anything.
	KeepsUnlisted bool

	ledger *Ledger
	prefix string
	stop   context.CancelFunc
	shards [shards]shardReader

	// longKeys has the keys asked for that are in no shard.
	longKeys map[string]bool
	unlisted []Summary
}

type shardReader struct {
	// summaries is closed at the end of the shard, or once err is set.
	summaries chan Summary
	err       error
	// pending has been taken from summaries, and is not due yet.
	pending *Summary
}

// Cursor starts to read the records of the keys that start with prefix. Close it.
func (l *Ledger) Cursor(ctx context.Context, prefix string) *Cursor {
	ctx, stop := context.WithCancel(ctx)
	cursor := &Cursor{ledger: l, prefix: prefix, stop: stop, longKeys: map[string]bool{}}
	for shard := range cursor.shards {
		reader := &cursor.shards[shard]
		reader.summaries = make(chan Summary, cursorPage)
		go func() {
			defer close(reader.summaries)
			reader.err = l.readShard(ctx, shard, prefix, reader.summaries)
		}()
	}
	return cursor
}

// Close stops the reading.
func (c *Cursor) Close() { c.stop() }

func (l *Ledger) readShard(ctx context.Context, shard int, prefix string, summaries chan<- Summary) error {
	request := l.query(l.shardPartition(shard), prefix)
	request.Limit = aws.Int32(cursorPage)
	return l.queryEach(ctx, request, func(stored item) error {
		summary, err := decodeSummary(stored)
		if err != nil {
			return err
		}
		select {
		case summaries <- summary:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("read the ledger: %w", ctx.Err())
		}
	})
}

// Find returns the records that can be of an object that the listing shows, given its ETag and LastModified.
// Ask for keys in the listing's order, each once. A key of over 900 bytes costs a call.
func (c *Cursor) Find(ctx context.Context, key, etag string, lastModified time.Time) ([]Summary, error) {
	var found []Summary
	visit := func(summary Summary) {
		if summary.Upload.Key != key {
			c.noteUnlisted(summary)
		} else if summary.Covers(etag, lastModified) {
			found = append(found, summary)
		}
	}
	if isOrdinary(key) {
		err := c.shards[shardOf(key)].advance(func(next string) bool { return next <= key }, visit)
		return found, err
	}
	c.longKeys[key] = true
	err := c.visitHistory(ctx, key, visit)
	return found, err
}

// Unlisted returns, for each key that Find has passed over since the last call, a record that a mirror has not
// retired. If every key of the listing is asked for, these are of objects whose deletion has not been mirrored.
func (c *Cursor) Unlisted() []Summary {
	unlisted := c.unlisted
	c.unlisted = nil
	return unlisted
}

// Finish passes over the records that come after the listing's last key, for Unlisted to return.
func (c *Cursor) Finish(ctx context.Context) error {
	for shard := range c.shards {
		if err := c.shards[shard].advance(func(string) bool { return true }, c.noteUnlisted); err != nil {
			return err
		}
	}
	return c.ledger.queryEach(ctx, c.ledger.query(c.ledger.partition(longKeyLeases), ""), func(stored item) error {
		lease, err := decodeKeyLease(stored)
		if err != nil || !strings.HasPrefix(lease.Key, c.prefix) || c.longKeys[lease.Key] {
			return err
		}
		return c.visitHistory(ctx, lease.Key, c.noteUnlisted)
	})
}

func (c *Cursor) visitHistory(ctx context.Context, key string, visit func(Summary)) error {
	records, err := c.ledger.History(ctx, key)
	for _, record := range records {
		visit(record.Summary)
	}
	return err
}

// noteUnlisted keeps the newest of a key's records, which come one after another.
func (c *Cursor) noteUnlisted(summary Summary) {
	last := len(c.unlisted) - 1
	switch {
	case summary.Retired() || !c.KeepsUnlisted:
	case last < 0 || c.unlisted[last].Upload.Key != summary.Upload.Key:
		c.unlisted = append(c.unlisted, summary)
	case summary.Compare(c.unlisted[last]) > 0:
		c.unlisted[last] = summary
	}
}

// advance visits the shard's records for as long as their keys are due.
func (r *shardReader) advance(isDue func(key string) bool, visit func(Summary)) error {
	for {
		if r.pending == nil {
			next, open := <-r.summaries
			if !open {
				return r.err
			}
			r.pending = &next
		}
		if !isDue(r.pending.Upload.Key) {
			return nil
		}
		visit(*r.pending)
		r.pending = nil
	}
}
