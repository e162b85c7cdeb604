// Package check finds the faults in a template that deploy cleanly and then fail in silence.
package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// Pipeline applies every rule that needs no account to the pipelines of one name, or to everything if the name is empty.
// An error means that a template cannot be read.
func Pipeline(templates []*cfn.Template, name string) (*Report, error) {
	if name != "" {
		var err error
		templates, err = withPipeline(templates, name)
		if err != nil {
			return nil, err
		}
	}
	report := &Report{Routes: []Route{}, Findings: []Finding{}, Unjudged: []Finding{}, Accepted: []Finding{}}
	for _, t := range templates {
		report.Stacks = append(report.Stacks, t.Stack)
		if err := report.check(t, name); err != nil {
			return nil, fmt.Errorf("%s: %w", t.Stack, err)
		}
	}
	return report, nil
}

// withPipeline returns the templates that have a pipeline of that name.
func withPipeline(templates []*cfn.Template, name string) ([]*cfn.Template, error) {
	var chosen []*cfn.Template
	var names []string
	for _, t := range templates {
		manifest, err := wiring.Manifest(t)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Stack, err)
		}
		for _, pipeline := range manifest.Pipelines {
			names = append(names, pipeline.Name)
			if pipeline.Name == name {
				chosen = append(chosen, t)
			}
		}
	}
	switch {
	case len(names) == 0:
		return nil, errors.New("--pipeline: no template here names its pipelines; leave the flag out")
	case len(chosen) == 0:
		slices.Sort(names)
		return nil, fmt.Errorf("--pipeline: there is no pipeline %q; use one of %s",
			name, strings.Join(slices.Compact(names), ", "))
	}
	return chosen, nil
}

// check applies the rules to each variant of a template, and reports each result once.
func (r *Report) check(t *cfn.Template, pipeline string) error {
	var merged variantResults
	complete, err := t.Variants(func(variant *cfn.Template) error {
		if err := validateAcceptances(variant); err != nil {
			return err
		}
		s, err := newStack(variant, pipeline)
		if err != nil {
			return err
		}
		s.applyRules()
		if merged.count == 0 && t.UnexpandedTransform() == "" {
			r.defaults = append(r.defaults, s)
		}
		merged.add(s)
		return nil
	})
	if err != nil {
		return err
	}

	findings := merged.findings(t)
	if !complete {
		findings = append(findings, Finding{
			Severity:  Unjudged,
			Rule:      coverage,
			Stack:     t.Stack,
			Construct: wholeStack,
			Effect: fmt.Sprintf("its parameters and conditions have more combinations than the %d that were tried; "+
				"give some of them values with --parameter", merged.count),
		})
	}
	r.add(t, findings)
	routes := merged.routes()
	slices.SortStableFunc(routes, func(a, b Route) int { return strings.Compare(a.Pipeline, b.Pipeline) })
	r.Routes = append(r.Routes, routes...)
	return nil
}

func (s *stack) applyRules() {
	s.checkKeyFilters()
	// The transform may add whatever seems to be missing, so no other rule can be sure.
	if transform := s.UnexpandedTransform(); transform != "" {
		s.unjudged(coverage, nil, "%s changes its resources at deploy, so its routes were not checked; "+
			"check the processed template, which --stack NAME reads from a deployed stack", transform)
		return
	}
	s.checkCoverage()
	s.checkNotifications()
	s.checkEventRules()
	s.checkHops()
	s.checkReaders()
	s.checkGlue()
	s.checkAlarms()
}

// checkCoverage says where the rules cannot see.
func (s *stack) checkCoverage() {
	if s.pipeline != "" {
		return
	}
	for _, nested := range s.All("CloudFormation::Stack") {
		s.unjudged(coverage, nested, "it is a nested stack; check its template on its own")
	}
	for _, rule := range s.All("Events::Rule") {
		if pattern := wiring.EventPattern(rule); !pattern.Get("source").Known() {
			s.unjudged(coverage, rule, "its pattern is set at deploy, and may be one for S3's events")
		}
	}
}

// checkHops applies the rules for each step of each route.
func (s *stack) checkHops() {
	type step struct {
		linkOwner *cfn.Resource
		source    string
		address   string
	}
	isChecked := map[step]bool{}
	isEntered := map[*cfn.Resource]bool{}
	for _, hop := range s.hops {
		// Many triggers may share the rest of their way.
		if key := (step{hop.Link.Owner, hop.SourceARN(), hop.Address}); !isChecked[key] {
			isChecked[key] = true
			s.checkSwitches(hop)
			s.checkMessageFilter(hop)
			s.checkDelivery(hop)
			s.checkUndelivered(hop)
		}
		if hop.To != nil && !isEntered[hop.To] {
			isEntered[hop.To] = true
			s.checkDestination(hop.To)
		}
		s.checkWorker(hop)
	}
	s.addRoutes()
}
