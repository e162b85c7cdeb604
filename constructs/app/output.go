package app

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
)

// Output adds a stack output of exactly that name.
func Output(scope constructs.Construct, name string, value *string, description string) {
	awscdk.NewCfnOutput(awscdk.Stack_Of(scope), &name, &awscdk.CfnOutputProps{Value: value, Description: &description})
}
