package event

import (
	"cmp"
	"encoding/json"
)

// Action is what a workflow's task asks of a function.
type Action string

// A Go step is one Run. Any other step stands between a Begin and either a Complete or a Fail.
const (
	Run      Action = "run"
	Begin    Action = "begin"
	Complete Action = "complete"
	Fail     Action = "fail"
)

// The types of error that a workflow tells apart.
const (
	// PermanentError is not retried.
	PermanentError = "PermanentError"
	// BusyError means that another execution is at work on the upload. It does not use up the step's retries.
	BusyError = "BusyError"
	// RetryLater has the workflow wait, and call again. Its message has the time between the first two TimeMarks.
	RetryLater = "RetryLater"
)

// TimeMark is a character that Lambda's JSON for an error has nowhere before the message.
const TimeMark = "|"

// WorkflowRequest is what a workflow's task sends, in the field "workflow".
type WorkflowRequest struct {
	Action    Action `json:"action"`
	Step      string `json:"step"`
	Execution string `json:"execution"`
	// Input is S3's EventBridge event. After the first step, its field "result" has the last StepResult.
	Input json.RawMessage `json:"input"`

	// When and LeaseSeconds come with Begin. They are the step's condition, and the longest that it can take.
	When         string `json:"when,omitempty"`
	LeaseSeconds int    `json:"leaseSeconds,omitempty"`
	// Error comes with Fail.
	Error *WorkflowError `json:"error,omitempty"`
}

// Encode is the payload that invokes a function with the request.
func (r WorkflowRequest) Encode() []byte {
	return encode(fields{"workflow": r})
}

// Previous is the answer to the task before this one. It is empty for the first task.
func (r WorkflowRequest) Previous() StepResult {
	var input struct{ Result StepResult }
	_ = json.Unmarshal(r.Input, &input) // Input that is no JSON has no result, and Decode refuses it.
	return input.Result
}

// StepResult is a function's answer to a WorkflowRequest. The workflow keeps it at $.result.
type StepResult struct {
	Bucket  string `json:"bucket"`
	Key     string `json:"key"`
	Version string `json:"version"`
	// State is the JSON of the struct that the steps share.
	State json.RawMessage `json:"state"`
	// End stops the execution as a success.
	End bool `json:"end"`
	// Skip means that the step did not run, or must not: it is done, or its condition is false.
	Skip bool `json:"skip"`
	// Upload is what the first step found the event to be about, so that every step works on the same version.
	Upload *Upload `json:"upload,omitempty"`
}

// WithResult is the input of the task that follows one which answered with result.
func WithResult(input []byte, result StepResult) ([]byte, error) {
	return withField(input, "result", result)
}

func withField(object []byte, name string, value any) ([]byte, error) {
	var all map[string]json.RawMessage
	if err := json.Unmarshal(object, &all); err != nil {
		return nil, err
	}
	all[name] = encode(value)
	return json.Marshal(all)
}

// WorkflowError is how Step Functions describes an error that it caught.
type WorkflowError struct {
	Error string `json:"Error"`
	Cause string `json:"Cause"`
}

// Message is the most telling part of the error.
func (e WorkflowError) Message() string {
	// A step that the workflow runs itself fails with its state's error as the cause.
	var inner WorkflowError
	if json.Unmarshal([]byte(e.Cause), &inner) == nil && inner.Error != "" {
		return inner.Message()
	}
	return cmp.Or(FunctionError([]byte(e.Cause)), e.Cause, e.Error)
}
