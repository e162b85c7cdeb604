// Package backfill compares a bucket with the ledger, and sends what is not done through its pipeline.
package backfill

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
)

// Options says which objects to look at, and which of them to send.
type Options struct {
	// Keys chooses those objects, and Prefixes the objects whose keys start with any of them. At most one is set.
	Keys     []string
	Prefixes []string
	// Since leaves out the objects that were last modified before it.
	Since time.Time
	// Force is the time of a request to process done objects again, or zero. An object that has been
	// processed for that request is left alone, so a run with the same time continues an earlier one.
	Force time.Time
	// Past narrows what is sent to the work that it describes, unless it is empty. It goes with Force.
	Past PastWork
	// Outdated sends the objects that were done by a build other than the deployed one.
	Outdated bool
	// Rate is the most events to send each second. Zero chooses one that leaves room for live uploads.
	Rate float64
	// Progress is called every few seconds. It may be nil.
	Progress func(Progress)
}

// Backfill is the chosen upload pipelines of a stack, as they are deployed.
type Backfill struct {
	stack *deployed.Stack
	// pipelines has the consumers of each.
	pipelines [][]*deployed.Consumer
}

// New reads what a backfill needs to know about the stack.
func New(ctx context.Context, stack *deployed.Stack) (*Backfill, error) {
	b := &Backfill{stack: stack}
	for _, pipeline := range stack.Pipelines {
		if pipeline.Pattern.OnRead() {
			continue
		}
		consumers, err := stack.Consumers(ctx, pipeline)
		if err != nil {
			return nil, err
		}
		b.pipelines = append(b.pipelines, consumers)
	}
	if len(b.pipelines) == 0 {
		return nil, fmt.Errorf("there is nothing to backfill in %s: a pattern that transforms on read takes no uploads",
			stack.Stack)
	}
	return b, nil
}

// Audit counts what Send would send, and changes nothing.
func (b *Backfill) Audit(ctx context.Context, options Options) (*Report, error) {
	return b.run(ctx, options, true)
}

// Send sends each object that is due. After an error, the report has what was done.
func (b *Backfill) Send(ctx context.Context, options Options) (*Report, error) {
	if options.Force.IsZero() {
		return b.run(ctx, options, false)
	}
	note, err := b.notePath(options)
	if err == nil {
		err = os.WriteFile(note, []byte(options.Force.Format(time.RFC3339Nano)), 0o644)
	}
	if err != nil {
		return &Report{}, err
	}
	report, err := b.run(ctx, options, false)
	if err == nil {
		err = os.RemoveAll(note)
	}
	return report, err
}

func (b *Backfill) run(ctx context.Context, options Options, dryRun bool) (*Report, error) {
	report := &Report{Stack: b.stack.Stack, DryRun: dryRun, Force: options.Force, options: options}
	for _, consumers := range b.pipelines {
		perSecond, err := b.rateFor(ctx, consumers, options.Rate)
		if err != nil {
			return report, err
		}
		walk := newWalk(b.stack, consumers, options, dryRun, perSecond)
		err = walk.run(ctx)
		for i, consumer := range consumers {
			report.add(consumer, walk.counts[i], perSecond, walk.unchecked(i))
		}
		if err != nil {
			return report, err
		}
	}
	return report, nil
}
