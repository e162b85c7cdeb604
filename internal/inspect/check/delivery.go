package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/policy"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// deliveryActions has the action that hands an event to each type of resource.
var deliveryActions = map[string]string{
	"AWS::Events::EventBus":            "events:PutEvents",
	"AWS::Glue::Job":                   "glue:StartJobRun",
	"AWS::Lambda::Function":            "lambda:InvokeFunction",
	"AWS::S3::Bucket":                  "s3:PutObject",
	"AWS::SNS::Topic":                  "sns:Publish",
	"AWS::SQS::Queue":                  "sqs:SendMessage",
	"AWS::StepFunctions::StateMachine": "states:StartExecution",
}

// purpose is what a permission is needed for, which decides how its lack is reported.
type purpose struct {
	rule, keyRule Rule
	severity      Severity
	// consequence ends a sentence such as "its role lacks the action, so ...".
	consequence string
}

var (
	forDelivery = purpose{triggerPermission, destinationKey, Error, "no event gets through"}
	forFailures = purpose{failureQueuePermission, failureQueuePermission, Error, "the events that fail are lost"}
	forAlarms   = purpose{triggerPermission, destinationKey, Warning, "no one hears of the alarm"}
)

// caller is a resource that makes calls, with the role that it makes them under.
type caller struct {
	*cfn.Resource
	role cfn.Value
}

// callerOf is for a function, a job, a pipe or a state machine, which names its own role.
func callerOf(r *cfn.Resource) caller { return caller{r, r.Get("Role").Or(r.Get("RoleArn"))} }

// checkDelivery asks whether an event can make this step at all.
func (s *stack) checkDelivery(hop *wiring.Hop) {
	if hop.Previous == nil && hop.Trigger.Kind == wiring.Foreign {
		s.unjudged(triggerPermission, hop.To, "someone else sends it the events of %s; `s3lambda access` prints what they must have", hop.Trigger.Bucket)
		return
	}
	if hop.Sender == wiring.S3 && isFIFO(hop.To, hop.Address) {
		s.report(Error, problem{
			rule:   fifoDestination,
			at:     cmp.Or(hop.To, hop.From),
			effect: "S3 cannot send to a FIFO queue or topic, so the deploy fails",
			remedy: "use a standard one",
		})
	}
	if hop.To == nil {
		s.unjudged(triggerPermission, hop.From, "it sends to %s, which is outside the template", label(nil, hop.Address))
		return
	}
	if deliveryActions[hop.To.Type] == "" {
		s.unjudged(triggerPermission, hop.To, "no rule covers delivery to an %s, or what follows it", hop.To.Type)
		return
	}

	switch hop.Sender {
	case wiring.Glue:
	case wiring.SQS:
		s.requireRoleToPoll(callerOf(hop.To), hop.From)
	case wiring.Pipes:
		s.requireRoleToPoll(callerOf(hop.Link.Owner), hop.From)
		s.requireRoleToSend(forDelivery, callerOf(hop.Link.Owner), hop.To, hop.Address)
	case wiring.Workflow:
		s.requireRoleToSend(forDelivery, callerOf(hop.From), hop.To, hop.Address)
	default:
		s.requireSender(forDelivery, hop)
	}
}

func isFIFO(r *cfn.Resource, address string) bool {
	return strings.HasSuffix(address, ".fifo") || r != nil && r.Get("FifoQueue").Or(r.Get("FifoTopic")).Equals("true")
}

// requireSender is for a service that sends under the role that it is given, or else under its own name.
func (s *stack) requireSender(purpose purpose, hop *wiring.Hop) {
	role := hop.Link.Get("RoleArn")
	hasResourcePolicy := hop.To.Is("Lambda::Function") || hop.To.Is("SQS::Queue") || hop.To.Is("SNS::Topic")
	if !hasResourcePolicy && hop.From.Is("Events::Rule") {
		role = role.Or(hop.From.Get("RoleArn"))
	}
	switch {
	case role.Present() || !hasResourcePolicy:
		s.requireRoleToSend(purpose, caller{hop.From, role}, hop.To, hop.Address)
	case hop.To.Is("Lambda::Function"):
		s.requireInvocation(purpose, hop)
	default:
		s.requireService(purpose, string(hop.Sender), hop.SourceARN(), hop.To)
	}
}

func (s *stack) requireRoleToPoll(poller caller, queue *cfn.Resource) {
	for _, action := range []string{"sqs:ReceiveMessage", "sqs:DeleteMessage"} {
		s.requireRole(forDelivery, poller, action, queue, s.mayCall(poller.role, action, queue.ARN()))
	}
	s.requireRoleToUseKey(forDelivery, poller, "kms:Decrypt", queue.Get("KmsMasterKeyId"), queue.Path)
}

