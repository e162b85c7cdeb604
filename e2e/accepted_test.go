//go:build e2e

package e2e

// acceptedFinding is a cdk-nag finding that stays. Both fields are regular expressions.
type acceptedFinding struct{ rules, resources, reason string }

var acceptedFindings = []acceptedFinding{}
