package check

import (
	"fmt"
	"slices"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// The defaults of SQS and Lambda.
const (
	defaultRetentionSeconds  = 4 * 24 * 3600
	defaultVisibilitySeconds = 30
	defaultTimeoutSeconds    = 3
	defaultBatchSize         = 10
)

// checkUndelivered asks what becomes of an event that fails on this step.
func (s *stack) checkUndelivered(hop *wiring.Hop) {
	if hop.Sender == wiring.Events || hop.Sender == wiring.SNS || hop.Sender == wiring.Scheduler {
		s.checkSenderFailureQueue(hop)
	}
	if hop.IsAsyncInvoke() {
		s.checkFunctionFailures(hop.To)
		s.checkFailureQualifier(hop)
	}
	if hop.Sender == wiring.SQS && hop.To != nil {
		s.checkVisibility(hop)
		s.checkPartialBatch(hop)
	}
}

func (s *stack) checkSenderFailureQueue(hop *wiring.Hop) {
	address := wiring.DeadLetterQueue(hop.Link.Value)
	queue := address.Target()
	switch {
	case !address.Present():
		s.report(Warning, problem{
			rule:   noFailureQueue,
			at:     hop.From,
			effect: "an event that it cannot deliver to " + label(hop.To, hop.Address) + " is dropped",
			remedy: "give that target or subscription a dead-letter queue",
		})
	case queue == nil:
		s.reportOutsideFailureQueue(hop.From, address)
	case hop.Sender == wiring.Scheduler:
		s.requireRoleToSend(forFailures, caller{hop.From, hop.Link.Get("RoleArn")}, queue, address.Text())
	default:
		s.requireService(forFailures, string(hop.Sender), hop.SourceARN(), queue)
	}
}

func (s *stack) reportOutsideFailureQueue(sender *cfn.Resource, address cfn.Value) {
	s.unjudged(failureQueuePermission, sender, "its failures go to %s, which is outside the template",
		label(nil, address.Text()))
}

func (s *stack) checkFunctionFailures(function *cfn.Resource) {
	destinations := wiring.AsyncFailures(s.Template, function)
	if len(destinations) == 0 {
		s.report(Error, problem{
			rule:   noFailureQueue,
			at:     function,
			effect: "an event is dropped once its retries have failed",
			remedy: "add an on-failure destination, such as a queue",
		})
	}
	for _, address := range destinations {
		s.requireFailureDestination(callerOf(function), address)
		if isFIFO(address.Target(), address.Text()) {
			s.report(Error, problem{
				rule:   fifoDestination,
				at:     function,
				effect: "Lambda cannot send failed events to a FIFO queue or topic",
				remedy: "use a standard one",
			})
		}
	}
}

// requireFailureDestination is for a sender that acts under a role.
func (s *stack) requireFailureDestination(sender caller, address cfn.Value) {
	destination := address.Target()
	if destination == nil || deliveryActions[destination.Type] == "" {
		s.reportOutsideFailureQueue(sender.Resource, address)
		return
	}
	s.requireRoleToSend(forFailures, sender, destination, address.Text())
	if destination.Is("SNS::Topic") && !wiring.HasSubscription(s.Template, destination) {
		s.reportNoSubscriber(destination,
			"it gets failed events and has no subscription in the template, so they may be lost",
			"subscribe a queue to it")
	}
}

// checkDestination applies the rules for a resource that events reach, by whatever way.
func (s *stack) checkDestination(r *cfn.Resource) {
	switch {
	case r.Is("SQS::Queue"):
		s.checkQueueFailures(r)
		if len(wiring.Onward(s.Template, r)) == 0 {
			s.reportNoSubscriber(r, "nothing in the template reads it, and a message that no one reads expires",
				"add an event source mapping, or accept this finding if the reader is elsewhere")
		}
	case r.Is("SNS::Topic") && !wiring.HasSubscription(s.Template, r):
		s.reportNoSubscriber(r, "it has no subscription in the template, and a topic with none drops its events",
			"add a subscription, or accept this finding if they are made elsewhere")
	case r.Is("StepFunctions::StateMachine"):
		s.checkWorkflow(r)
	}
}

func (s *stack) reportNoSubscriber(at *cfn.Resource, effect, remedy string) {
	s.report(Warning, problem{rule: noSubscriber, at: at, effect: effect, remedy: remedy})
}

func (s *stack) checkQueueFailures(queue *cfn.Resource) {
	address := wiring.DeadLetterQueue(queue.Value)
	failures := address.Target()
	switch {
	case !address.Present():
		s.report(Error, problem{
			rule:   noFailureQueue,
			at:     queue,
			effect: "a message that keeps failing is retried until it expires, and is then dropped",
			remedy: "give the queue a dead-letter queue",
		})
	case failures == nil:
		s.reportOutsideFailureQueue(queue, address)
	default:
		s.checkRedriveAllowed(queue, failures)
		s.checkRetention(queue, failures)
	}
}

func (s *stack) checkRedriveAllowed(queue, failures *cfn.Resource) {
	allowPolicy := failures.Get("RedriveAllowPolicy").Document()
	permission := allowPolicy.Get("redrivePermission")
	sources := allowPolicy.Get("sourceQueueArns").List()
	isListed := slices.ContainsFunc(sources, func(arn cfn.Value) bool { return arn.Target() == queue })
	isOpen := !permission.Known() || slices.ContainsFunc(sources, func(arn cfn.Value) bool { return !arn.Known() })
	switch {
	case isListed:
	case isOpen:
		s.unjudged(failureQueuePermission, failures, "its RedriveAllowPolicy is set at deploy")
	case permission.Equals("denyAll"), permission.Equals("byQueue"):
		s.report(Error, problem{
			rule:   failureQueuePermission,
			at:     failures,
			effect: "its RedriveAllowPolicy does not admit " + queue.Path + ", whose failures cannot go there",
			remedy: "add that queue to sourceQueueArns",
		})
	}
}

func (s *stack) checkRetention(queue, failures *cfn.Resource) {
	source, sourceKnown := queue.Get("MessageRetentionPeriod").Number(defaultRetentionSeconds)
	kept, keptKnown := failures.Get("MessageRetentionPeriod").Number(defaultRetentionSeconds)
	switch {
	case !sourceKnown || !keptKnown:
		s.unjudged(shortRetention, failures, "its retention period, or that of %s, is set at deploy", queue.Path)
	case kept < source:
		s.report(Warning, problem{
			rule: shortRetention,
			at:   failures,
			effect: fmt.Sprintf("it keeps messages for %.0f s and %s for %.0f s; a message keeps its age, "+
				"so it can expire on arrival",
				kept, queue.Path, source),
			remedy: "keep messages for 14 days",
		})
	}
}

func (s *stack) checkVisibility(hop *wiring.Hop) {
	queue, function := hop.From, hop.To
	visibility, visibilityKnown := queue.Get("VisibilityTimeout").Number(defaultVisibilitySeconds)
	timeout, timeoutKnown := function.Get("Timeout").Number(defaultTimeoutSeconds)
	window, windowKnown := hop.Link.Get("MaximumBatchingWindowInSeconds").Number(0)
	if !visibilityKnown || !timeoutKnown || !windowKnown {
		s.unjudged(shortVisibility, queue, "its visibility timeout, or its function's timeout, is set at deploy")
		return
	}
	advised := 6*timeout + window
	if visibility >= advised {
		return
	}
	severity, consequence := Warning, "a throttled or slow batch is delivered again meanwhile"
	if visibility < timeout {
		severity, consequence = Error, "Lambda refuses the event source mapping"
	}
	s.report(severity, problem{
		rule: shortVisibility,
		at:   queue,
		effect: fmt.Sprintf("it hides a message for %.0f s and %s may run for %.0f s, so %s",
			visibility, function.Path, timeout, consequence),
		remedy: fmt.Sprintf("set the visibility timeout to %.0f s, which is six timeouts and the batch window", advised),
	})
}

func (s *stack) checkPartialBatch(hop *wiring.Hop) {
	responseTypes := hop.Link.Get("FunctionResponseTypes")
	size, _ := hop.Link.Get("BatchSize").Number(defaultBatchSize)
	noList := problem{rule: noPartialBatch, at: hop.To, remedy: "set ReportBatchItemFailures on the event source mapping"}
	switch {
	case slices.Contains(responseTypes.Texts(), "ReportBatchItemFailures"):
	case !responseTypes.Known():
		s.unjudged(noPartialBatch, hop.To, "its FunctionResponseTypes are set at deploy")
	case s.isGenerated(hop.To):
		noList.effect = "Lambda ignores the list of failed messages that it returns, so they are deleted as done"
		s.report(Error, noList)
	case size != 1:
		noList.effect = "one error makes Lambda repeat the whole batch; " +
			"if its code returns a list of failed messages instead, Lambda ignores it"
		s.report(Warning, noList)
	}
}
