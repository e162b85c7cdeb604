package status

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
)

const (
	// maxRunPages bounds each listing of runs.
	maxRunPages = 20
	// listingLag allows for ListExecutions being eventually consistent.
	listingLag = time.Minute
)

func (r *Reader) newRunner(runner *cfn.Resource, pipeline string) source {
	row := Work{Name: runner.Path, Construct: runner.Path, Pipeline: pipeline, Unit: "runs"}
	if runner.Is("Glue::Job") {
		return glueJob{r, runner, row}.read
	}
	return (&workflow{Reader: r, machine: runner, row: row, from: r.since, counted: map[string]bool{}}).read
}

// workflow counts a state machine's runs.
type workflow struct {
	*Reader
	machine *cfn.Resource
	row     Work
	// from is how far back the next listing goes, and counted has the runs that are in ended.
	from    time.Time
	counted map[string]bool
	ended   tally
}

func (w *workflow) read(ctx context.Context) ([]Work, error) {
	if w.machine.Get("StateMachineType").Text() == "EXPRESS" {
		// Step Functions keeps no list of such runs.
		return []Work{w.row}, nil
	}
	// A run that has gone on for long lies behind many that have ended, so those are listed apart.
	running := 0
	err := w.list(ctx, types.ExecutionStatusRunning, func(types.ExecutionListItem) bool {
		running++
		return true
	})
	if err != nil {
		return nil, err
	}
	next := w.from
	err = w.list(ctx, "", func(run types.ExecutionListItem) bool {
		if run.StopDate == nil {
			return true
		}
		// Runs come by the time that they ended, newest first.
		if run.StopDate.Before(w.from) {
			return false
		}
		if start := run.StopDate.Add(-listingLag); start.After(next) {
			next = start
		}
		w.count(run)
		return true
	})
	w.from = next

	work := w.row
	work.Running = &running
	w.ended.copyTo(&work)
	return []Work{work}, err
}

// list calls visit for each run, to the end of the page in which it first returns false.
func (w *workflow) list(ctx context.Context, status types.ExecutionStatus, visit func(types.ExecutionListItem) bool) error {
	input := &sfn.ListExecutionsInput{StateMachineArn: w.stack.ID(w.machine), StatusFilter: status, MaxResults: 1000}
	pages := sfn.NewListExecutionsPaginator(w.stack.StepFunctions, input)
	for range maxRunPages {
		if err := w.runCalls.Wait(ctx); err != nil {
			return err
		}
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		wantsMore := true
		for _, run := range page.Executions {
			wantsMore = visit(run)
		}
		if !wantsMore || !pages.HasMorePages() {
			return nil
		}
	}
	w.row.Partial = true
	return nil
}

func (w *workflow) count(run types.ExecutionListItem) {
	// A run that is redriven in the console ends more than once.
	ending := aws.ToString(run.ExecutionArn) + run.StopDate.String()
	if w.counted[ending] {
		return
	}
	w.counted[ending] = true
	switch run.Status {
	case types.ExecutionStatusSucceeded:
		w.ended.succeeded++
	case types.ExecutionStatusAborted:
		w.ended.stopped++
	default:
		w.ended.failed++
	}
	w.ended.running = append(w.ended.running, run.StopDate.Sub(aws.ToTime(run.StartDate)))
}
