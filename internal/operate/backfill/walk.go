package backfill

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/inspect/account"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

const (
	pageSize         = 1000
	callsAtOnce      = 32
	progressInterval = 5 * time.Second
)

// walk goes once through the objects of one pipeline. It holds a few pages at a time, however many there are.
type walk struct {
	stack     *deployed.Stack
	pipeline  *deployed.Pipeline
	consumers []*deployed.Consumer
	options   Options
	dryRun    bool
	started   time.Time
	pace      *rate.Limiter
	sometimes rate.Sometimes
	// failedEvents is nil until an object has no record.
	failedEvents *deployed.FailedEvents

	// counts has an entry for each consumer. The lock guards Sent, which several goroutines raise.
	counts []Counts
	lock   sync.Mutex
}

func newWalk(stack *deployed.Stack, consumers []*deployed.Consumer, options Options, dryRun bool, perSecond float64) *walk {
	// A timer cannot wake for each event at a high rate, so a fiftieth of a second's worth may go at once.
	burst := int(min(1+perSecond/50, pageSize))
	w := &walk{
		stack:     stack,
		pipeline:  consumers[0].Pipeline,
		consumers: consumers,
		options:   options,
		dryRun:    dryRun,
		started:   time.Now().UTC(),
		pace:      rate.NewLimiter(rate.Limit(perSecond), burst),
		sometimes: rate.Sometimes{Interval: progressInterval},
		counts:    make([]Counts, len(consumers)),
	}
	// The first call always runs, and a short walk needs no progress.
	w.sometimes.Do(func() {})
	return w
}

func (w *walk) run(ctx context.Context) error {
	for _, prefix := range w.options.prefixesToList(w.pipeline.Filter) {
		if err := w.walkPrefix(ctx, prefix); err != nil {
			return err
		}
	}
	return nil
}

// walkPrefix lists on one goroutine and compares on another, so that the listing never waits for the ledger.
func (w *walk) walkPrefix(ctx context.Context, prefix string) error {
	group, ctx := errgroup.WithContext(ctx)
	pages := make(chan []account.Object, 4)
	listed := false
	group.Go(func() error {
		defer close(pages)
		for page, err := range w.stack.List(ctx, w.consumers[0].InputBucket, prefix, pageSize) {
			if err != nil {
				return err
			}
			// A key comes before every other that starts with it.
			endsAtKey := len(w.options.Keys) > 0
			if endsAtKey {
				page = slices.DeleteFunc(page, func(object account.Object) bool { return object.Key != prefix })
			}
			select {
			case pages <- page:
			case <-ctx.Done():
				return ctx.Err()
			}
			if endsAtKey {
				break
			}
		}
		listed = true
		return nil
	})
	group.Go(func() error {
		cursors := make([]*ledger.Cursor, len(w.consumers))
		for i, consumer := range w.consumers {
			cursors[i] = consumer.Ledger.Cursor(ctx, prefix)
			cursors[i].KeepsUnlisted = w.pipeline.Mirror
			defer cursors[i].Close()
		}
		for page := range pages {
			if err := w.walkPage(ctx, prefix, page, cursors); err != nil {
				return err
			}
		}
		// If the listing broke off, the keys after its last are not deleted.
		if !listed {
			return nil
		}
		return w.finishPrefix(ctx, prefix, cursors)
	})
	return group.Wait()
}

