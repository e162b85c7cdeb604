// Package status says how a deployed stack's pipelines are doing.
package status

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
)

// Reader makes reports on a stack. After the first, each reads only what is new in logs and histories.
type Reader struct {
	stack   *deployed.Stack
	since   time.Time
	sources []source
	// runCalls keeps listings of runs within ListExecutions' quota: 100 at once, and 2 more each second.
	runCalls *rate.Limiter
}

// source gives the rows of one function, state machine or Glue job.
type source func(context.Context) ([]Work, error)

// NewReader returns a Reader that counts what has happened since a time.
func NewReader(stack *deployed.Stack, since time.Time) *Reader {
	r := &Reader{stack: stack, since: since, runCalls: rate.NewLimiter(2, 50)}
	isOurs := map[*cfn.Resource]bool{}
	for _, pipeline := range stack.Pipelines {
		for _, function := range pipeline.Functions {
			r.sources = append(r.sources, r.newFunction(function).read)
			isOurs[function.Resource] = true
		}
		for _, runner := range pipeline.Runners {
			r.sources = append(r.sources, r.newRunner(runner, pipeline.Name))
			isOurs[runner] = true
		}
	}
	if stack.Chosen {
		return r
	}
	for _, function := range stack.All("Lambda::Function") {
		if !isOurs[function] && !r.isCustomResource(function) {
			r.sources = append(r.sources, func(ctx context.Context) ([]Work, error) {
				return r.readOther(ctx, function)
			})
		}
	}
	for _, runner := range slices.Concat(stack.All("StepFunctions::StateMachine"), stack.All("Glue::Job")) {
		if !isOurs[runner] {
			r.sources = append(r.sources, r.newRunner(runner, ""))
		}
	}
	return r
}

// isCustomResource picks out a function that runs only in a deploy, such as the one that sets notifications.
func (r *Reader) isCustomResource(function *cfn.Resource) bool {
	resources := r.stack.Root.Get("Resources")
	return slices.ContainsFunc(resources.Keys(), func(id string) bool {
		return resources.Get(id, "Properties", "ServiceToken").Target() == function
	})
}

// Read gathers a Report.
func (r *Reader) Read(ctx context.Context) (*Report, error) {
	report := &Report{Stack: r.stack.Stack, Since: r.since, Work: []Work{}, hasLedger: r.stack.LedgerTable != ""}
	for _, pipeline := range r.stack.Pipelines {
		report.Buckets = append(report.Buckets, Buckets{pipeline.Name, pipeline.Bucket, pipeline.OutputBucket})
	}
	rows := make([][]Work, len(r.sources))
	var alarmsErr, topicsErr error

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, source := range r.sources {
		group.Go(func() (err error) {
			rows[i], err = source(ctx)
			return err
		})
	}
	group.Go(func() (err error) {
		report.FailureQueues, err = r.failureQueues(ctx)
		return err
	})
	// The counts are worth having without these two.
	group.Go(func() error {
		report.Firing, alarmsErr = r.firing(ctx)
		report.Topics, topicsErr = r.topics(ctx)
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	report.Work = append(report.Work, slices.Concat(rows...)...)
	r.orderSteps(report.Work)
	report.addUnread("alarms", alarmsErr)
	report.addUnread("subscribers", topicsErr)
	for _, work := range report.Work {
		report.addUnread("metrics of "+work.Name, work.metricsErr)
		report.addUnread("event source of "+work.Name+", which would show a pause or a cap,", work.sourceErr)
	}
	return report, nil
}

// orderSteps puts the rows of each workflow's steps, which lie together, in the order that they run.
func (r *Reader) orderSteps(rows []Work) {
	for _, pipeline := range r.stack.Pipelines {
		first := slices.IndexFunc(rows, func(w Work) bool { return w.Pipeline == pipeline.Name && w.Step != "" })
		if first < 0 {
			continue
		}
		slices.SortFunc(rows[first:first+len(pipeline.Steps)], func(a, b Work) int {
			return slices.Index(pipeline.Steps, a.Step) - slices.Index(pipeline.Steps, b.Step)
		})
	}
}

func (r *Reader) failureQueues(ctx context.Context) ([]FailureQueue, error) {
	queues := []FailureQueue{}
	for _, pipeline := range r.stack.Pipelines {
		for _, queue := range pipeline.FailureQueues {
			depth, err := r.stack.QueueDepth(ctx, queue.Resource)
			if err != nil {
				return nil, err
			}
			queues = append(queues, FailureQueue{Pipeline: pipeline.Name, Construct: queue.Path, Messages: depth.Total()})
		}
	}
	return queues, nil
}
