package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// maxRouteSteps cuts the description of a longer route, so that the time to write them all stays linear.
const maxRouteSteps = 20

// addRoutes describes each way from a trigger to its end. A state machine and its tasks make one end.
func (s *stack) addRoutes() {
	leadsOn := map[*wiring.Hop]bool{}
	tasks := map[*wiring.Hop][]*wiring.Hop{}
	for _, hop := range s.hops {
		if hop.Sender == wiring.Workflow {
			tasks[hop.Previous] = append(tasks[hop.Previous], hop)
		} else {
			leadsOn[hop.Previous] = true
		}
	}

	// Triggers that differ only in their filters or their events share a line.
	type routeOfBucket struct{ id, source string }
	position := map[routeOfBucket]int{}
	for _, hop := range s.hops {
		if leadsOn[hop] || hop.Sender == wiring.Workflow {
			continue
		}
		route := s.routeTo(hop, tasks[hop])
		key := routeOfBucket{route.id, route.Source}
		if i, isListed := position[key]; isListed {
			s.routes[i].Filters = append(s.routes[i].Filters, route.Filters...)
			continue
		}
		position[key] = len(s.routes)
		s.routes = append(s.routes, route)
	}
	for i := range s.routes {
		s.routes[i].Filters = sortedSet(s.routes[i].Filters)
	}

	for _, trigger := range s.triggers {
		if trigger.Owner.Is("Events::Rule") && len(trigger.Owner.Get("Targets").List()) == 0 {
			s.addRoute(Route{Source: s.bucketLabel(trigger.Bucket), Steps: []string{trigger.Owner.Path}})
		}
	}
}

func (s *stack) addRoute(route Route) {
	route.Stack = s.Stack
	route.id = strings.Join(route.Steps, " ")
	s.routes = append(s.routes, route)
}

func (s *stack) routeTo(last *wiring.Hop, tasks []*wiring.Hop) Route {
	trigger := last.Trigger
	route := Route{Stack: s.Stack, Source: s.bucketLabel(trigger.Bucket)}
	for _, filter := range trigger.Filters {
		if !filter.TakesEveryKey() {
			route.Filters = append(route.Filters, filter.String())
		}
	}

	var ids []string
	for hop := last; hop != nil && len(route.Steps) < maxRouteSteps; hop = hop.Previous {
		route.Steps = append(route.Steps, label(hop.To, hop.Address))
		ids = append(ids, label(hop.To, ""))
		route.Pipeline = cmp.Or(route.Pipeline, s.pipelineOf[hop.To])
		for _, destination := range s.failureDestinations(hop) {
			route.Failures = append(route.Failures, label(destination.Target(), destination.Text()))
		}
	}
	switch trigger.Kind {
	case wiring.Schedule:
		route.Source = trigger.Owner.Path
	case wiring.Rule, wiring.TrailRule:
		route.Steps = append(route.Steps, trigger.Owner.Path)
	}
	slices.Reverse(route.Steps)

	var workers []string
	for _, task := range tasks {
		workers = append(workers, label(task.To, task.Address))
		route.Pipeline = cmp.Or(route.Pipeline, s.pipelineOf[task.To])
	}
	if len(workers) > 0 {
		route.Steps = append(route.Steps, strings.Join(workers, ", "))
	}
	route.Failures = sortedSet(route.Failures)
	route.id = trigger.Owner.ID + " " + strings.Join(ids, " ")
	return route
}

// failureDestinations lists where an event goes if it fails on this step, or at the resource that the step leads to.
func (s *stack) failureDestinations(hop *wiring.Hop) []cfn.Value {
	destinations := wiring.DeadLetterQueue(hop.Link.Value).List()
	if hop.To == nil || hop.To.Is("Lambda::Function") && !hop.IsAsyncInvoke() {
		return destinations
	}
	if _, isCached := s.failuresOf[hop.To]; !isCached {
		s.failuresOf[hop.To] = s.ownFailureDestinations(hop.To)
	}
	return append(destinations, s.failuresOf[hop.To]...)
}

func (s *stack) ownFailureDestinations(r *cfn.Resource) []cfn.Value {
	switch {
	case r.Is("Lambda::Function"):
		return wiring.AsyncFailures(s.Template, r)
	case r.Is("SQS::Queue"):
		return wiring.DeadLetterQueue(r.Value).List()
	case r.Is("StepFunctions::StateMachine"):
		var destinations []cfn.Value
		for _, sender := range wiring.CatchSenders(r) {
			destinations = append(destinations, sender.Recipient())
		}
		for _, rule := range s.failureRules.Of(r) {
			for _, target := range rule.Get("Targets").List() {
				destinations = append(destinations, target.Get("Arn"))
			}
		}
		return destinations
	default:
		return nil
	}
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
