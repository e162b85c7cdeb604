package teststack

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cloudwatchtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventbridgetypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	sfntypes "github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"

	"github.com/s3lambda/s3lambda/internal/inspect/account"
)

// Answering returns the SDK's own clients, which check each request as they would for AWS. answer then takes the place of the wire.
func Answering(answer func(ctx context.Context, request any) (any, error)) *account.Account {
	step := middleware.SerializeMiddlewareFunc("answer", func(
		ctx context.Context, in middleware.SerializeInput, _ middleware.SerializeHandler,
	) (middleware.SerializeOutput, middleware.Metadata, error) {
		result, err := answer(ctx, in.Parameters)
		return middleware.SerializeOutput{Result: result}, middleware.Metadata{}, err
	})
	add := func(stack *middleware.Stack) error { return stack.Serialize.Add(step, middleware.Before) }
	return account.New(aws.Config{Region: "us-east-1", APIOptions: []func(*middleware.Stack) error{add}})
}

// Deny refuses these calls, such as ReceiveMessage, from now on.
func (a *Account) Deny(operations ...string) {
	for _, operation := range operations {
		a.denied.Store(operation, true)
	}
}

// Answer is the account's side of each call.
func (a *Account) Answer(ctx context.Context, request any) (any, error) {
	operation := middleware.GetOperationName(ctx)
	if _, isDenied := a.denied.Load(operation); isDenied {
		return nil, &smithy.GenericAPIError{Code: "AccessDenied", Message: "not authorized to perform: " + operation}
	}

	switch in := request.(type) {
	case *lambda.InvokeInput:
		return &lambda.InvokeOutput{}, a.accept(in.FunctionName, string(in.Payload))
	case *sqs.SendMessageInput:
		return &sqs.SendMessageOutput{}, a.accept(in.QueueUrl, *in.MessageBody)
	case *sns.PublishInput:
		return &sns.PublishOutput{}, a.accept(in.TopicArn, *in.Message)
	case *sfn.StartExecutionInput:
		return &sfn.StartExecutionOutput{}, a.accept(in.StateMachineArn, *in.Input)

	case *sqs.ReceiveMessageInput:
		return a.receive(in), nil
	}
	// The calls above wait, or run the test's own code, so they cannot hold the lock throughout.
	a.lock.Lock()
	defer a.lock.Unlock()
	switch in := request.(type) {
	case *cloudformation.GetTemplateInput:
		return &cloudformation.GetTemplateOutput{TemplateBody: &a.template}, nil
	case *cloudformation.ListStackResourcesInput:
		return &cloudformation.ListStackResourcesOutput{StackResourceSummaries: a.ids}, nil
	case *sqs.DeleteMessageInput:
		return a.deleteMessage(in), nil
	case *sqs.ChangeMessageVisibilityInput:
		return a.changeVisibility(in), nil
	case *sqs.GetQueueAttributesInput:
		return a.queueAttributes(in), nil
	case *s3.ListObjectsV2Input:
		return a.listObjects(in), nil
	case *s3.HeadObjectInput:
		return a.headObject(in)
	case *cloudwatchlogs.FilterLogEventsInput:
		return a.filterLog(in), nil

	case *lambda.GetFunctionConfigurationInput:
		return &lambda.GetFunctionConfigurationOutput{
			Environment: &lambdatypes.EnvironmentResponse{Variables: a.Variables},
		}, nil
	case *lambda.GetAccountSettingsInput:
		return &lambda.GetAccountSettingsOutput{
			AccountLimit: &lambdatypes.AccountLimit{UnreservedConcurrentExecutions: aws.Int32(1000)},
		}, nil
	case *cloudwatch.GetMetricStatisticsInput:
		return a.metric(in)
	case *cloudwatch.DescribeAlarmsInput:
		return &cloudwatch.DescribeAlarmsOutput{}, nil
	case *sns.ListSubscriptionsByTopicInput:
		return &sns.ListSubscriptionsByTopicOutput{}, nil
	case *sfn.ListExecutionsInput:
		isLeftOut := func(run sfntypes.ExecutionListItem) bool {
			return in.StatusFilter != "" && run.Status != in.StatusFilter
		}
		return &sfn.ListExecutionsOutput{Executions: slices.DeleteFunc(slices.Clone(a.Executions), isLeftOut)}, nil
	default:
		return a.answerOnSwitch(request)
	}
}

func (a *Account) metric(in *cloudwatch.GetMetricStatisticsInput) (*cloudwatch.GetMetricStatisticsOutput, error) {
	const maxPoints = 1440
	if in.EndTime.Sub(*in.StartTime).Seconds() > maxPoints*float64(*in.Period) {
		return nil, errors.New("InvalidParameterCombination: too many points")
	}
	sum := a.Metrics[*in.Dimensions[0].Value+" "+*in.MetricName]
	return &cloudwatch.GetMetricStatisticsOutput{Datapoints: []cloudwatchtypes.Datapoint{{Sum: &sum}}}, nil
}

// answerOnSwitch serves the calls that go by Disabled.
func (a *Account) answerOnSwitch(request any) (any, error) {
	switch in := request.(type) {
	case *lambda.GetEventSourceMappingInput:
		state := "Enabled"
		if a.Disabled[*in.UUID] {
			state = "Disabled"
		}
		return &lambda.GetEventSourceMappingOutput{
			State:         &state,
			ScalingConfig: &lambdatypes.ScalingConfig{MaximumConcurrency: aws.Int32(2)},
		}, nil
	case *lambda.UpdateEventSourceMappingInput:
		a.Disabled[*in.UUID] = !*in.Enabled
		return &lambda.UpdateEventSourceMappingOutput{}, nil
	case *lambda.GetFunctionConcurrencyInput:
		if a.Disabled[*in.FunctionName] {
			return &lambda.GetFunctionConcurrencyOutput{ReservedConcurrentExecutions: aws.Int32(0)}, nil
		}
		return &lambda.GetFunctionConcurrencyOutput{}, nil
	case *eventbridge.DescribeRuleInput:
		if a.Disabled[*in.Name] {
			return &eventbridge.DescribeRuleOutput{State: eventbridgetypes.RuleStateDisabled}, nil
		}
		return &eventbridge.DescribeRuleOutput{State: eventbridgetypes.RuleStateEnabled}, nil
	case *s3.GetBucketNotificationConfigurationInput:
		// These are the notifications of the template Uploads.
		out := &s3.GetBucketNotificationConfigurationOutput{}
		if !a.Disabled["Notifications"] {
			out.EventBridgeConfiguration = &s3types.EventBridgeConfiguration{}
			out.LambdaFunctionConfigurations = []s3types.LambdaFunctionConfiguration{
				{LambdaFunctionArn: aws.String("arn:aws:lambda:us-east-1:123456789012:function:Main")},
			}
		}
		return out, nil
	default:
		return nil, fmt.Errorf("the test account cannot answer a %T", request)
	}
}
