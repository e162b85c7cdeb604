package pipeline

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// addDirect has S3, a topic or EventBridge invoke the function for each upload.
func (p *Pipeline) addDirect(scope constructs.Construct) {
	queues := functionQueues{failures: p.FailureQueue}
	if p.values.Notify {
		// A function that has crashed on its last try can say nothing. So the event goes by way of this
		// queue, from which the function announces the failure and passes it on to the failure queue.
		queues.abandoned = p.newPolledQueue(scope, "Abandoned", p.FailureQueue)
	}
	function := p.newFunction(p.values.Functions()[0], queues)
	if p.values.Notify {
		function.AddEventSourceMapping(jsii.String("Abandoned"), &awslambda.EventSourceMappingOptions{
			EventSourceArn:          queues.abandoned.QueueArn(),
			ReportBatchItemFailures: jsii.Bool(true),
		})
	}
	p.all.Alarm(scope, "DestinationFailures",
		"Lambda could not send a failed event to the failure queue. The ledger has its key.",
		sumOf(function, "DestinationDeliveryFailures"), 1)

	if p.foreign.Topic != "" {
		admitToFunction(function, "FromTopic", p.topicSource())
		p.subscribe(scope, &awssns.SubscriptionProps{Protocol: awssns.SubscriptionProtocol_LAMBDA, Endpoint: function.FunctionArn()}, function)
		return
	}
	if !p.values.UsesEventBridge() {
		admitToFunction(function, "FromS3", p.bucketSource())
		// No event may arrive before the function's failure destination is in place.
		p.notify(awss3.BucketNotificationDestinationType_LAMBDA, function.FunctionArn(), function)
		return
	}
	admitToFunction(function, "FromRule", anyRule())
	p.deliverTo(scope, function.FunctionArn(), nil, function)
}
