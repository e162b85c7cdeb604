// Package machine makes Standard workflows, and the rules that start them.
package machine

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/access"
	"github.com/s3lambda/s3lambda/constructs/convert"
	"github.com/s3lambda/s3lambda/constructs/logging"
	"github.com/s3lambda/s3lambda/constructs/messaging"
)

// MaxRetryDelay is the longest wait before any retry.
const MaxRetryDelay = 5 * time.Minute

// deliveryRetries is EventBridge's most, so that the event's age is the only limit.
const deliveryRetries = 185

// Props configures a workflow.
type Props struct {
	Messaging        *messaging.Messaging
	Definition       sfn.IChainable
	Timeout          time.Duration
	LogRetentionDays int
}

// New makes a workflow in scope, with alarms on runs that fail or time out.
func New(scope constructs.Construct, props Props) sfn.StateMachine {
	// Other names each take room in an account-wide policy, which fills up.
	logName := logging.UniqueName(scope, "/aws/vendedlogs/states/")
	machine := sfn.NewStateMachine(scope, jsii.String("Machine"), &sfn.StateMachineProps{
		DefinitionBody: sfn.DefinitionBody_FromChainable(props.Definition),
		Timeout:        convert.Duration(props.Timeout),
		Role:           access.NewServiceRole(scope, "MachineRole", "states"),
		Logs: &sfn.LogOptions{
			Destination: logging.NewGroup(scope, "MachineLogs", &logName, props.LogRetentionDays),
			Level:       sfn.LogLevel_ERROR,
		},
	})
	props.Messaging.Alarm(scope, "FailedRuns", "A workflow run failed. Its history in Step Functions says why.", machine.MetricFailed(nil), 1)
	props.Messaging.Alarm(scope, "TimedOutRuns", "A workflow run timed out. Its history in Step Functions says where.", machine.MetricTimedOut(nil), 1)
	return machine
}

// StartOn makes a rule in scope that starts machine. What it cannot deliver
// within maxAge goes to undelivered.
func StartOn(scope constructs.Construct, props *awsevents.RuleProps, machine sfn.StateMachine, maxAge time.Duration, undelivered *messaging.Queue) awsevents.Rule {
	role := access.NewServiceRole(scope, "RuleRole", "events")
	machine.GrantStartExecution(role)
	props.Targets = Target(awsevents.RuleTargetConfig{
		Arn:              machine.StateMachineArn(),
		Role:             role,
		RetryPolicy:      &awsevents.CfnRule_RetryPolicyProperty{MaximumRetryAttempts: jsii.Number(deliveryRetries), MaximumEventAgeInSeconds: jsii.Number(maxAge.Seconds())},
		DeadLetterConfig: &awsevents.CfnRule_DeadLetterConfigProperty{Arn: undelivered.Queue.QueueArn()},
	})
	rule := awsevents.NewRule(scope, jsii.String("Rule"), props)
	rule.Node().AddDependency(role)
	undelivered.Admit("events", rule.RuleArn())
	return rule
}

// Task is a step that calls resource, with its fields in the States Language.
// Grant the workflow what it needs.
func Task(scope constructs.Construct, name, resource string, timeout time.Duration, fields map[string]any) sfn.CustomState {
	fields["Type"], fields["Resource"], fields["TimeoutSeconds"] = "Task", resource, timeout.Seconds()
	return sfn.NewCustomState(scope, &name, &sfn.CustomStateProps{StateJson: &fields})
}

// Integration is the resource of a call such as "sqs:sendMessage".
func Integration(call string) string {
	return "arn:" + *awscdk.Aws_PARTITION() + ":states:::" + call
}

// Uploads is the pattern of uploads to a bucket. Nil keyMatchers match every key.
func Uploads[Matcher any](bucketName *string, keyMatchers []Matcher) *awsevents.EventPattern {
	detail := map[string]any{"bucket": map[string]any{"name": []*string{bucketName}}}
	if keyMatchers != nil {
		detail["object"] = map[string]any{"key": keyMatchers}
	}
	return &awsevents.EventPattern{Source: jsii.Strings("aws.s3"), DetailType: jsii.Strings("Object Created"), Detail: &detail}
}

// Backoff retries the named errors, with doubling and jittered waits.
func Backoff(retries int, firstWait time.Duration, errorNames ...string) *sfn.RetryProps {
	return &sfn.RetryProps{
		Errors:         jsii.Strings(errorNames...),
		MaxAttempts:    jsii.Number(retries),
		Interval:       convert.Duration(firstWait),
		BackoffRate:    jsii.Number(2),
		MaxDelay:       convert.Duration(MaxRetryDelay),
		JitterStrategy: sfn.JitterType_FULL,
	}
}