func (w *walk) walkPage(ctx context.Context, prefix string, page []account.Object, cursors []*ledger.Cursor) error {
	now := time.Now()
	entries := make([]entry, 0, len(page)*len(cursors))
	for i := range page {
		object := &page[i]
		// A mirror must ask for every key, or the cursor would take it for deleted.
		isChosen := w.isChosen(object.Upload)
		if !isChosen && !w.pipeline.Mirror {
			continue
		}
		for consumer, cursor := range cursors {
			covering, err := cursor.Find(ctx, object.Key, object.ETag, object.Time)
			if err != nil {
				return err
			}
			if !isChosen {
				continue
			}
			record := w.stack.RecordOf(ctx, object.Bucket, covering)
			next := entry{
				object:   object,
				consumer: consumer,
				state:    deployed.StateOfObject(record, now),
				record:   record,
				overdue:  now.Sub(object.Time) > w.consumers[consumer].RetrySpan,
				outdated: w.consumers[consumer].IsOutdated(record),
			}
			next.decide(w.options)
			entries = append(entries, next)
		}
	}
	entries = append(entries, w.unmirrored(prefix, cursors)...)
	if err := w.markFailedEvents(ctx, entries); err != nil {
		return err
	}
	if err := w.markArchived(ctx, entries); err != nil {
		return err
	}
	return w.countAndSend(ctx, entries)
}

func (w *walk) isChosen(object event.Upload) bool {
	return w.pipeline.Filter.Matches(object.Key) && !object.IsFolder() && !object.Time.Before(w.options.Since)
}

// markFailedEvents finds the objects that failed without leaving a record in the ledger.
func (w *walk) markFailedEvents(ctx context.Context, entries []entry) (err error) {
	for i, e := range entries {
		if e.state != deployed.NeverSeen {
			continue
		}
		if w.failedEvents == nil {
			if w.failedEvents, err = w.stack.PeekFailures(ctx, w.pipeline); err != nil {
				return err
			}
		}
		if w.failedEvents.Find(w.consumers[e.consumer].Name, e.object.Upload) != nil {
			entries[i].state = ledger.Failed
		}
	}
	return nil
}

// unchecked says why some of a consumer's objects that count as never seen may have failed.
func (w *walk) unchecked(consumer int) []string {
	if w.counts[consumer].NeverSeen == 0 {
		return nil
	}
	return w.failedEvents.Gaps(w.consumers[consumer].Name)
}

// markArchived asks only about objects that are due, and about each once.
func (w *walk) markArchived(ctx context.Context, entries []entry) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callsAtOnce)
	var asked *account.Object
	for _, e := range entries {
		if !e.due || e.object == asked || !e.object.MayBeArchived {
			continue
		}
		asked = e.object
		group.Go(func() (err error) {
			e.object.Archived, err = w.stack.IsArchived(ctx, *e.object)
			return err
		})
	}
	return group.Wait()
}

func (w *walk) countAndSend(ctx context.Context, entries []entry) error {
	sends, sendsCtx := errgroup.WithContext(ctx)
	sends.SetLimit(callsAtOnce)
	for _, e := range entries {
		w.counts[e.consumer].add(e)
		if w.dryRun || !e.due || e.object.Archived {
			continue
		}
		if err := w.pace.Wait(sendsCtx); err != nil {
			return cmp.Or(sends.Wait(), err)
		}
		sends.Go(func() error { return w.send(ctx, e) })
		w.showProgress(e.object.Key)
	}
	if len(entries) > 0 {
		w.showProgress(entries[len(entries)-1].object.Key)
	}
	return sends.Wait()
}

// send names the content that was listed, by its ETag. If a newer upload has replaced it, the function leaves it.
func (w *walk) send(ctx context.Context, e entry) error {
	upload := e.object.Upload
	upload.Redo = e.redo
	if err := w.stack.Send(ctx, w.consumers[e.consumer].Entry(), event.Event{Uploads: []event.Upload{upload}}); err != nil {
		return fmt.Errorf("send %s: %w", layout.Printable(upload.Address()), err)
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	w.counts[e.consumer].Sent++
	return nil
}

func (w *walk) showProgress(key string) {
	if w.options.Progress == nil {
		return
	}
	w.sometimes.Do(func() {
		progress := Progress{Pipeline: w.pipeline.Name, Objects: w.counts[0].Objects, Key: key}
		if !w.dryRun {
			progress.Rate = float64(w.pace.Limit())
		}
		w.lock.Lock()
		for i := range w.counts {
			progress.Sent += w.counts[i].Sent
		}
		w.lock.Unlock()
		w.options.Progress(progress)
	})
}
