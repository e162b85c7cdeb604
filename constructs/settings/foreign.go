package settings

import (
	"regexp"
	"slices"
	"strings"
)

// EventTargetOutput names the stack output that has the ARN to which another account must send a bucket's events.
const EventTargetOutput = "EventTargetArn"

var topicARN = regexp.MustCompile(`^arn:aws[a-z-]*:sns:[a-z0-9-]+:\d{12}:[\w-]{1,256}$`)

// Foreign describes an input bucket whose events someone else arranges. It is zero for any other.
type Foreign struct {
	Bucket string `json:"bucket"`
	// Account is the bucket's, unless that is the stack's own.
	Account string `json:"account,omitempty"`
	// Topic is the ARN of the topic that has the bucket's events, if they come that way.
	Topic string `json:"topic,omitempty"`
}

// Region is empty unless there is a topic. S3 sends only to a topic in the bucket's own region.
func (f Foreign) Region() string { return RegionOf(f.Topic) }

// RegionOf is the region in an ARN, or "".
func RegionOf(arn string) string { return arnPart(arn, 3) }

// AccountOf is the account in an ARN, or "".
func AccountOf(arn string) string { return arnPart(arn, 4) }

func arnPart(arn string, index int) string {
	if parts := strings.Split(arn, ":"); index < len(parts) {
		return parts[index]
	}
	return ""
}

// ForeignInput says who arranges a pipeline's events.
func (c Config) ForeignInput(pipeline *Pipeline) Foreign {
	input := Foreign{Bucket: c.InputOf(pipeline).Existing, Topic: pipeline.Topic}
	if input.Bucket == c.Bucket {
		input.Account = c.BucketAccount
	}
	for _, other := range c.Pipelines {
		if other.Bucket == input.Bucket {
			setIfZero(&input.Account, other.BucketAccount)
		}
	}
	if input.Bucket == "" || input.Account == "" && input.Topic == "" {
		return Foreign{}
	}
	return input
}

func (p *Problems) checkTopic(field, arn string) {
	switch {
	case arn == "", topicARN.MatchString(arn):
	case strings.HasSuffix(arn, ".fifo"):
		p.Addf(field, "S3 and CloudWatch cannot send to a FIFO topic; name a standard one")
	default:
		p.Addf(field, "%q is not a topic's ARN; write it like arn:aws:sns:us-east-1:123456789012:NAME", arn)
	}
}

// validateForeign refuses what cannot work without the bucket's owner, or with someone else's topic.
func (c Config) validateForeign(p *Pipeline) (problems Problems) {
	problems.checkTopic("Topic", p.Topic)
	input := c.ForeignInput(p)
	refuse := func(isWrong bool, field, with, message string) {
		if isWrong {
			problems.AddPairf(field, with, "%s", message)
		}
	}
	refuse(p.Topic != "" && input.Bucket == "", "Topic", "Bucket", "it has the events of an existing bucket; name that bucket")
	refuse(p.Topic != "" && p.Pattern.OnRead(), "Topic", "Pattern", "a read sends no event; remove it")
	refuse(p.Topic != "" && p.Pattern.HasSteps(), "Topic", "Pattern", "SNS cannot start a workflow; "+
		"use "+PatternNames(func(p Pattern) bool { return p.OnUpload() && !p.HasSteps() })+", or have the bucket send to EventBridge")
	refuse(p.Topic != "" && p.Via == EventBridge, "Topic", "Via", "the events come either from the topic or from EventBridge; remove one")
	refuse(input.Account != "" && p.Pattern == ObjectLambda, "BucketAccount", "Pattern",
		"Object Lambda would put an access point on the other account's bucket; use "+string(FunctionURL))
	refuse(input != Foreign{} && p.OutputPrefix != "", "OutputPrefix", "Bucket",
		"someone else decides where this bucket's events go, so results there could start a loop; remove it")
	return problems
}

// ValidateRegion holds the settings to the region of their stack, which may be known only at synth.
func (c Config) ValidateRegion(region string) (problems Problems) {
	for _, existing := range []struct{ field, arn string }{{"KMSKey", c.KMSKey}, {"AlarmTopic", c.AlarmTopic}} {
		if own := RegionOf(existing.arn); own != "" && own != region {
			problems.AddPairf(existing.field, "Region", "it is in %s, and can serve a stack only there; use one in %s", own, region)
		}
	}
	for _, p := range c.Pipelines {
		isCutOff := p.VPC != nil && !slices.Contains(p.VPC.Has, "nat") ||
			p.Glue != nil && p.Glue.Network.Kind != NoNetwork && !slices.Contains(p.Glue.Network.Has, "nat")
		if own := RegionOf(p.Topic); own != "" && own != region && isCutOff {
			message := "a VPC endpoint cannot reach the bucket in " + own + "; use a VPC that has a NAT gateway, or deploy to that region"
			problems = append(problems, Problem{Pipeline: p.Name, Field: "Topic", With: "Region", Message: message})
		}
	}
	return problems
}

// NeedsAccess reports whether someone must admit the stack to a bucket, topic or key that it does not change.
func (c Config) NeedsAccess() bool {
	isForeign := func(p *Pipeline) bool { return c.ForeignInput(p) != Foreign{} }
	return c.KMSKey != "" || c.AlarmTopic != "" || slices.ContainsFunc(c.Pipelines, isForeign)
}
