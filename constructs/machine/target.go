package machine

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/interfaces/interfacesawsevents"
)

// Target is a rule's one target, and grants nothing. The CDK's own targets add
// wildcard actions to keys, and import most of the CDK, which slows every synth.
func Target(config awsevents.RuleTargetConfig) *[]awsevents.IRuleTarget {
	return &[]awsevents.IRuleTarget{&target{&config}}
}

type target struct{ config *awsevents.RuleTargetConfig }

func (t *target) Bind(interfacesawsevents.IRuleRef, *string) *awsevents.RuleTargetConfig {
	return t.config
}
