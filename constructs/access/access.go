// Package access writes IAM by exact action. The CDK's own grants use wildcards.
package access

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// Statement allows actions, given as one space-separated string, on resources.
func Statement(actions string, resources ...*string) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Actions:   jsii.Strings(strings.Fields(actions)...),
		Resources: &resources,
	})
}

// When narrows statement by one condition, and returns it.
func When(statement awsiam.PolicyStatement, operator, key string, value any) awsiam.PolicyStatement {
	statement.AddCondition(&operator, map[string]any{key: value})
	return statement
}

// Grant adds statements to the grantee's own policy.
func Grant(grantee awsiam.IGrantable, statements ...awsiam.PolicyStatement) {
	for _, statement := range statements {
		grantee.GrantPrincipal().AddToPrincipalPolicy(statement)
	}
}

// ForService makes statement admit a service, such as "s3", when it acts for
// this account and, unless that is nil, for sourceARN.
func ForService(statement awsiam.PolicyStatement, service string, sourceARN *string) awsiam.PolicyStatement {
	statement.AddServicePrincipal(jsii.String(service+".amazonaws.com"), nil)
	if sourceARN != nil {
		When(statement, "ArnLike", "aws:SourceArn", sourceARN)
	}
	return When(statement, "StringEquals", "aws:SourceAccount", awscdk.Aws_ACCOUNT_ID())
}

// NewServiceRole makes a role that a service can assume for this account only.
func NewServiceRole(scope constructs.Construct, id, service string) awsiam.Role {
	return awsiam.NewRole(scope, &id, &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(jsii.String(service+".amazonaws.com"), &awsiam.ServicePrincipalOpts{
			Conditions: &map[string]any{"StringEquals": map[string]any{"aws:SourceAccount": awscdk.Aws_ACCOUNT_ID()}},
		}),
	})
}

// Under is the IAM pattern for keys that start with prefix, taken literally.
func Under(prefix string) string {
	return strings.ReplaceAll(prefix, "?", "${?}") + "*"
}

// LocalARN is the ARN of a service's resource in this account and region.
func LocalARN(service, resource string) *string {
	return jsii.Sprintf("arn:%s:%s:%s:%s:%s", *awscdk.Aws_PARTITION(), service, *awscdk.Aws_REGION(), *awscdk.Aws_ACCOUNT_ID(), resource)
}
