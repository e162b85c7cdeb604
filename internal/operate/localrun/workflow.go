package localrun

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/event"
)

// notRun is the outcome of a step that needs AWS, and of those after a failure or an early end.
const notRun = "not run"

func workflowInput(upload event.Upload, _ delivery) []byte { return event.Bridge(upload) }

// runWorkflow does the state machine's part for one upload. It tries each step once.
func (r *runner) runWorkflow(ctx context.Context, functions []*function, key string, input []byte) error {
	// stopped says why no further step runs.
	stopped := ""
	for _, step := range r.pipeline.WorkflowSteps() {
		if reason := cmp.Or(stopped, whyNotLocal(step)); reason != "" {
			outcome := event.OutcomeLine{Key: key, Outcome: notRun, Step: step.Name, Reason: reason}
			r.report.Results = append(r.report.Results, Result{Pipeline: r.pipeline.Name, OutcomeLine: outcome})
			continue
		}

		index := slices.IndexFunc(functions, func(f *function) bool { return f.Step == step.Name })
		result, answer := runStep(ctx, functions[index], key, input)
		r.report.Results = append(r.report.Results, result)
		var err error
		switch {
		case result.failed():
			stopped = "step " + step.Name + " failed"
		case answer.End:
			stopped = "step " + step.Name + " ended the workflow"
		default:
			input, err = event.WithResult(input, answer)
		}
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
	}
	return nil
}

// stepsToList leaves out each step that cannot run here and that a Go step would wait for. Those after
// the last Go step stay, so that its answer tells whether the code ended the workflow.
func stepsToList(pipeline *settings.Pipeline) []string {
	var names, notLocal []string
	for _, step := range pipeline.WorkflowSteps() {
		if whyNotLocal(step) == "" {
			names, notLocal = append(names, step.Name), nil
		} else {
			notLocal = append(notLocal, step.Name)
		}
	}
	return append(names, notLocal...)
}

func whyNotLocal(step settings.Step) string {
	switch step.Kind {
	case settings.CDKStep:
		return "a CDK step runs only on AWS"
	case settings.GlueStep:
		return "try the Glue job with --glue"
	default:
		return ""
	}
}

func runStep(ctx context.Context, function *function, key string, input []byte) (Result, event.StepResult) {
	request := event.WorkflowRequest{Action: event.Run, Step: function.Step, Execution: "local", Input: input}
	var response bytes.Buffer
	invoked := function.invoke(ctx, request.Encode(), &response)

	var answer event.StepResult
	failure := invoked.err
	if failure == nil {
		if err := json.Unmarshal(response.Bytes(), &answer); err != nil {
			failure = fmt.Errorf("the function's answer is not a step's result: %w", err)
		}
	}
	outcome, logged := invoked.takeOutcome(key)
	if !logged && (answer.Skip || answer.End) {
		outcome.Outcome = event.Skipped
	}
	result := function.result(outcome, failure)
	if !result.failed() && string(answer.State) != "null" {
		result.State = answer.State
	}
	return result, answer
}
