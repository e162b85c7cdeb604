package pipeline

import (
	"cmp"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// allow is a statement for actions, given with spaces between them, on resources.
// This package names each action, where the CDK's own grants would use wildcards.
func allow(actions string, resources ...*string) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Actions:   jsii.Strings(strings.Fields(actions)...),
		Resources: &resources,
	})
}

// when narrows statement by one condition, and returns it.
func when(statement awsiam.PolicyStatement, operator, key string, value any) awsiam.PolicyStatement {
	statement.AddCondition(&operator, map[string]any{key: value})
	return statement
}

// grant adds statements to the grantee's own policy.
func grant(grantee awsiam.IGrantable, statements ...awsiam.PolicyStatement) {
	principal := grantee.GrantPrincipal()
	for _, statement := range statements {
		principal.AddToPrincipalPolicy(statement)
	}
}

// source is an AWS service, such as "s3", when it acts for a resource.
type source struct {
	service string
	arn     *string
	// account is the resource's. Empty stands for the stack's own.
	account string
}

func (s source) principal() awsiam.ServicePrincipal {
	return awsiam.NewServicePrincipal(jsii.String(s.service+".amazonaws.com"), nil)
}

func (s source) accountID() *string {
	return cmp.Or(optional(s.account), awscdk.Aws_ACCOUNT_ID())
}

// forService makes statement admit the service when it acts for the source's account and, unless that is nil, its ARN.
func forService(statement awsiam.PolicyStatement, from source) awsiam.PolicyStatement {
	statement.AddPrincipals(from.principal())
	if from.arn != nil {
		when(statement, "ArnLike", "aws:SourceArn", from.arn)
	}
	return when(statement, "StringEquals", "aws:SourceAccount", from.accountID())
}

// newServiceRole makes a role that a service can assume for this account only.
func newServiceRole(scope constructs.Construct, id, service string) awsiam.Role {
	conditions := map[string]any{"StringEquals": map[string]any{"aws:SourceAccount": awscdk.Aws_ACCOUNT_ID()}}
	return awsiam.NewRole(scope, &id, &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(jsii.String(service+".amazonaws.com"), &awsiam.ServicePrincipalOpts{
			Conditions: &conditions,
		}),
	})
}

// newRunnerRole has no condition on its trust. Lambda sets no source keys when it assumes a role, and nothing
// shows that Glue does. Only this account can pass the role to a function or a job.
func newRunnerRole(scope constructs.Construct, service string) awsiam.Role {
	return awsiam.NewRole(scope, jsii.String("Role"), &awsiam.RoleProps{
		AssumedBy: source{service: service}.principal(),
	})
}

// attachPolicy gives a role a policy that is a resource of its own.
func attachPolicy(scope constructs.Construct, id string, role awsiam.IRole, statements ...awsiam.PolicyStatement) awsiam.Policy {
	return awsiam.NewPolicy(scope, &id, &awsiam.PolicyProps{
		Roles:      &[]awsiam.IRole{role},
		Statements: &statements,
	})
}

// localARN is the ARN of a service's resource in this account and region.
func localARN(service, resource string) *string {
	return jsii.Sprintf("arn:%s:%s:%s:%s:%s",
		*awscdk.Aws_PARTITION(), service, *awscdk.Aws_REGION(), *awscdk.Aws_ACCOUNT_ID(), resource)
}
