package patterns

import "github.com/s3lambda/s3lambda/constructs/settings"

var sqs = &Pattern{
	Name: "sqs",
	When: "Bursts, batches, or a database to protect",

	Construct: "queue",
	ID:        "Sqs",
	Adapter:   "sqs",
	Sources:   onUpload("constructs/settings/queue.go", "constructs/queue/queue.go"),
	Groups:    []string{"Queue"},
	Outputs:   []Output{{"QueueUrl", "pipeline.Work.Queue.QueueUrl()", "Uploads wait here"}},
	Validate:  func(a Answers) settings.Problems { return a.Queue.Validate(a.Function) },

	Diagram: `input[(Input)] -- upload --> queue[[Queue]] -- batch --> fn[Function] --> output[(Output)]
queue -. out of receives .-> failures[[Failure queue]] -.-> alarm([Alarm topic])`,
	OnFailure: "A failed message returns to the queue alone; the rest of its batch is done. After its last receive, " +
		"SQS moves it to the failure queue. A second alarm fires when the backlog grows old.",
}
