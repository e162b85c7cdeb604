// Package stage lets one project deploy several times in one account, as
// `cdk deploy -c stage=prod`.
package stage

import (
	"fmt"
	"regexp"

	"github.com/aws/constructs-go/constructs/v10"
)

var validStage = regexp.MustCompile(`^[a-z][a-z0-9]{0,11}$`)

// Name returns base, followed by -STAGE if there is a stage.
func Name(scope constructs.Construct, base string) string {
	stage := contextValue(scope, "stage")
	if stage == "" {
		return base
	}
	if !validStage.MatchString(stage) {
		panic(fmt.Errorf("stage: %q cannot be part of a name; use up to 12 of a-z and 0-9, starting with a letter", stage))
	}
	return base + "-" + stage
}

// Bucket returns the existing bucket to use. Two stacks on one bucket would
// compete for its events, so a stage must name its own with -c bucket=NAME.
func Bucket(scope constructs.Construct, unstaged string) string {
	if name := contextValue(scope, "bucket"); name != "" {
		return name
	}
	if stage := contextValue(scope, "stage"); stage != "" {
		panic(fmt.Errorf("bucket: stage %q would share %q with the other deployments; add -c bucket=NAME", stage, unstaged))
	}
	return unstaged
}

func contextValue(scope constructs.Construct, key string) string {
	if value := scope.Node().TryGetContext(&key); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}
