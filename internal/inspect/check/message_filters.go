package check

import (
	"slices"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// checkMessageFilter covers the filters of subscriptions, event source mappings and pipes.
func (s *stack) checkMessageFilter(hop *wiring.Hop) {
	policy := hop.Link.Get("FilterPolicy").Document()
	scope := hop.Link.Get("FilterPolicyScope")
	criteria := hop.Link.Get("FilterCriteria").Or(hop.Link.Get("SourceParameters", "FilterCriteria"))
	isOnAttributes := !scope.Present() || scope.Equals("MessageAttributes")

	switch {
	case hop.Sender != wiring.SNS && hop.Sender != wiring.SQS && hop.Sender != wiring.Pipes:
	case isOnAttributes && needsAnAttribute(policy):
		// The subscription may be meant for another publisher's messages.
		s.report(Warning, problem{
			rule:   neverMatches,
			at:     hop.Link.Owner,
			effect: "its filter policy needs message attributes, and S3's events have none, so it gets none of them",
			remedy: "set FilterPolicyScope to MessageBody, and match the event's own fields",
		})
	case len(policy.Keys()) > 0, !policy.Known(), len(criteria.Get("Filters").List()) > 0:
		s.unjudged(unreadFilter, hop.Link.Owner, "it drops the messages that do not pass its filter, which is not read")
	}
}

func needsAnAttribute(policy cfn.Value) bool {
	return slices.ContainsFunc(policy.Keys(), func(name string) bool {
		return name != "$or" && policy.Get(name).Known() && !mayBeAbsent(policy.Get(name))
	})
}
