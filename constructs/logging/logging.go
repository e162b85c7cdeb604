// Package logging makes log groups that expire.
package logging

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// NewGroup makes a log group that goes with its stack. A nil name is generated.
func NewGroup(scope constructs.Construct, id string, name *string, retentionDays int) awslogs.LogGroup {
	group := awslogs.NewLogGroup(scope, &id, &awslogs.LogGroupProps{LogGroupName: name, RemovalPolicy: awscdk.RemovalPolicy_DESTROY})
	// In Go the CDK's enum has names for its values, not numbers.
	group.Node().DefaultChild().(awslogs.CfnLogGroup).SetRetentionInDays(jsii.Number(retentionDays))
	return group
}

// UniqueName is a name under prefix that no other construct or stack has.
func UniqueName(scope constructs.Construct, prefix string) string {
	return prefix + *awscdk.Aws_STACK_NAME() + "-" + (*scope.Node().Addr())[:10]
}
