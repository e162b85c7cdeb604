package workflow

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/machine"
)

const (
	// parkedError is the error of a run whose event is in the failure queue.
	parkedError = "EventParked"
	// serviceRetries rides out about a quarter of an hour of throttling.
	serviceRetries = 12
	// startAllowance lets the function's own timeout come first.
	startAllowance   = 30 * time.Second
	parkingAllowance = 10 * time.Minute
)

// definition is Process, then Next. One Catch around both parks any failure.
func definition(scope constructs.Construct, props Props, fn awslambda.Function) sfn.IChainable {
	process := machine.Task(scope, "Process", *fn.FunctionArn(), props.Processor.Function.Timeout+startAllowance, map[string]any{"ResultPath": "$.result"})
	process.AddRetry(machine.Backoff(serviceRetries, 2*time.Second, "Lambda.TooManyRequestsException",
		"Lambda.ServiceException", "Lambda.AWSLambdaException", "Lambda.SdkClientException", "Lambda.ClientExecutionTimeoutException"))
	process.AddRetry(machine.Backoff(props.Retry.Retries, 10*time.Second, "States.Timeout", "Sandbox.Timedout", "Lambda.Unknown", "States.TaskFailed"))

	if props.Next != nil {
		process.Next(sfn.NewChoice(scope, jsii.String("Is it a folder?"), nil).
			When(sfn.Condition_BooleanEquals(jsii.String("$.result.folder"), jsii.Bool(true)), sfn.NewSucceed(scope, jsii.String("Skip"), nil), nil).
			Otherwise(props.Next))
	}

	work := sfn.NewParallel(scope, jsii.String("Work"), nil).Branch(process)
	parking := park(scope, props)
	// States.ALL does not include the first.
	for _, errorName := range []string{"States.DataLimitExceeded", "States.ALL"} {
		work.AddCatch(parking, &sfn.CatchProps{Errors: jsii.Strings(errorName), ResultPath: jsii.String("$.error")})
	}
	return work
}

func park(scope constructs.Construct, props Props) sfn.IChainable {
	send := machine.Task(scope, "Park", machine.Integration("sqs:sendMessage"), time.Minute, map[string]any{
		"Parameters": map[string]any{
			"QueueUrl":    props.Failures.Queue.QueueUrl(),
			"MessageBody": map[string]any{"event.$": "$$.Execution.Input", "execution.$": "$$.Execution.Id", "error.$": "$.error"},
		},
	})
	send.AddRetry(machine.Backoff(5, time.Second, "States.ALL"))
	return send.Next(sfn.NewFail(scope, jsii.String("Parked"), &sfn.FailProps{
		Error: jsii.String(parkedError),
		Cause: jsii.String("The event and its error are in the failure queue."),
	}))
}

// longestRun allows for every retry, so that the Catch comes before the timeout.
func longestRun(props Props) time.Duration {
	attempts := time.Duration(1 + serviceRetries + props.Retry.Retries)
	return attempts*(props.Processor.Function.Timeout+startAllowance+machine.MaxRetryDelay) + props.NextTimeout + parkingAllowance
}