// requireRoleToSend takes the address too, since a policy may name a function's alias and not the function.
func (s *stack) requireRoleToSend(purpose purpose, sender caller, to *cfn.Resource, address string) {
	role := sender.role
	action := deliveryActions[to.Type]
	verdict := s.mayCall(role, action, to.ARN())
	switch {
	case to.Is("S3::Bucket"):
		objects := policy.Literal(to.ARN()) + "/*"
		verdict = s.policies.RoleMay(role, policy.Request{Action: action, Resource: objects, Any: true})
	case to.Is("Lambda::Function") && strings.HasPrefix(address, "arn:"):
		verdict = max(verdict, s.mayCall(role, action, cfn.PlainARN(address)))
	case to.Is("StepFunctions::StateMachine") && sender.Is("Pipes::Pipe"):
		verdict = max(verdict, s.mayCall(role, "states:StartSyncExecution", to.ARN()))
	}
	s.requireRole(purpose, sender, action, to, verdict)
	s.requireRoleToUseKey(purpose, sender, "kms:GenerateDataKey", to.Get("KmsMasterKeyId"), to.Path)
}

func (s *stack) mayCall(role cfn.Value, action, arn string) policy.Verdict {
	return s.policies.RoleMay(role, policy.Request{Action: action, Resource: policy.Literal(arn)})
}

func (s *stack) requireRole(purpose purpose, c caller, action string, target *cfn.Resource, verdict policy.Verdict) {
	call := action + " on " + target.Path
	effect := fmt.Sprintf("its role lacks %s, so %s", call, purpose.consequence)
	if !c.role.Present() {
		effect = fmt.Sprintf("it has no role with which to call %s, so %s", call, purpose.consequence)
	}
	s.require(verdict, "its role has "+call, purpose.severity, problem{
		rule:   purpose.rule,
		at:     c.Resource,
		effect: effect,
		remedy: "grant its role " + call,
	})
}

func isAWSManagedKey(key cfn.Value) bool { return strings.Contains(key.Text(), "alias/aws/") }

// requireRoleToUseKey takes the key, if there is one, that encrypts what protected names.
func (s *stack) requireRoleToUseKey(purpose purpose, user caller, action string, key cfn.Value, protected string) {
	// Every role in the account may use an AWS managed key, through the service that it belongs to.
	if !key.Present() || isAWSManagedKey(key) {
		return
	}
	// The policy of a key outside the template could allow the call, or withhold it.
	verdict := policy.Unknown
	if own := key.Target(); own != nil {
		verdict = s.mayCall(user.role, action, own.ARN())
	}
	s.require(verdict, "its role may use the key of "+protected, purpose.severity, problem{
		rule:   purpose.keyRule,
		at:     user.Resource,
		effect: fmt.Sprintf("its role lacks %s on the key of %s, so %s", action, protected, purpose.consequence),
		remedy: "grant its role " + action + " on that key",
	})
}

// requireResourcePolicy reports on whether the destination's own policy lets the principal make the call.
func (s *stack) requireResourcePolicy(
	purpose purpose, verdict policy.Verdict, principal, sourceARN, call string, destination *cfn.Resource,
) {
	s.require(verdict, principal+" may deliver to it", purpose.severity, problem{
		rule: purpose.rule,
		at:   destination,
		effect: fmt.Sprintf("its policy does not let %s deliver from %s, so %s",
			principal, label(s.Named(sourceARN), sourceARN), purpose.consequence),
		remedy: fmt.Sprintf("allow %s to call %s, with the source's ARN as a condition", principal, call),
	})
}

// requireService covers both a destination's own policy and its key's.
func (s *stack) requireService(purpose purpose, service, sourceARN string, destination *cfn.Resource) {
	principal := service + ".amazonaws.com"
	action := deliveryActions[destination.Type]
	mayDeliver := s.policies.ServiceMay(service, sourceARN, action, destination)
	s.requireResourcePolicy(purpose, mayDeliver, principal, sourceARN, action, destination)

	key := destination.Get("KmsMasterKeyId")
	keyProblem := problem{
		rule:   purpose.keyRule,
		at:     destination,
		effect: fmt.Sprintf("the policy of its key does not admit %s, so %s", principal, purpose.consequence),
		remedy: fmt.Sprintf("use a customer managed key whose policy gives %s kms:GenerateDataKey and kms:Decrypt",
			principal),
	}
	switch {
	case !key.Present():
	case isAWSManagedKey(key):
		keyProblem.effect = fmt.Sprintf("it is under an AWS managed key, which %s cannot use, so %s",
			principal, purpose.consequence)
		s.report(purpose.severity, keyProblem)
	case key.Target() == nil:
		s.unjudged(purpose.keyRule, destination, "its key is outside the template, and must admit %s", principal)
	default:
		verdict := s.policies.ServiceMay(service, sourceARN, "kms:GenerateDataKey", key.Target())
		s.require(verdict, "its key admits "+principal, purpose.severity, keyProblem)
	}
}
