package pipeline

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsglue"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3assets"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// glueVersion has Spark 3.5, Python 3.11 and Iceberg 1.10.
const glueVersion = "5.1"

// GlueJob is a Glue job with a role of its own.
type GlueJob struct {
	Resource awsglue.CfnJob
	// Role runs the job. It cannot start it.
	Role awsiam.Role

	scope     constructs.Construct
	glue      *Glue
	size      settings.Glue
	script    awss3assets.Asset
	arguments map[string]string
	sparkConf []string
}

// newJob prepares a job that can read its code, log, and use the work bucket.
func (g *Glue) newJob(id, scriptPath string, size settings.Glue) *GlueJob {
	scope := constructs.NewConstruct(g.scope, &id)
	logPrefix := uniqueName(scope, "/aws-glue/jobs/")
	script := awss3assets.NewAsset(scope, jsii.String("Script"), &awss3assets.AssetProps{
		Path: jsii.String(projectPath(scriptPath)),
	})
	j := &GlueJob{
		Role:   newRunnerRole(scope, "glue"),
		scope:  scope,
		glue:   g,
		size:   size,
		script: script,
		arguments: map[string]string{
			"--extra-py-files":         *g.library.S3ObjectUrl(),
			"--custom-logGroup-prefix": logPrefix,
			"--TempDir":                urlOf(g.work.under("tmp/glue/")),
			"--aws-region":             *awscdk.Aws_REGION(),
			"--work-url":               urlOf(g.work),
		},
		// The S3 connector would otherwise ask us-east-2, which a VPC endpoint cannot reach.
		sparkConf: []string{"spark.hadoop.fs.s3a.endpoint.region=" + *awscdk.Aws_REGION()},
	}

	for _, asset := range []awss3assets.Asset{j.script, g.library} {
		grant(j.Role, allow("s3:GetObject", asset.Bucket().ArnForObjects(asset.S3ObjectKey())))
	}
	for _, stream := range []string{"error", "output"} {
		logs := g.pipeline.newLogGroup(scope, "Logs-"+stream, jsii.String(logPrefix+"/"+stream))
		grant(j.Role, allow("logs:CreateLogGroup logs:CreateLogStream logs:PutLogEvents", logs.LogGroupArn()))
	}
	g.work.grantObjects(j.Role, "s3:GetObject s3:PutObject s3:DeleteObject s3:AbortMultipartUpload")
	g.work.grantList(j.Role)
	g.work.grantKey(j.Role, encrypt)
	return j
}

// create makes the job, once its arguments are complete. The CDK's PySparkEtlJob
// would grant wildcard actions on the whole asset bucket.
func (j *GlueJob) create() {
	j.arguments["--conf"] = strings.Join(j.sparkConf, " --conf ")
	props := &awsglue.CfnJobProps{
		Command: &awsglue.CfnJob_JobCommandProperty{
			Name:           jsii.String("glueetl"),
			PythonVersion:  jsii.String("3"),
			ScriptLocation: j.script.S3ObjectUrl(),
		},
		Role:              j.Role.RoleArn(),
		GlueVersion:       jsii.String(glueVersion),
		WorkerType:        &j.size.WorkerType,
		NumberOfWorkers:   jsii.Number(j.size.Workers),
		Timeout:           jsii.Number(j.size.Timeout.Minutes()),
		MaxRetries:        jsii.Number(0),
		ExecutionProperty: &awsglue.CfnJob_ExecutionPropertyProperty{MaxConcurrentRuns: jsii.Number(j.size.MaxRuns)},
		DefaultArguments:  j.arguments,
		// A run in Glue's own queue fails after 15 minutes. A start that Glue refuses can wait far longer.
		JobRunQueuingEnabled: false,
	}
	if network := j.glue.Network; network != nil {
		props.Connections = &awsglue.CfnJob_ConnectionsListProperty{Connections: &[]*string{network.Connection.Ref()}}
		network.grantUse(j.Role)
	}
	j.Resource = awsglue.NewCfnJob(j.scope, jsii.String("Job"), props)
	j.Resource.Node().AddDependency(j.Role)
	j.reportFailures()
}

// reportFailures sends the error of any run, however it was started, to the alarm topic.
func (j *GlueJob) reportFailures() {
	all := j.glue.pipeline.all
	role := all.newPublisherRole(j.scope, "ReporterRole", all.AlarmTopic)

	awsevents.NewRule(j.scope, jsii.String("Failed"), &awsevents.RuleProps{
		EventPattern: &awsevents.EventPattern{
			Source:     jsii.Strings("aws.glue"),
			DetailType: jsii.Strings("Glue Job State Change"),
			Detail: &map[string]any{
				"jobName": []*string{j.Resource.Ref()},
				"state":   []string{"FAILED", "TIMEOUT", "ERROR"},
			},
		},
		Targets: ruleTargets(awsevents.RuleTargetConfig{Arn: all.AlarmTopic.TopicArn(), Role: role}),
	})
}
