package wiring

import (
	"slices"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
)

// Sender is the service that passes an event on.
type Sender string

// The senders, by the names of their service principals.
const (
	S3        Sender = "s3"
	SNS       Sender = "sns"
	Events    Sender = "events"
	SQS       Sender = "sqs"
	Pipes     Sender = "pipes"
	Workflow  Sender = "states"
	Scheduler Sender = "scheduler"
	Glue      Sender = "glue"
)

// MaxHops bounds the hops of one template, as each trigger repeats those that it shares with another.
const MaxHops = 50_000

// Hop is one step of an event's way.
type Hop struct {
	// Trigger and Previous are set by Hops. Previous is nil in a trigger's first hop.
	Trigger  *Trigger
	Previous *Hop

	Sender Sender
	// From is the rule, topic, queue or state machine that the event leaves, or the trigger's owner.
	From *cfn.Resource
	// To is nil if Address is outside the template.
	To      *cfn.Resource
	Address string
	// Link is the rule's target, the subscription, the event source mapping, the pipe or the state.
	Link Link
}

// SourceARN is what the sender acts for.
func (h Hop) SourceARN() string {
	if h.Sender == S3 {
		return h.Trigger.BucketARN()
	}
	return h.From.ARN()
}

// IsAsyncInvoke reports whether Lambda's own queue takes the event from here.
func (h Hop) IsAsyncInvoke() bool {
	return h.To.Is("Lambda::Function") && slices.Contains([]Sender{S3, SNS, Events, Scheduler}, h.Sender)
}

// Hops lists every step from each of the template's triggers. It stops once it has more than MaxHops.
func Hops(t *cfn.Template) []*Hop {
	onward := map[*cfn.Resource][]Hop{}
	var hops []*Hop
	follow := func(trigger *Trigger, previous *Hop, from *cfn.Resource) {
		if _, isCached := onward[from]; !isCached {
			onward[from] = Onward(t, from)
		}
		for _, hop := range onward[from] {
			hop.Trigger = trigger
			hop.Previous = previous
			hops = append(hops, &hop)
		}
	}

	for _, trigger := range Triggers(t) {
		next := len(hops)
		switch owner := trigger.Owner; trigger.Kind {
		case Notification:
			hop := newHop(S3, owner, trigger.Destination)
			hop.Trigger = &trigger
			hops = append(hops, &hop)
		case Foreign:
			hops = append(hops, &Hop{Trigger: &trigger, Sender: S3, From: owner, To: owner, Address: owner.ARN(), Link: Link{Owner: owner}})
		default:
			follow(&trigger, nil, trigger.Owner)
		}
		followed := map[*cfn.Resource]bool{}
		for ; next < len(hops); next++ {
			if len(hops) > MaxHops {
				return hops
			}
			if hop := hops[next]; hop.To != nil && !followed[hop.To] {
				followed[hop.To] = true
				follow(&trigger, hop, hop.To)
			}
		}
	}
	return hops
}

func newHop(sender Sender, from *cfn.Resource, address cfn.Value) Hop {
	return Hop{Sender: sender, From: from, To: address.Target(), Address: address.Text(), Link: Link{Owner: from}}
}

// Onward lists the steps out of a rule, a schedule, a topic, a queue or a state machine.
func Onward(t *cfn.Template, from *cfn.Resource) []Hop {
	var hops []Hop
	// With a resourceType, the address may be a bare name.
	add := func(sender Sender, link Link, address cfn.Value, resourceType string) {
		hop := newHop(sender, from, address)
		hop.Link = link
		if resourceType != "" {
			hop.To = address.TargetOf(resourceType)
		}
		hops = append(hops, hop)
	}
	switch {
	case from.Is("Events::Rule"):
		for _, target := range from.Get("Targets").List() {
			add(Events, Link{from, target}, target.Get("Arn"), "")
		}
	case from.Is("Scheduler::Schedule"):
		add(Scheduler, Link{from, from.Get("Target")}, from.Get("Target", "Arn"), "")
	case from.Is("Glue::Trigger"):
		for _, action := range from.Get("Actions").List() {
			if action.Get("JobName").Present() {
				add(Glue, Link{from, action}, action.Get("JobName"), "Glue::Job")
			}
		}
	case from.Is("SNS::Topic"):
		for _, subscription := range Subscriptions(t, from) {
			protocol := subscription.Get("Protocol")
			if protocol.Equals("sqs") || protocol.Equals("lambda") || !protocol.Known() {
				add(SNS, subscription, subscription.Get("Endpoint"), "")
			}
		}
	case from.Is("SQS::Queue"):
		for _, mapping := range t.Pointing("Lambda::EventSourceMapping", "EventSourceArn", from) {
			add(SQS, Link{mapping, mapping.Value}, mapping.Get("FunctionName"), "Lambda::Function")
		}
		for _, pipe := range t.Pointing("Pipes::Pipe", "Source", from) {
			if pipe.Get("Enrichment").Present() {
				add(Pipes, Link{pipe, pipe.Value}, pipe.Get("Enrichment"), "")
			}
			add(Pipes, Link{pipe, pipe.Value}, pipe.Get("Target"), "")
		}
	case from.Is("StepFunctions::StateMachine"):
		isListed := map[string]bool{}
		for _, state := range States(from) {
			address, resourceType := state.Worker()
			if address.Present() && !isListed[address.Text()] {
				isListed[address.Text()] = true
				add(Workflow, Link{from, state.Value}, address, resourceType)
			}
		}
	}
	return hops
}

// Link is the part of a template that joins two resources, with the resource that declares it.
type Link struct {
	Owner *cfn.Resource
	cfn.Value
}

// Subscriptions lists a topic's, whether they are inline or resources of their own.
func Subscriptions(t *cfn.Template, topic *cfn.Resource) []Link {
	var links []Link
	for _, inline := range topic.Get("Subscription").List() {
		links = append(links, Link{topic, inline})
	}
	for _, subscription := range t.Pointing("SNS::Subscription", "TopicArn", topic) {
		links = append(links, Link{subscription, subscription.Value})
	}
	return links
}

// HasSubscription reports whether anything in the template listens to a topic.
func HasSubscription(t *cfn.Template, topic *cfn.Resource) bool {
	return len(Subscriptions(t, topic)) > 0 ||
		len(t.Pointing("Chatbot::SlackChannelConfiguration", "SnsTopicArns", topic)) > 0 ||
		len(t.Pointing("Chatbot::MicrosoftTeamsChannelConfiguration", "SnsTopicArns", topic)) > 0
}
