package patterns

import "github.com/s3lambda/s3lambda/constructs/settings"

var stepFunctions = &Pattern{
	Name: "stepfunctions",
	When: "Several steps, or a history for each object",

	Construct: "workflow",
	ID:        "Workflow",
	Adapter:   "stepfunctions",
	Sources:   onUpload("constructs/settings/workflow.go", "constructs/settings/retry.go"),
	Groups:    []string{"Retry"},
	HasNext:   true,
	Outputs: []Output{
		{"StateMachineArn", "pipeline.Machine.StateMachineArn()", "Runs once for each upload"},
		{"UndeliveredQueueUrl", "pipeline.Undelivered.Queue.QueueUrl()", "Events for which no run could be started"},
	},
	Validate: func(a Answers) settings.Problems { return settings.ValidateWorkflow(a.Retry, a.Filter) },

	Diagram: `input[(Input)] -- upload --> rule{{EventBridge rule}} --> machine[Workflow] --> fn[Function] --> output[(Output)]
machine -. run fails .-> failures[[Failure queue]] -.-> alarm([Alarm topic])
rule -. cannot start .-> undelivered[[Undelivered queue]] -.-> alarm`,
	OnFailure: "The workflow retries with backoff, then puts the event and the error in the failure queue and fails the run. " +
		"A run that times out or is stopped is parked too. S3 takes about five minutes after the first deploy to start sending events.",
}
