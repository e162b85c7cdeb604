package queue

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/s3lambda/s3lambda/constructs/processor"
	"github.com/s3lambda/s3lambda/constructs/storage"
)

// New makes a Worker to whose queue S3 sends each upload.
func New(parent constructs.Construct, id string, props Props) *Worker {
	store := props.Processor.Storage
	scope := constructs.NewConstruct(parent, &id)
	worker := NewWorker(scope, props, processor.Wiring{Build: props.Processor.StartBuild(scope, "./functions/sqs"), Output: new(store.Output())})

	work := worker.Work
	work.Admit("s3", store.Input.Bucket.BucketArn())
	store.Notify(storage.Destination(awss3.BucketNotificationDestinationType_QUEUE, work.Queue.QueueArn(), work.Queue), props.Processor.Function.LogRetentionDays)
	return worker
}
