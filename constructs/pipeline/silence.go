package pipeline

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// alarmOnSilence counts processed objects in the log. Lambda's own metrics
// would count test events, folder markers and failed messages as well.
func (p *Pipeline) alarmOnSilence(scope constructs.Construct, function awslambda.Function) {
	every, period := p.values.ExpectEvery, p.values.SilencePeriod()
	processed := countOutcome(scope, function, "processed", period)
	alarm := p.all.NewAlarm(scope, "Silent", &awscloudwatch.AlarmProps{
		AlarmDescription: jsii.Sprintf("Nothing was processed for %s. Check the sender and the filter.",
			settings.FormatDuration(every)),
		Metric:             processed,
		ComparisonOperator: awscloudwatch.ComparisonOperator_LESS_THAN_THRESHOLD,
		Threshold:          jsii.Number(1),
		EvaluationPeriods:  jsii.Number(int(every / period)),
		TreatMissingData:   awscloudwatch.TreatMissingData_BREACHING,
	})

	// A new metric has no past, which the alarm would take for silence. CloudWatch's own
	// warm-up period ends after two days, and this alarm can span seven.
	firstDatapoint := awscdk.NewCustomResource(scope, jsii.String("FirstDatapoint"), &awscdk.CustomResourceProps{
		ResourceType: jsii.String("Custom::FirstDatapoint"),
		ServiceToken: p.firstDatapointHandler().FunctionArn(),
		Properties: &map[string]any{
			"Namespace":     metricNamespace,
			"MetricName":    processed.MetricName(),
			"PeriodSeconds": period.Seconds(),
		},
	})
	alarm.Node().AddDependency(firstDatapoint)
}

// firstDatapointHandler returns the stack's one function for first_datapoint.py.
func (p *Pipeline) firstDatapointHandler() awslambda.Function {
	scope := scopeAt(p.all.scope, "FirstDatapointHandler")
	if handler, exists := scope.Node().TryFindChild(jsii.String("Function")).(awslambda.Function); exists {
		return handler
	}
	logs := p.newLogGroup(scope, "Logs", nil)
	handler := awslambda.NewFunction(scope, jsii.String("Function"), &awslambda.FunctionProps{
		Runtime:  awslambda.Runtime_DetermineLatestPythonRuntime(scope),
		Handler:  jsii.String("index.handler"),
		Code:     awslambda.Code_FromInline(jsii.String(inlinePython(firstDatapointSource))),
		Timeout:  duration(5 * time.Minute),
		LogGroup: logs,
		Role:     newRunnerRole(scope, "lambda"),
	})
	// Metrics have no ARN to name.
	anyResource := jsii.String("*")
	p.grantLogs(handler, logs)
	grant(handler,
		when(allow("cloudwatch:PutMetricData", anyResource), "StringEquals", "cloudwatch:namespace", metricNamespace),
		allow("cloudwatch:GetMetricStatistics", anyResource))
	return handler
}
