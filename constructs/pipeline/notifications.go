package pipeline

import (
	"errors"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/interfaces/interfacesawss3"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
)

var eventTypes = map[string]awss3.EventType{
	"s3:ObjectCreated:*":       awss3.EventType_OBJECT_CREATED,
	"s3:ObjectRemoved:*":       awss3.EventType_OBJECT_REMOVED,
	"s3:LifecycleExpiration:*": awss3.EventType_LIFECYCLE_EXPIRATION,
}

// notify has the input bucket send the pipeline's events to arn, which must admit S3.
// They start once all of ready is deployed.
func (p *Pipeline) notify(kind awss3.BucketNotificationDestinationType, arn *string, ready ...constructs.IDependable) {
	if p.foreign.Account != "" {
		p.awaitOwner(arn)
		return
	}
	destination := &notificationDestination{&awss3.BucketNotificationDestinationConfig{
		Type:         kind,
		Arn:          arn,
		Dependencies: &ready,
	}}
	for _, pair := range p.values.Filter().Pairs() {
		var filters []*awss3.NotificationKeyFilter
		if pair != (contract.Pair{}) {
			filters = append(filters, &awss3.NotificationKeyFilter{
				Prefix: optional(contract.EncodeKey(pair.Prefix)),
				Suffix: optional(contract.EncodeKey(pair.Suffix)),
			})
		}
		for _, event := range p.values.NotificationEvents() {
			p.Input.AddEventNotification(eventTypes[event], destination, filters...)
		}
	}
	p.shareNotifications(p.Input)
}

// sendToEventBridge puts all of a bucket's events on the default bus.
func (p *Pipeline) sendToEventBridge(bucket awss3.IBucket) {
	bucket.EnableEventBridgeNotification()
	p.shareNotifications(bucket)
}

// notificationDestination grants nothing. The CDK's own destinations would add wildcard actions.
type notificationDestination struct {
	config *awss3.BucketNotificationDestinationConfig
}

func (d *notificationDestination) Bind(
	constructs.Construct, interfacesawss3.IBucketRef,
) *awss3.BucketNotificationDestinationConfig {
	return d.config
}

// shareNotifications has the CDK's custom resource leave the bucket's other notifications as they are.
func (p *Pipeline) shareNotifications(bucket awss3.IBucket) {
	notifications := notificationsOf(bucket)
	// The policy's id follows the bucket. When the stack moves to another bucket, the old policy
	// therefore lasts until the end of the deploy, and the old notifications can be removed.
	policyID := "Access"
	if name := bucket.BucketName(); !*awscdk.Token_IsUnresolved(name) {
		policyID += "-" + *name
	}
	if notifications.Node().TryFindChild(&policyID) != nil {
		return
	}

	policy := attachPolicy(notifications, policyID, p.replaceNotificationHandler(bucket.Stack()),
		allow("s3:GetBucketNotification s3:PutBucketNotification", bucket.BucketArn()))
	resource := notifications.Node().DefaultChild().(awscdk.CfnResource)
	resource.Node().AddDependency(policy)
	// A managed resource would replace the bucket's whole configuration.
	resource.AddPropertyOverride(jsii.String("Managed"), false)
	// Our handler refuses a bucket in any other region.
	resource.AddPropertyOverride(jsii.String("Region"), awscdk.Aws_REGION())
}

// notificationsOf returns the construct of a bucket's custom resource, or nil if it has none.
func notificationsOf(bucket awss3.IBucket) constructs.Construct {
	notifications, _ := bucket.Node().TryFindChild(jsii.String("Notifications")).(constructs.Construct)
	return notifications
}

// notifyAfter has a change to a bucket's notifications wait for a resource, if one stack has both.
func notifyAfter(bucket awss3.IBucket, first constructs.Construct) {
	notifications := notificationsOf(bucket)
	if notifications != nil && first != nil && awscdk.Stack_Of(first) == bucket.Stack() {
		notifications.Node().DefaultChild().Node().AddDependency(first)
	}
}

// orderNotifications has the default bucket's resource go last, as it alone keeps its logical id from one bucket to the
// next. Another resource can then take over the bucket that it leaves, with no gap and no two writes at once.
func (all *Pipelines) orderNotifications() {
	input, isUsed := all.buckets[settings.Bucket{Existing: all.config.Bucket}]
	for id, other := range all.buckets {
		if isUsed && id.Existing != "" && id.Existing != all.config.Bucket {
			notifyAfter(input.bucket, notificationsOf(other.bucket))
		}
	}
}

// replaceNotificationHandler gives the CDK's function our code and a log that expires, and returns its role.
// The CDK's code erases the ids of other stacks' notifications, which those stacks then cannot remove.
func (p *Pipeline) replaceNotificationHandler(stack awscdk.Stack) awsiam.IRole {
	const handlerID, logsID = "BucketNotificationsHandler050a0587b7544547bf325f094a3db834", "NotificationHelperLogs"
	handler := stack.Node().FindChild(jsii.String(handlerID)).Node()
	role, isOwnRole := handler.TryFindChild(jsii.String("Role")).(awsiam.IRole)
	if !isOwnRole {
		panic(errors.New("a bucket of this stack sets NotificationsHandlerRole; " +
			"remove it, or put the pipelines in a stack of their own"))
	}
	if stack.Node().TryFindChild(jsii.String(logsID)) == nil {
		// Only the stack's status tells a rollback from a deploy.
		grant(role, allow("cloudformation:DescribeStacks", stack.StackId()))
		logs := p.newLogGroup(stack, logsID, nil)
		if p.all.companyKey != nil {
			p.grantLogs(role, logs)
		}
		function := handler.DefaultChild().(awscdk.CfnResource)
		function.AddPropertyOverride(jsii.String("LoggingConfig.LogGroup"), logs.LogGroupName())
		function.AddPropertyOverride(jsii.String("Code.ZipFile"), inlinePython(notificationsSource))
	}
	return role
}
