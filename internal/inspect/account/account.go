// Package account has the calls to AWS that `check` and the commands on a deployed stack share.
package account

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/foreign"
	"github.com/s3lambda/s3lambda/functions/ledger"
)

// Account has a client for each service that the commands call, in one account and region.
type Account struct {
	Config aws.Config
	// Foreign is what the S3 client consults for the home of a bucket.
	Foreign foreign.Buckets

	CloudFormation *cloudformation.Client
	CloudWatch     *cloudwatch.Client
	CloudWatchLogs *cloudwatchlogs.Client
	DynamoDB       ledger.Client
	EventBridge    *eventbridge.Client
	Glue           *glue.Client
	Lambda         *lambda.Client
	S3             *s3.Client
	SNS            *sns.Client
	SQS            *sqs.Client
	StepFunctions  *sfn.Client
}

// New makes the clients.
func New(cfg aws.Config) *Account {
	buckets := foreign.Buckets{}
	// A long backfill or wait shares its quotas with live work, and should outlast some throttling.
	patient := buckets.Configure(cfg.Copy())
	patient.RetryMaxAttempts = cmp.Or(cfg.RetryMaxAttempts, 8)
	return &Account{
		Config:         cfg,
		Foreign:        buckets,
		CloudFormation: cloudformation.NewFromConfig(cfg),
		CloudWatch:     cloudwatch.NewFromConfig(cfg),
		CloudWatchLogs: cloudwatchlogs.NewFromConfig(patient),
		DynamoDB:       dynamodb.NewFromConfig(patient),
		EventBridge:    eventbridge.NewFromConfig(cfg),
		Glue:           glue.NewFromConfig(cfg),
		Lambda:         lambda.NewFromConfig(patient),
		S3:             newS3(patient),
		SNS:            sns.NewFromConfig(cfg),
		SQS:            sqs.NewFromConfig(patient),
		StepFunctions:  sfn.NewFromConfig(patient),
	}
}

// AddForeign notes the homes of a stack's foreign buckets.
func (a *Account) AddForeign(manifest settings.Manifest) {
	for _, pipeline := range manifest.Pipelines {
		if input := pipeline.Foreign; input.Bucket != "" {
			a.Foreign[input.Bucket] = foreign.Home{Account: input.Account, Region: input.Region()}
		}
	}
}
