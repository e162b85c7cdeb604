package pipeline

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/aws-cdk-go/awscdk/v2/regioninfo"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// bucketSource is the input bucket, as a sender of notifications.
func (p *Pipeline) bucketSource() source {
	return source{service: "s3", arn: p.Input.BucketArn(), account: p.foreign.Account}
}

// topicSource is the topic that already has the bucket's events, as a sender to this stack's region.
func (p *Pipeline) topicSource() source {
	from := source{service: "sns", arn: &p.foreign.Topic, account: settings.AccountOf(p.foreign.Topic)}
	own := awscdk.Stack_Of(p.scope).Region()
	// Across regions, SNS calls under the name of one that must be opted into, if either must.
	switch theirs := p.foreign.Region(); {
	case *own == theirs:
	case *regioninfo.RegionInfo_Get(own).IsOptInRegion():
		if p.values.Pattern.Async() {
			panic(fmt.Errorf("SNS cannot invoke a function in %s from another region; use the sqs pattern", *own))
		}
		from.service += "." + *own
	case *regioninfo.RegionInfo_Get(&theirs).IsOptInRegion():
		from.service += "." + theirs
	}
	return from
}

// subscribeQueue has the topic that already gets the bucket's events send them to a work queue.
func (p *Pipeline) subscribeQueue(scope constructs.Construct, queue awssqs.Queue) {
	p.subscribe(scope, queueSubscription(queue, p.topicSource()), queue)
}

// subscribe completes props for that topic. Its events start once ready is deployed.
func (p *Pipeline) subscribe(scope constructs.Construct, props *awssns.SubscriptionProps, ready constructs.IDependable) {
	props.Topic = awssns.Topic_FromTopicArn(scope, jsii.String("SourceTopic"), &p.foreign.Topic)
	// A subscription lives in its topic's region, and so must its dead-letter queue.
	props.Region = jsii.String(p.foreign.Region())
	if *props.Region == *awscdk.Stack_Of(scope).Region() {
		props.DeadLetterQueue = p.FailureQueue
		// The subscription admits SNS to the queue, and not to its key.
		admitToKey(p.FailureQueue.EncryptionMasterKey(), p.topicSource())
	}
	awssns.NewSubscription(scope, jsii.String("SourceSubscription"), props).Node().AddDependency(ready)
}

// newInboundBus makes the bus to which the bucket's account forwards its events. On the
// default bus, that account could set off every other rule of this one.
func (p *Pipeline) newInboundBus() awsevents.EventBus {
	name := *awscdk.Aws_STACK_NAME() + "-" + p.values.Name
	bus := awsevents.NewEventBus(p.scope, jsii.String("InboundBus"), &awsevents.EventBusProps{EventBusName: &name})
	statement := allow("events:PutEvents", localARN("events", "event-bus/"+name))
	statement.SetSid(jsii.String("BucketOwner"))
	statement.AddAwsAccountPrincipal(&p.foreign.Account)
	bus.Node().DefaultChild().(awsevents.CfnEventBus).SetPolicy(
		awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: &[]awsiam.PolicyStatement{statement}}))
	p.awaitOwner(bus.EventBusArn())
	return bus
}

// awaitOwner leaves it to the bucket's owner to send events to arn. `s3lambda access` reads the output.
func (p *Pipeline) awaitOwner(arn *string) {
	Output(p.scope, p.values.OutputName(settings.EventTargetOutput), arn, "The bucket's owner sends its events here")
}
