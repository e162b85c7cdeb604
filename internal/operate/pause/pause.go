// Package pause holds a pipeline's uploads in its queue, and releases them.
package pause

import (
	"context"
	"fmt"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	smithytime "github.com/aws/smithy-go/time"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

const (
	pollInterval = 2 * time.Second
	// longestChange is far more than the minute or so that Lambda takes.
	longestChange = 10 * time.Minute
)

// State is how one pipeline, or one consumer, stands afterwards.
type State struct {
	Pipeline string `json:"pipeline"`
	Consumer string `json:"consumer,omitempty"`
	Paused   bool   `json:"paused"`
	// Changed is false if it was so already.
	Changed bool `json:"changed"`
}

func (s State) String() string {
	text := map[bool]string{true: "paused", false: "running"}[s.Paused]
	if !s.Changed {
		text += " already"
	}
	return path.Join(s.Pipeline, s.Consumer) + " is " + text + "."
}

// Choose lists the functions to pause or resume. consumer may be empty. To pause only some of
// a stack would pass for pausing all of it, so that takes --pipeline.
func Choose(stack *deployed.Stack, consumer string, paused bool) ([]*deployed.Function, error) {
	var chosen []*deployed.Function
	var queueless *deployed.Pipeline
	for _, function := range stack.Functions() {
		switch {
		case consumer != "" && function.Consumer != consumer:
		case stack.Source(function) == nil:
			queueless = function.Pipeline
		default:
			chosen = append(chosen, function)
		}
	}
	switch {
	case queueless != nil && len(chosen) == 0:
		return nil, usage.Errorf("pipeline %s uses %s, which has no queue for uploads to wait in; only %s can be paused",
			queueless.Name, queueless.Pattern, settings.PatternNames(settings.Pattern.Queued))
	case queueless != nil && paused:
		return nil, usage.Errorf("pipeline %s uses %s, which has no queue for uploads to wait in; choose another, as with --pipeline %s",
			queueless.Name, queueless.Pattern, chosen[0].Pipeline.Name)
	case len(chosen) == 0:
		return nil, usage.Errorf("--consumer: there is no consumer %q; `s3lambda status` lists them", consumer)
	}
	return chosen, nil
}

// Set pauses or resumes the functions, and waits until Lambda has done so. waiting is called meanwhile.
func Set(ctx context.Context, stack *deployed.Stack, functions []*deployed.Function, paused bool, waiting func()) ([]State, error) {
	wanted := map[bool]string{true: "Disabled", false: "Enabled"}[paused]
	states := make([]State, len(functions))
	for deadline := time.Now().Add(longestChange); time.Now().Before(deadline); waiting() {
		isDone := true
		for i, function := range functions {
			source, err := stack.ReadSource(ctx, stack.Source(function))
			if err != nil {
				return nil, err
			}
			now := aws.ToString(source.State)
			states[i] = State{function.Pipeline.Name, function.Consumer, paused, states[i].Changed || now != wanted}
			isDone = isDone && now == wanted
			// Lambda refuses a change while another is under way.
			if now == wanted || now != "Enabled" && now != "Disabled" {
				continue
			}
			change := &lambda.UpdateEventSourceMappingInput{UUID: stack.ID(stack.Source(function)), Enabled: new(!paused)}
			if _, err := stack.Lambda.UpdateEventSourceMapping(ctx, change); err != nil {
				return nil, fmt.Errorf("%s: %w", function.Label(), err)
			}
		}
		if isDone {
			return states, nil
		}
		if err := smithytime.SleepWithContext(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the change has not taken effect after %s; run this again", settings.FormatDuration(longestChange))
}
