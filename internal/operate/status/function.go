package status

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
)

const (
	maxLines = 50_000
	// Lambda's lines usually arrive within seconds. Failures are few, and must not
	// be missed, so a later read looks further back for them.
	successLag = 15 * time.Second
	failureLag = 2 * time.Minute
)

// pipelineFunction counts each try at an object, from the function's log.
type pipelineFunction struct {
	*Reader
	function *deployed.Function
	// logs has failures apart, so that a flood of successes cannot hide one.
	logs    []*deployed.LogReader
	steps   map[string]*tally
	partial bool
	// async is nil unless Lambda queues the function's events itself.
	async *asyncQueue
}

func (r *Reader) newFunction(function *deployed.Function) *pipelineFunction {
	logOf := func(selection deployed.Selection, lag time.Duration) *deployed.LogReader {
		search := deployed.Search{Selection: selection, Since: r.since, Limit: maxLines, Lag: lag}
		return r.stack.Logs([]*deployed.Function{function}, search)
	}
	f := &pipelineFunction{
		Reader:   r,
		function: function,
		logs:     []*deployed.LogReader{logOf(deployed.Failures, failureLag), logOf(deployed.OtherOutcomes, successLag)},
		async:    newAsyncQueue(r.stack, function),
		steps:    map[string]*tally{function.Step: {}},
	}
	// A workflow's first function also logs the steps that have no function.
	if pipeline := function.Pipeline; function == pipeline.Functions[0] {
		for _, step := range pipeline.StepsWithoutFunction() {
			f.steps[step] = &tally{}
		}
	}
	return f
}

func (f *pipelineFunction) read(ctx context.Context) ([]Work, error) {
	var newLines []deployed.Line
	for _, log := range f.logs {
		lines, partial, err := log.Read(ctx)
		if err != nil {
			return nil, err
		}
		f.partial = f.partial || partial
		newLines = append(newLines, lines...)
	}
	slices.SortStableFunc(newLines, func(a, b deployed.Line) int { return a.Time.Compare(b.Time) })
	for _, line := range newLines {
		f.count(line)
		if f.async != nil {
			f.async.observe(line)
		}
	}

	var rows []Work
	for step, counted := range f.steps {
		work := Work{
			Name:      f.function.Label(),
			Construct: f.function.Path,
			Pipeline:  f.function.Pipeline.Name,
			Consumer:  f.function.Consumer,
			Step:      step,
			Unit:      "tries",
			Partial:   f.partial,
		}
		counted.copyTo(&work)
		work.Objects = counted.objects()
		if len(f.function.Pipeline.Steps) > 1 {
			work.Name = path.Join(work.Pipeline, step)
		}
		if step == f.function.Step {
			if err := f.addBacklog(ctx, &work, f.function.Resource, f.stack.Source(f.function)); err != nil {
				return nil, err
			}
		}
		if f.async != nil {
			f.addAsyncBacklog(ctx, &work, f.async)
		}
		rows = append(rows, work)
	}
	return rows, nil
}

func (f *pipelineFunction) count(line deployed.Line) {
	counted := f.steps[line.Step]
	if counted == nil {
		// The function had another step, or none, before the last deploy.
		counted = f.steps[f.function.Step]
	}
	switch {
	case line.IsCrash():
		counted.stopped++
		counted.lastError = line.Crash()
		return
	case line.Reason == event.OutsideFilter, line.Reason == event.OtherBucket:
		return
	case line.Outcome == event.Postponed:
		counted.noteTry(line.OutcomeLine)
		return
	case line.IsFailure():
		counted.failed++
		counted.noteTry(line.OutcomeLine)
		counted.lastError = line.Key + ": " + line.Error
	case line.Outcome == event.Refused:
		counted.refused++
	default:
		counted.succeeded++
		counted.noteTry(line.OutcomeLine)
	}
	counted.queued = append(counted.queued, time.Duration(line.QueuedMS)*time.Millisecond)
	counted.running = append(counted.running, time.Duration(line.RunningMS)*time.Millisecond)
}

// readOther counts Lambda's metrics, since a function that the user added logs no outcomes.
func (r *Reader) readOther(ctx context.Context, function *cfn.Resource) ([]Work, error) {
	work := Work{Name: function.Path, Construct: function.Path, Unit: "invocations"}
	mappings := r.stack.Pointing("Lambda::EventSourceMapping", "FunctionName", function)
	if err := r.addBacklog(ctx, &work, function, mappings...); err != nil {
		return nil, err
	}
	var failed int
	invoked, err := r.sumOf(ctx, "Invocations", function, r.since)
	if err == nil {
		failed, err = r.sumOf(ctx, "Errors", function, r.since)
	}
	if err == nil {
		work.Succeeded = new(max(invoked-failed, 0))
		work.Failed = &failed
	} else {
		work.metricsErr = err
	}
	return []Work{work}, nil
}
