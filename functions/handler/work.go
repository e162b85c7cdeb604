package handler

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/functions/object"
)

var (
	// ErrConditionFalse ends a step that is not to run. Like object.Skip, it is no failure, and nor is errResumed.
	ErrConditionFalse = errors.New("the step's condition is false")
	errResumed        = errors.New("an earlier try finished the step")
	// ErrCrashed means that a child process has died, with all the objects that it was at work on.
	ErrCrashed = errors.New("the process that runs the code has ended")
)

// work is what came of running a step.
type work struct {
	state json.RawMessage
	err   error
	// out is nil if Process was not called.
	out *results
	// leftToWorkflow means that the workflow itself now runs the step.
	leftToWorkflow bool
}

// work runs the step. It returns when ctx ends, even if the user's code does not.
func (a *attempt) work(ctx context.Context, decision ledger.Decision) work {
	state, upload := a.record.WorkflowState, a.request.Upload
	if decision == ledger.Resume || a.record.CleanupDue {
		return work{state: state, err: errResumed}
	}
	if !a.request.RunsCode() {
		return workOfWorkflow(a.delivery.workflow, upload, state)
	}

	// Nothing that the code leaves running can write once this context has ended.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(errors.New("the work on this object is over"))
	if upload.Deleted {
		return work{state: state, err: guard(ctx, func() error { return a.function.onDelete(ctx, upload) })}
	}
	out := newResults(ctx, a)
	done := make(chan work, 1)
	err := guard(ctx, func() error {
		state, err := a.function.process(ctx, upload, out, state)
		done <- work{state: state, err: err, out: out}
		return nil
	})
	if err != nil {
		return work{err: err, out: out}
	}
	return <-done
}

func (f *function) onDelete(ctx context.Context, deletion event.Upload) error {
	if f.code.onDelete == nil {
		return nil
	}
	if err := f.code.start(ctx); err != nil {
		return err
	}
	return f.code.onDelete(ctx, object.Object{Bucket: deletion.Bucket, Key: deletion.Key})
}

// process runs the user's code on the object.
func (f *function) process(ctx context.Context, upload event.Upload, out *results, state stateJSON) (stateJSON, error) {
	if err := f.code.start(ctx); err != nil {
		return nil, err
	}
	state, wanted, err := f.code.shouldRun(state)
	if err != nil {
		return nil, err
	}
	if !wanted {
		return state, ErrConditionFalse
	}
	obj, source, err := f.open(ctx, upload)
	if err != nil {
		return nil, err
	}

	defer source.copied.remove()
	out.source = source
	state, err = f.code.process(ctx, obj, out, state)
	if broken := source.Err(); broken != nil {
		return nil, broken
	}
	_, skipped := object.SkipReason(err)
	claimsSuccess := err == nil || skipped || object.EndsWorkflow(err)
	if lost := out.unwritten(); errors.Is(lost, errOvertaken) || lost != nil && claimsSuccess {
		return nil, lost
	}
	return state, err
}

// endOf puts what came of a step in the ledger's terms. It also returns the error, if the try went wrong.
func (a *attempt) endOf(ctx context.Context, done work) (ledger.End, error) {
	end := ledger.End{Cause: causeOf(done.err), WorkflowState: done.state}
	if done.out != nil {
		end.Results, end.Yielded = done.out.outcome()
	}
	end.Delay, _ = object.RetryDelay(done.err)
	end.NeedsUndo = a.mirror != nil && a.mirror.needsUndo()
	switch {
	case end.Cause == ledger.SkippedObject:
		reason, _ := object.SkipReason(done.err)
		end.Message = shorten(reason)
	case end.Cause == ledger.ConditionFalse && !a.request.Upload.Deleted:
		end.Message = ErrConditionFalse.Error()
	case end.FinishesStep():
	case end.Cause >= ledger.Errored && errors.Is(context.Cause(ctx), errOutOfTime):
		end.Cause, end.Message = a.causeOfTimeout(), errOutOfTime.Error()
		return end, errOutOfTime
	default:
		end.Message = shorten(done.err.Error())
		return end, done.err
	}
	return end, nil
}

func causeOf(err error) ledger.Cause {
	_, skipped := object.SkipReason(err)
	_, deferred := object.RetryDelay(err)
	switch {
	case err == nil:
		return ledger.Succeeded
	case skipped:
		return ledger.SkippedObject
	case object.EndsWorkflow(err):
		return ledger.EndedWorkflow
	case errors.Is(err, ErrConditionFalse):
		return ledger.ConditionFalse
	case errors.Is(err, errResumed):
		return ledger.Resumed
	case errors.Is(err, errSuperseded):
		return ledger.ObjectReplaced
	case errors.Is(err, errDeleted):
		return ledger.ObjectDeleted
	case errors.Is(err, errNotFound):
		return ledger.ObjectNotFound
	case errors.Is(err, errBusy), errors.Is(err, errOvertaken):
		return ledger.Hindered
	case errors.Is(err, ErrCrashed):
		return ledger.Crashed
	case object.IsPermanent(err):
		return ledger.ErroredForGood
	case deferred:
		return ledger.Deferred
	default:
		return ledger.Errored
	}
}

func (a *attempt) causeOfTimeout() ledger.Cause {
	switch {
	case a.locks.waiting.Load() > 0:
		return ledger.TimedOutWaiting
	case a.delivery.late:
		return ledger.TimedOutLate
	default:
		return ledger.TimedOut
	}
}
