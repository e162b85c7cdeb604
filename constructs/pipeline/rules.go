package pipeline

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/aws-cdk-go/awscdk/v2/interfaces/interfacesawsevents"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// deliveryRetries is EventBridge's most, so that the event's age is the only limit.
const deliveryRetries = 185

// delivery says where a rule sends its events.
type delivery struct {
	arn *string
	// role is nil where the target's own policy admits the rule.
	role awsiam.IRole
	// ready is what must be deployed before the first event, such as the target with its policy.
	ready []constructs.IDependable
	// undelivered gets what could not be delivered within maxAge.
	undelivered awssqs.Queue
	maxAge      time.Duration
}

// addRules has EventBridge deliver the pipeline's events, by as many rules as the filter needs.
func (p *Pipeline) addRules(scope constructs.Construct, target delivery) {
	var bus awsevents.IEventBus
	if p.foreign.Account == "" {
		p.sendToEventBridge(p.Input)
	} else {
		bus = p.newInboundBus()
	}
	lists := settings.MatchersOf(p.values.Filter())
	for _, matchers := range lists {
		id := "Rule"
		if len(lists) > 1 {
			// Rules that changed in place, one by one, would miss a key on its way between them. With an id
			// that follows its keys a rule is replaced, and CloudFormation deletes the old ones last.
			id += fmt.Sprintf("%.4X", sha256.Sum256(matchers.JSON()))
		}
		props := &awsevents.RuleProps{EventBus: bus, EventPattern: bucketEvents(p.Input, p.values.DetailTypes(), matchers)}
		if bus != nil {
			props.EventPattern.Account = jsii.Strings(p.foreign.Account)
		}
		rule := p.newRule(scope, id, props, target)
		p.Rules = append(p.Rules, rule)
		// The notifications that the rule replaces must outlast its creation.
		notifyAfter(p.Input, rule)
	}
}

// deliverTo has rules send the pipeline's events to a function, a queue or a topic. role may be nil.
func (p *Pipeline) deliverTo(scope constructs.Construct, arn *string, role awsiam.IRole, ready ...constructs.IDependable) {
	p.addRules(scope, delivery{
		arn:         arn,
		role:        role,
		ready:       ready,
		undelivered: p.FailureQueue,
		maxAge:      p.values.MaxEventAge,
	})
}

// anyRule is every rule of this account and region. A policy that named
// its rules could be deployed only after them, and would refuse their first events.
func anyRule() source {
	return source{service: "events", arn: localARN("events", "rule/*")}
}

// newRule makes a rule that goes live once its target and its dead-letter queue admit it.
func (p *Pipeline) newRule(
	scope constructs.Construct, id string, props *awsevents.RuleProps, target delivery,
) awsevents.Rule {
	props.Targets = ruleTargets(awsevents.RuleTargetConfig{
		Arn:  target.arn,
		Role: target.role,
		RetryPolicy: &awsevents.CfnRule_RetryPolicyProperty{
			MaximumRetryAttempts:     jsii.Number(deliveryRetries),
			MaximumEventAgeInSeconds: jsii.Number(target.maxAge.Seconds()),
		},
		DeadLetterConfig: &awsevents.CfnRule_DeadLetterConfigProperty{Arn: target.undelivered.QueueArn()},
	})
	rule := awsevents.NewRule(scope, &id, props)
	admitToQueue(target.undelivered, anyRule())
	rule.Node().AddDependency(target.undelivered)
	rule.Node().AddDependency(target.ready...)
	if target.role != nil {
		rule.Node().AddDependency(target.role)
	}

	dimensions := map[string]*string{"RuleName": rule.RuleName()}
	if props.EventBus != nil {
		// Off the default bus, CloudFormation gives a rule's name as BUS|NAME.
		dimensions["RuleName"] = awscdk.Fn_Select(jsii.Number(2), awscdk.Fn_Split(jsii.String("/"), rule.RuleArn(), nil))
		dimensions["EventBusName"] = awscdk.Fn_Select(jsii.Number(1), awscdk.Fn_Split(jsii.String("/"), rule.RuleArn(), nil))
	}
	dropped := awscloudwatch.NewMetric(&awscloudwatch.MetricProps{
		Namespace:     jsii.String("AWS/Events"),
		MetricName:    jsii.String("InvocationsFailedToBeSentToDlq"),
		DimensionsMap: &dimensions,
		Statistic:     jsii.String("Sum"),
	})
	p.all.Alarm(scope, id+"Dropped", "EventBridge could neither deliver an event nor put it in the failure queue. "+
		"Check the policies of that queue and its key, then backfill.", dropped, 1)
	return rule
}

// bucketEvents is the pattern of a bucket's events. With no keyMatchers it matches every key.
func bucketEvents(bucket awss3.IBucket, detailTypes []string, keys settings.KeyMatchers) *awsevents.EventPattern {
	return &awsevents.EventPattern{
		Source:     jsii.Strings("aws.s3"),
		DetailType: jsii.Strings(detailTypes...),
		Detail:     new(keys.Detail(*bucket.BucketName())),
	}
}

// ruleTargets is a rule's one target, and grants nothing. The CDK's own targets add
// wildcard actions to keys, and import most of the CDK, which slows every synth.
func ruleTargets(config awsevents.RuleTargetConfig) *[]awsevents.IRuleTarget {
	return &[]awsevents.IRuleTarget{&ruleTarget{&config}}
}

type ruleTarget struct{ config *awsevents.RuleTargetConfig }

func (t *ruleTarget) Bind(interfacesawsevents.IRuleRef, *string) *awsevents.RuleTargetConfig {
	return t.config
}
