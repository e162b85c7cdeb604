package pipeline

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
)

// backlogTolerance is how long a message may wait, beyond its retries, without an alarm.
const backlogTolerance = 15 * time.Minute

// addSQS has the function take uploads from a queue, in batches.
func (p *Pipeline) addSQS(scope constructs.Construct) {
	p.Queue = p.newWorker(scope, p.values.Functions()[0], p.FailureQueue)
	p.addOutput("QueueUrl", p.Queue.QueueUrl(), "Uploads wait here")

	if p.foreign.Topic != "" {
		p.subscribeQueue(scope, p.Queue)
		return
	}
	if p.values.UsesEventBridge() {
		admitToQueue(p.Queue, anyRule())
		p.deliverTo(scope, p.Queue.QueueArn(), nil, p.Queue)
		return
	}
	admitToQueue(p.Queue, p.bucketSource())
	p.notify(awss3.BucketNotificationDestinationType_QUEUE, p.Queue.QueueArn(), p.Queue)
}

// newWorker makes a queue in scope and the function that polls it. Nothing sends to the queue yet.
func (p *Pipeline) newWorker(scope constructs.Construct, values settings.Function, failures awssqs.Queue) awssqs.Queue {
	queue := p.newPolledQueue(scope, "Queue", failures)
	// A try that crashes the function is followed by a whole visibility timeout.
	retrying := contract.Backoff{Span: p.values.RetryFor}.Longest() + 2*p.values.VisibilityTimeout()
	p.all.Alarm(scope, "Backlog",
		"Uploads are waiting too long, and expire after 7 days. Resume the pipeline, raise its concurrency cap or speed it up.",
		queue.MetricApproximateAgeOfOldestMessage(nil), (retrying + backlogTolerance).Seconds())
	function := p.newFunction(values, functionQueues{work: queue, failures: failures})
	source := &awslambda.EventSourceMappingOptions{
		EventSourceArn:          queue.QueueArn(),
		BatchSize:               jsii.Number(p.values.BatchSize),
		MaxConcurrency:          optional(float64(p.values.MaxConcurrency)),
		ReportBatchItemFailures: jsii.Bool(true),
	}
	if p.values.BatchWindow > 0 {
		source.MaxBatchingWindow = duration(p.values.BatchWindow)
	}
	function.AddEventSourceMapping(jsii.String("Source"), source)
	return queue
}

func (p *Pipeline) newPolledQueue(scope constructs.Construct, id string, failures awssqs.Queue) awssqs.Queue {
	// The function gives up by itself after its last try. A spare receive protects the batch of an object that crashes it.
	receives := max(p.values.MaxReceiveCount, contract.MinReceives)
	props := &awssqs.QueueProps{
		Encryption:        awssqs.QueueEncryption_SQS_MANAGED,
		EnforceSSL:        jsii.Bool(true),
		VisibilityTimeout: duration(p.values.VisibilityTimeout()),
		RetentionPeriod:   duration(settings.QueueRetention),
		DeadLetterQueue:   &awssqs.DeadLetterQueue{Queue: failures, MaxReceiveCount: jsii.Number(receives)},
	}
	// EventBridge's guide rules out a target under SQS's own key.
	isRuleTarget := p.values.Pattern == settings.SQS && p.values.UsesEventBridge()
	if p.all.config.Encryption == settings.KMS || p.all.companyKey != nil || isRuleTarget {
		props.Encryption = awssqs.QueueEncryption_KMS
		props.EncryptionMasterKey = p.all.MessageKey
	}
	return awssqs.NewQueue(scope, &id, props)
}
