package pipeline

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// addSNS sends each upload through a topic to several consumers. Each has
// its own queue, so one that fails or lags holds back no other.
func (p *Pipeline) addSNS(scope constructs.Construct) {
	p.Topic = p.all.newTopic(scope, "Topic")
	p.addOutput("TopicArn", p.Topic.TopicArn(), "Every upload is published here")
	// The subscriptions admit SNS to this queue, and not to its key.
	admitToKey(p.FailureQueue.EncryptionMasterKey(), source{service: "sns"})

	p.Queues = map[string]awssqs.Queue{}
	p.FailureQueues = map[string]awssqs.Queue{}
	// A topic drops what it gets before it has subscribers, so events wait for these.
	ready := []constructs.IDependable{p.Topic}
	for _, consumer := range p.values.Functions() {
		ready = append(ready, p.addConsumer(scopeAt(scope, consumer.Consumer), consumer))
	}

	if p.foreign.Topic != "" {
		// A topic cannot subscribe to another. The pipeline's own still carries backfills and replays.
		for _, consumer := range p.values.Consumers {
			p.subscribeQueue(scopeAt(scope, consumer.Name), p.Queues[consumer.Name])
		}
		return
	}
	if !p.values.UsesEventBridge() {
		p.all.admitToTopic(p.Topic, p.bucketSource())
		p.notify(awss3.BucketNotificationDestinationType_TOPIC, p.Topic.TopicArn(), ready...)
		return
	}
	p.deliverTo(scope, p.Topic.TopicArn(), p.all.newPublisherRole(scope, "RuleRole", p.Topic), ready...)
}

func (p *Pipeline) addConsumer(scope constructs.Construct, values settings.Function) awssns.Subscription {
	name := values.Consumer
	failures := p.all.newFailureQueue(scope, "Failures")
	queue := p.newWorker(scope, values, failures)
	p.Queues[name] = queue
	p.FailureQueues[name] = failures
	p.addOutput("FailureQueueUrl"+settings.Title(name), failures.QueueUrl(), "Events on which "+name+" failed for good")

	props := queueSubscription(queue, source{service: "sns", arn: p.Topic.TopicArn()})
	props.Topic, props.DeadLetterQueue = p.Topic, p.FailureQueue
	subscription := awssns.NewSubscription(scope, jsii.String("Subscription"), props)
	subscription.Node().AddDependency(queue)
	return subscription
}

// queueSubscription admits a topic to a work queue, and has it deliver S3's events there as they are.
func queueSubscription(queue awssqs.Queue, topic source) *awssns.SubscriptionProps {
	admitToQueue(queue, topic)
	return &awssns.SubscriptionProps{
		Protocol:           awssns.SubscriptionProtocol_SQS,
		Endpoint:           queue.QueueArn(),
		RawMessageDelivery: jsii.Bool(true),
	}
}
