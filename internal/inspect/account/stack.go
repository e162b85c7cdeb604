package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/smithy-go"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
)

// ErrNoStack means that a stack is not deployed.
var ErrNoStack = errors.New("there is no stack")

// explain turns CloudFormation's refusal of a missing stack into an ErrNoStack. It returns any other error as it is.
func (a *Account) explain(stack string, err error) error {
	if refusal, refused := errors.AsType[smithy.APIError](err); refused && strings.Contains(refusal.ErrorMessage(), "does not exist") {
		return fmt.Errorf("%w %s in %s; deploy it, or choose another with --stage, --stack, --region or --profile",
			ErrNoStack, stack, a.Config.Region)
	}
	return err
}

// ReadTemplate reads a stack's template after its transforms. A parameter that is not given is unknown.
func (a *Account) ReadTemplate(ctx context.Context, stack string, parameters map[string]string) (*cfn.Template, error) {
	input := &cloudformation.GetTemplateInput{StackName: &stack, TemplateStage: types.TemplateStageProcessed}
	answer, err := a.CloudFormation.GetTemplate(ctx, input)
	if err != nil {
		return nil, a.explain(stack, err)
	}
	options := cfn.Options{Parameters: parameters, Deployed: true, Garbled: true}
	template, err := options.Parse(stack, []byte(aws.ToString(answer.TemplateBody)))
	if err != nil {
		return nil, fmt.Errorf("the template of %s: %w", stack, err)
	}
	return template, nil
}

// Resources has the stack's resources, by logical id.
type Resources map[string]types.StackResourceSummary

// PhysicalID is what a Ref to the resource gives, or "" if there is none.
func (r Resources) PhysicalID(logicalID string) string {
	return aws.ToString(r[logicalID].PhysicalResourceId)
}

// ListResources lists what a stack holds.
func (a *Account) ListResources(ctx context.Context, stack string) (Resources, error) {
	resources := Resources{}
	input := &cloudformation.ListStackResourcesInput{StackName: &stack}
	for pages := cloudformation.NewListStackResourcesPaginator(a.CloudFormation, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, a.explain(stack, err)
		}
		for _, resource := range page.StackResourceSummaries {
			resources[aws.ToString(resource.LogicalResourceId)] = resource
		}
	}
	return resources, nil
}

// Values has what a deployed stack was given, and what it gives, by name.
type Values struct{ Parameters, Outputs map[string]string }

// ReadValues reads them. The parameters include those of AWS::StackName, AWS::Region and AWS::AccountId.
func (a *Account) ReadValues(ctx context.Context, stack string) (Values, error) {
	values := Values{Parameters: map[string]string{}, Outputs: map[string]string{}}
	answer, err := a.CloudFormation.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &stack})
	if err != nil {
		return values, a.explain(stack, err)
	}
	described := answer.Stacks[0]
	for _, output := range described.Outputs {
		values.Outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	values.Parameters["AWS::StackName"] = aws.ToString(described.StackName)
	if id, err := arn.Parse(aws.ToString(described.StackId)); err == nil {
		values.Parameters["AWS::Region"] = id.Region
		values.Parameters["AWS::AccountId"] = id.AccountID
	}
	for _, parameter := range described.Parameters {
		// CloudFormation hides the value of a NoEcho parameter.
		if value := aws.ToString(cmp.Or(parameter.ResolvedValue, parameter.ParameterValue)); value != "****" {
			values.Parameters[aws.ToString(parameter.ParameterKey)] = value
		}
	}
	return values, nil
}
