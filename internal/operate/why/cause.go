package why

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
)

// explainNoRecord finds out why the ledger has no record of the object. A look that fails leaves a note, and no error.
func (e *explainer) explainNoRecord(ctx context.Context, report *PipelineReport, consumer *deployed.Consumer) error {
	if err := e.findFailedEvent(ctx, report, consumer); err != nil {
		return err
	}
	if report.Object == nil {
		return nil
	}
	if report.FailedEvent == nil && report.Object.LastModified.Before(e.stack.Created) {
		report.predatesStack = true
		report.Causes = append(report.Causes,
			fmt.Sprintf("It was uploaded before the stack was created (%s), so it had no event.", local(e.stack.Created)))
	}
	e.checkTrigger(ctx, report, consumer)
	return ctx.Err()
}

func (e *explainer) findFailedEvent(ctx context.Context, report *PipelineReport, consumer *deployed.Consumer) (err error) {
	pipeline := consumer.Pipeline
	if e.failedEvents[pipeline] == nil {
		if e.failedEvents[pipeline], err = e.stack.PeekFailures(ctx, pipeline); err != nil {
			return err
		}
	}
	object := event.Upload{Bucket: report.Bucket, Key: e.key}
	if report.Object != nil {
		object.ETag, object.Time = report.Object.ETag, report.Object.LastModified
	}
	failed := e.failedEvents[pipeline].Find(consumer.Name, object)
	if failed == nil {
		gaps := e.failedEvents[pipeline].Gaps(consumer.Name)
		report.Unchecked = append(report.Unchecked, gaps...)
		report.mayHaveFailed = len(gaps) > 0
		return nil
	}
	report.State = ledger.Failed
	report.FailedEvent = failed
	report.Causes = append(report.Causes, "Its event is in the failure queue "+failed.Queue+", and no try is on record: "+
		"the function never got it, could not start, was throttled, or could not reach the ledger.")
	if failed.Error != "" {
		report.Causes = append(report.Causes, failed.Error)
	}
	return nil
}

// explainFailure gives the last error and, for a panic, where in the user's code it came from.
func (r *PipelineReport) explainFailure() {
	cause := r.stateSource.Error
	r.Causes = append(r.Causes, cause)
	for _, entry := range slices.Backward(r.Log) {
		if frame := entry.PanicFrame(); frame != "" && strings.Contains(cause, "panic") {
			r.Causes = append(r.Causes, "at "+frame)
			r.panicked = entry.Time
			return
		}
	}
}

// addBlock reports something that keeps uploads from the code until it is remedied.
func (r *PipelineReport) addBlock(cause string, remedy Advice) {
	r.Causes = append(r.Causes, cause)
	r.remedies = append(r.remedies, remedy)
}

func (r *PipelineReport) noteUnchecked(what string, err error) {
	if err != nil {
		r.Unchecked = append(r.Unchecked, what+" could not be read: "+err.Error())
	}
}
