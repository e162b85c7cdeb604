package why

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/s3lambda/s3lambda/internal/inspect/account"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
)

// checkTrigger looks for whatever is switched off between the bucket and the consumer's code.
// It asks AWS and not the template, since such a change is usually made in the console.
func (e *explainer) checkTrigger(ctx context.Context, report *PipelineReport, consumer *deployed.Consumer) {
	entry := consumer.Pipeline.Entry
	var rules []*wiring.Trigger
	isNotified := false
	for _, hop := range wiring.Hops(e.stack.Template) {
		if hop.Previous != nil || hop.To != entry || !hop.Trigger.OnUpload() {
			continue
		}
		isNotified = isNotified || hop.Trigger.Kind == wiring.Notification
		if hop.Trigger.Kind == wiring.Rule {
			rules = append(rules, hop.Trigger)
		}
	}
	if consumer.Pipeline.Foreign.Bucket != "" {
		report.noteUnchecked("The bucket's notifications", errors.New("someone else keeps them; `s3lambda access` prints what they must have"))
	} else if isNotified || len(rules) > 0 {
		report.noteUnchecked("The bucket's notifications", e.checkBucket(ctx, report, entry, isNotified))
	}
	for _, rule := range e.rulesForKey(rules) {
		report.noteUnchecked("The rule "+rule.Path, e.checkRule(ctx, report, rule))
	}
	// Later steps cannot be why the ledger has no record.
	first := consumer.Functions[0].Resource
	report.noteUnchecked("The concurrency of "+first.Path, e.checkConcurrency(ctx, report, first))
}

// rulesForKey gives all the rules if none matches, as a deployed template has ? for each character beyond ASCII.
func (e *explainer) rulesForKey(triggers []*wiring.Trigger) []*cfn.Resource {
	var all, matching []*cfn.Resource
	for _, trigger := range triggers {
		all = append(all, trigger.Owner)
		if slices.ContainsFunc(trigger.Filters, func(filter wiring.Filter) bool { return filter.Matches(e.key) }) {
			matching = append(matching, trigger.Owner)
		}
	}
	if len(matching) == 0 {
		return slices.Compact(all)
	}
	return slices.Compact(matching)
}

func (e *explainer) checkBucket(ctx context.Context, report *PipelineReport, entry *cfn.Resource, isNotified bool) error {
	present, toEventBridge, err := e.stack.Notifications(ctx, report.Bucket)
	if err != nil {
		return err
	}
	// The id is a function's name, a queue's URL or a topic's ARN.
	id := *e.stack.ID(entry)
	name := id[strings.LastIndexAny(id, ":/")+1:]
	leadsToEntry := func(n account.Notification) bool { return strings.HasSuffix(n.DestinationARN, ":"+name) }

	remedy := e.accountAdvice("To see how to restore it", "s3lambda", "check", "--stack", e.stack.Stack, "--live")
	switch {
	case isNotified && !slices.ContainsFunc(present, leadsToEntry):
		report.addBlock("The bucket has no notification that leads to "+entry.Path+".", remedy)
	case !isNotified && !toEventBridge:
		report.addBlock("The bucket does not send its events to EventBridge.", remedy)
	}
	return nil
}

func (e *explainer) checkRule(ctx context.Context, report *PipelineReport, rule *cfn.Resource) error {
	name := *e.stack.ID(rule)
	input, words := &eventbridge.DescribeRuleInput{Name: &name}, []string{"aws", "events", "enable-rule"}
	// Off the default bus, a rule's id is BUS|NAME.
	if bus, own, hasBus := strings.Cut(name, "|"); hasBus {
		input.EventBusName, name, words = &bus, own, append(words, "--event-bus-name", bus)
	}
	live, err := e.stack.EventBridge.DescribeRule(ctx, input)
	if err == nil && live.State == types.RuleStateDisabled {
		report.addBlock("The rule "+rule.Path+" is disabled, and EventBridge keeps no event for it.",
			e.accountAdvice("To enable the rule", append(words, "--name", name)...))
	}
	return err
}

// checkPause matters to any object that is not done, as its retries wait too.
func (e *explainer) checkPause(ctx context.Context, report *PipelineReport, consumer *deployed.Consumer) {
	mapping := e.stack.Source(consumer.Functions[0])
	if mapping == nil {
		return
	}
	source, err := e.stack.ReadSource(ctx, mapping)
	report.noteUnchecked("The event source mapping "+mapping.Path, err)
	if report.Paused = err == nil && deployed.IsPaused(source); report.Paused {
		report.addBlock("The pipeline is paused, so events wait in its queue.", e.onPipeline(*report, "To release them", "resume"))
	}
}

func (e *explainer) checkConcurrency(ctx context.Context, report *PipelineReport, function *cfn.Resource) error {
	name := e.stack.ID(function)
	live, err := e.stack.Lambda.GetFunctionConcurrency(ctx, &lambda.GetFunctionConcurrencyInput{FunctionName: name})
	if err != nil || live.ReservedConcurrentExecutions == nil || *live.ReservedConcurrentExecutions > 0 {
		return err
	}
	words := []string{"aws", "lambda", "delete-function-concurrency", "--function-name", *name}
	if deployedLimit, _ := function.Get("ReservedConcurrentExecutions").Number(0); deployedLimit > 0 {
		words[2] = "put-function-concurrency"
		words = append(words, "--reserved-concurrent-executions", fmt.Sprint(int(deployedLimit)))
	}
	report.addBlock("The function "+function.Path+" has a reserved concurrency of 0, so it cannot run.",
		e.accountAdvice("To let it run", words...))
	return nil
}
