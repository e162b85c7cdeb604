package pipeline

import (
	"cmp"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
)

// lintersTimeoutMinutes is the longest timeout that the CDK's validator and cfn-lint know of.
const lintersTimeoutMinutes = 15

// functionQueues are the queues of a function that runs on upload.
type functionQueues struct {
	// work is nil unless the function polls a queue.
	work     awssqs.Queue
	failures awssqs.Queue
	// abandoned, unless it is nil, gets what Lambda gives up on in place of failures.
	abandoned awssqs.Queue
}

// newFunction makes a function, with its role and logs, under an id that does not depend on the pattern.
func (p *Pipeline) newFunction(values settings.Function, queues functionQueues) awslambda.Function {
	scope := scopeAt(p.scope, values.ID)
	props := p.functionProps(scope, values)
	if p.values.Pattern.OnUpload() {
		p.addUploadProps(props, queues)
	}
	p.customize(values.Name(), props)

	code, buildID := p.all.builds[values.Name()].wait()
	props.Code = code
	(*props.Environment)[contract.BuildVariable] = jsii.String(contract.BuildPrefix + buildID)
	function := awslambda.NewFunction(scope, jsii.String("Function"), props)
	if *props.Timeout.ToMinutes(&awscdk.TimeConversionOptions{Integral: jsii.Bool(false)}) > lintersTimeoutMinutes {
		acknowledge(function.Node().DefaultChild().(awscdk.CfnResource), "E3717", "Lambda's API allows 30 minutes.")
	}
	p.grantAccess(function, values, queues)
	p.joinVPC(scope, function, props)

	isFirst := p.Function == nil
	if isFirst {
		p.Function = function
	}
	if name := cmp.Or(values.Consumer, values.Step); name != "" {
		p.Functions[name] = function
	}
	// A later step may rightly see no object, if it is conditional.
	if p.values.ExpectEvery != 0 && (isFirst || values.Consumer != "") {
		p.alarmOnSilence(scope, function)
	}
	p.functions = append(p.functions, settings.FunctionManifest{
		Consumer:     values.Consumer,
		Step:         values.Step,
		Function:     logicalID(function),
		LogGroup:     logicalID(function.LogGroup()),
		Queue:        logicalID(queues.work),
		FailureQueue: logicalID(queues.failures),
	})
	return function
}

func (p *Pipeline) functionProps(scope constructs.Construct, values settings.Function) *awslambda.FunctionProps {
	variables := map[string]*string{contract.InputBucketVariable: p.Input.BucketName()}
	if p.values.FunctionsWriteResults() {
		variables[contract.OutputBucketVariable] = p.Output.BucketName()
	}
	if p.foreign.Account != "" {
		variables[contract.InputAccountVariable] = &p.foreign.Account
	}
	if p.foreign.Topic != "" {
		variables[contract.InputRegionVariable] = jsii.String(p.foreign.Region())
	}
	for name, value := range values.Variables() {
		variables[name] = &value
	}
	architecture := awslambda.Architecture_ARM_64()
	if p.values.Arch == settings.X8664 {
		architecture = awslambda.Architecture_X86_64()
	}
	logs := p.newLogGroup(scope, "Logs", nil)
	// The log explains failures that are still on record. Its events expire, and then it costs nothing.
	logs.ApplyRemovalPolicy(p.all.dataPolicy())

	runtime, handler := awslambda.Runtime_PROVIDED_AL2023(), "bootstrap"
	if values.Language == settings.Python {
		runtime = awslambda.NewRuntime(jsii.String("python"+gobuild.PythonVersion), awslambda.RuntimeFamily_PYTHON, nil)
		handler = contract.PythonFolder + "/s3lambda_shim.handler"
	}
	var layers []awslambda.ILayerVersion
	for i, arn := range p.values.Layers {
		layers = append(layers, awslambda.LayerVersion_FromLayerVersionArn(scope, jsii.Sprintf("Layer%d", i+1), &arn))
	}

	return &awslambda.FunctionProps{
		Runtime:               runtime,
		Handler:               &handler,
		Layers:                &layers,
		Architecture:          architecture,
		Timeout:               duration(values.Timeout),
		MemorySize:            jsii.Number(values.MemoryMB),
		EphemeralStorageSize:  awscdk.Size_Mebibytes(jsii.Number(p.values.TmpMB)),
		LogGroup:              logs,
		LoggingFormat:         awslambda.LoggingFormat_JSON,
		Environment:           &variables,
		EnvironmentEncryption: p.all.companyKey,
		Role:                  newRunnerRole(scope, "lambda"),
	}
}

func (p *Pipeline) addUploadProps(props *awslambda.FunctionProps, queues functionQueues) {
	variables := *props.Environment
	variables[contract.LedgerVariable] = p.all.ledger().TableName()
	variables[contract.FailureQueueVariable] = queues.failures.QueueUrl()
	if queues.work != nil {
		variables[contract.QueueVariable] = queues.work.QueueUrl()
	}
	if p.values.Notify {
		variables[contract.NotifyVariable] = awscdk.Aws_STACK_NAME()
	}

	// Every pattern has this destination, for the events that Lambda is still retrying after a change from direct.
	props.OnFailure = &failureDestination{cmp.Or(queues.abandoned, queues.failures)}
	if p.values.Pattern.Async() {
		props.RetryAttempts = jsii.Number(p.values.Retries)
		props.MaxEventAge = duration(p.values.MaxEventAge)
	}
}

// failureDestination grants nothing. The CDK's own destination would add wildcard actions to the queue's key.
type failureDestination struct{ queue awssqs.Queue }

func (d *failureDestination) Bind(
	constructs.Construct, awslambda.IFunction, *awslambda.DestinationOptions,
) *awslambda.DestinationConfig {
	return &awslambda.DestinationConfig{Destination: d.queue.QueueArn()}
}

// admitToFunction lets a service invoke the function.
func admitToFunction(function awslambda.Function, id string, from source) {
	permission := &awslambda.Permission{Principal: from.principal(), SourceArn: from.arn}
	if from.service == "s3" {
		// Only a bucket's ARN names no account.
		permission.SourceAccount = from.accountID()
	}
	function.AddPermission(&id, permission)
}
