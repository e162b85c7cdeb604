package check

import (
	"context"
	"maps"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/s3lambda/s3lambda/internal/inspect/account"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
)

// DeployedTemplate reads a stack's template, with the values that its parameters were given or else those in overrides.
func DeployedTemplate(ctx context.Context, in *account.Account, stack string, overrides map[string]string) (*cfn.Template, error) {
	values, err := in.ReadValues(ctx, stack)
	if err != nil {
		return nil, err
	}
	maps.Copy(values.Parameters, overrides)
	return in.ReadTemplate(ctx, stack, values.Parameters)
}

// isDeployed reports whether a function, a queue or a topic is among a stack's resources.
func isDeployed(resources account.Resources, address string) bool {
	for id, resource := range resources {
		if deployedDestinationID(aws.ToString(resource.ResourceType), resources.PhysicalID(id)) == destinationID(address) {
			return true
		}
	}
	return false
}

// destinationID writes the ARN of a function, a queue or a topic without its region, its account or any alias.
func destinationID(address string) string {
	const functionParts = 7
	parts := strings.Split(cfn.PlainARN(address), ":")
	return strings.Join(parts[:min(len(parts), functionParts)], ":")
}

// deployedDestinationID is destinationID for a physical id, which is a function's name or a queue's URL.
func deployedDestinationID(resourceType, physicalID string) string {
	switch {
	case strings.HasPrefix(physicalID, "arn:"):
		return destinationID(physicalID)
	case resourceType == "AWS::Lambda::Function":
		return "arn:aws:lambda:::function:" + physicalID
	case resourceType == "AWS::SQS::Queue":
		return "arn:aws:sqs:::" + path.Base(physicalID)
	default:
		return physicalID
	}
}
