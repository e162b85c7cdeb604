package policy

import (
	"path"
	"strings"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
)

// glueBucketPrefix starts the names of the buckets that AWSGlueServiceRole covers.
const glueBucketPrefix = "aws-glue-"

func allow(actions string, resources ...any) []cfn.Value {
	var names []any
	for _, name := range strings.Fields(actions) {
		names = append(names, name)
	}
	return []cfn.Value{cfn.ValueOf(map[string]any{"Effect": "Allow", "Action": names, "Resource": resources})}
}

// awsManaged has, for AWS's commonest managed policies, the statements that bear on a pipeline.
var awsManaged = map[string][]cfn.Value{
	"AWSLambdaBasicExecutionRole":                 {},
	"AWSLambdaVPCAccessExecutionRole":             {},
	"AWSXRayDaemonWriteAccess":                    {},
	"AWSXrayWriteOnlyAccess":                      {},
	"CloudWatchLambdaInsightsExecutionRolePolicy": {},
	"CloudWatchLogsFullAccess":                    {},

	"AWSLambdaExecute":                        allow("s3:GetObject s3:PutObject"),
	"AWSLambdaRole":                           allow("lambda:InvokeFunction"),
	"AWSLambdaSQSQueueExecutionRole":          allow("sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes"),
	"AdministratorAccess":                     allow("*"),
	"AmazonS3FullAccess":                      allow("s3:* s3-object-lambda:*"),
	"AmazonS3ObjectLambdaExecutionRolePolicy": allow("s3-object-lambda:WriteGetObjectResponse"),
	"AmazonS3ReadOnlyAccess":                  allow("s3:Get* s3:List*"),
	"AmazonSNSFullAccess":                     allow("sns:*"),
	"AmazonSQSFullAccess":                     allow("sqs:*"),

	"AWSGlueServiceRole": append(
		allow("glue:*"),
		allow("s3:GetObject s3:PutObject", "arn:aws:s3:::"+glueBucketPrefix+"*/*")...,
	),
}

// managedStatements returns the statements of one of AWS's own policies, if it is among those above.
func managedStatements(arn string) (list []cfn.Value, found bool) {
	list, found = awsManaged[path.Base(arn)]
	return list, found && strings.Contains(arn, ":aws:policy/")
}
