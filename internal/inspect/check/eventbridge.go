package check

import (
	"strings"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/policy"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// eventSources is what a template does to put S3's events on a bus.
type eventSources struct {
	// sending has the verdict on each bucket whose notifications the template sets, and the best of them under AnyBucket.
	sending map[string]policy.Verdict
	// fedBuses has the buses to which a rule forwards events.
	fedBuses map[*cfn.Resource]bool
}

func (s *stack) findEventSources() eventSources {
	sources := eventSources{sending: map[string]policy.Verdict{}, fedBuses: map[*cfn.Resource]bool{}}
	for _, c := range wiring.Configurations(s.Template) {
		bridge := c.Get("EventBridgeConfiguration")
		enabled := bridge.Get("EventBridgeEnabled")
		verdict := policy.No
		switch {
		case !enabled.Known():
			verdict = policy.Unknown
		case bridge.Present() && !enabled.Equals("false"):
			verdict = policy.Yes
		}
		sources.sending[c.Bucket] = max(sources.sending[c.Bucket], verdict)
		sources.sending[wiring.AnyBucket] = max(sources.sending[wiring.AnyBucket], verdict)
	}
	for _, rule := range s.All("Events::Rule") {
		for _, hop := range wiring.Onward(s.Template, rule) {
			sources.fedBuses[hop.To] = true
		}
	}
	return sources
}

// checkEventRules asks whether each rule on S3's events can fire, and for the events that it is meant for.
func (s *stack) checkEventRules() {
	sources := s.findEventSources()
	trails := s.findTrails()
	isChecked := map[*cfn.Resource]bool{}
	for _, trigger := range s.triggers {
		switch trigger.Kind {
		case wiring.Rule:
			s.checkBucketSends(trigger, sources)
		case wiring.TrailRule:
			s.checkTrail(trigger, trails)
		default:
			continue
		}
		if trigger.Bucket == wiring.AnyBucket {
			s.checkAnyBucket(trigger)
		}
		// A rule has a trigger for each of its buckets.
		if rule := trigger.Owner; !isChecked[rule] {
			isChecked[rule] = true
			s.checkBus(rule, sources)
			s.checkPattern(trigger)
			s.checkPrefixAndSuffix(rule)
			s.checkMultipart(trigger, []wiring.Trigger{trigger})
			if len(rule.Get("Targets").List()) == 0 {
				s.reportNoSubscriber(rule, "it has no target, so its events go nowhere", "give it a target")
			}
		}
	}
}

func (s *stack) checkBucketSends(trigger wiring.Trigger, sources eventSources) {
	verdict := sources.sending[trigger.Bucket]
	isOwnBucket := s.Named(trigger.BucketARN()) != nil
	switch {
	case verdict == policy.Yes:
	case verdict == policy.No && isOwnBucket:
		s.reportEventBridgeOff(trigger)
	default:
		s.unjudged(eventBridgeOff, trigger.Owner,
			"it fires only if its bucket sends events to EventBridge, which the template does not settle")
	}
}

func (s *stack) reportEventBridgeOff(trigger wiring.Trigger) {
	s.report(Error, problem{
		rule:   eventBridgeOff,
		at:     trigger.Owner,
		effect: s.bucketLabel(trigger.Bucket) + " sends nothing to EventBridge, so the rule never fires",
		remedy: "enable EventBridge notifications on the bucket",
	})
}

func (s *stack) checkAnyBucket(trigger wiring.Trigger) {
	pattern := wiring.EventPattern(trigger.Owner)
	if wiring.BucketMatchers(pattern).Or(pattern.Get("resources")).Present() || wiring.HasAlternatives(pattern) {
		return
	}
	effect := "it names no bucket, so it fires for each one in the account that sends events, " +
		"even one that holds its own results"
	if trigger.Kind == wiring.Rule && !pattern.Get("detail-type").Present() {
		effect += ", and for deletes and every other type of event"
	}
	s.report(Warning, problem{
		rule:   anyBucket,
		at:     trigger.Owner,
		effect: effect,
		remedy: "name the bucket and the detail-type in its pattern",
	})
}

func (s *stack) checkBus(rule *cfn.Resource, sources eventSources) {
	name := rule.Get("EventBusName")
	if !name.Present() || name.Text() == "default" || strings.HasSuffix(name.Text(), ":event-bus/default") {
		return
	}
	bus := name.TargetOf("Events::EventBus")
	switch {
	case bus != nil && sources.fedBuses[bus]:
		// A policy opens the bus to other accounts, which may forward their events to it.
	case bus == nil, bus.Get("Policy").Present(), len(s.Pointing("Events::EventBusPolicy", "EventBusName", bus)) > 0:
		s.unjudged(neverMatches, rule,
			"S3 sends only to the default event bus, and nothing in the template forwards its events to %s",
			label(bus, name.Text()))
	default:
		s.reportNeverFires(neverMatches, rule,
			"it is on the event bus "+bus.Path+", and S3 sends only to the default one",
			"move it to the default bus, or add a rule there that forwards the events")
	}
}
