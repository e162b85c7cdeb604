package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/policy"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// wholeStack is the construct of a finding that is about no one resource.
const wholeStack = "(the stack)"

// stack is one variant of a template under examination.
type stack struct {
	*cfn.Template
	policies *policy.Judge

	// pipeline is the name of the only pipeline to check, or "".
	pipeline string
	// pipelineOf has the name of the pipeline of each resource that a generated stack's manifest names.
	pipelineOf map[*cfn.Resource]string
	// filterOf has each such pipeline's whole filter, of which its function applies what its triggers cannot.
	filterOf map[string]contract.Filter
	manifest settings.Manifest
	// triggers and hops are those to check.
	triggers []wiring.Trigger
	hops     []*wiring.Hop

	// These are worked out once, as many routes may ask for them.
	failureRules wiring.FailureRules
	alarms       alarmIndex
	network      *network
	failuresOf   map[*cfn.Resource][]cfn.Value
	workflowRead map[workflowInput]bool
	inVPCChecked map[*cfn.Resource]bool

	routes     []Route
	findings   []Finding
	isReported map[Finding]bool
}

func newStack(t *cfn.Template, pipeline string) (*stack, error) {
	s := &stack{
		Template:     t,
		policies:     policy.NewJudge(t),
		pipeline:     pipeline,
		triggers:     wiring.Triggers(t),
		hops:         wiring.Hops(t),
		failureRules: wiring.FindFailureRules(t),
		failuresOf:   map[*cfn.Resource][]cfn.Value{},
		workflowRead: map[workflowInput]bool{},
		inVPCChecked: map[*cfn.Resource]bool{},
		isReported:   map[Finding]bool{},
	}
	if len(s.hops) > wiring.MaxHops || len(s.triggers) > wiring.MaxHops {
		return nil, fmt.Errorf("its routes have over the limit of %d steps between them; split it into stacks",
			wiring.MaxHops)
	}
	if err := s.readManifest(); err != nil {
		return nil, err
	}
	if pipeline != "" {
		s.narrowToPipeline()
	}
	return s, nil
}

func (s *stack) readManifest() error {
	manifest, err := wiring.Manifest(s.Template)
	s.pipelineOf = map[*cfn.Resource]string{}
	s.filterOf = map[string]contract.Filter{}
	s.manifest = manifest
	loadJobs := map[string]string{}
	for _, pipeline := range manifest.Pipelines {
		s.filterOf[pipeline.Name] = pipeline.Filter
		ids := []string{pipeline.Topic, pipeline.StateMachine, pipeline.GlueJob}
		for _, function := range pipeline.Functions {
			ids = append(ids, function.Function, function.Queue)
		}
		for _, id := range ids {
			if r := s.Resource(id); r != nil {
				s.pipelineOf[r] = pipeline.Name
			}
		}
		if job := s.Resource(pipeline.GlueJob); job != nil {
			loadJobs[glueScope(job)] = pipeline.Name
		}
	}
	// The manifest names the job that loads, and not the one beside it that runs DDL.
	for _, job := range s.All("Glue::Job") {
		if name := loadJobs[glueScope(job)]; name != "" && glueScope(job) != "" {
			s.pipelineOf[job] = name
		}
	}
	return err
}

// glueScope is the start of the path that a generated pipeline's Glue resources share, or "".
func glueScope(job *cfn.Resource) string {
	const scope = "Glue/"
	if i := strings.LastIndex(job.Path, scope); i >= 0 {
		return job.Path[:i+len(scope)]
	}
	return ""
}

// narrowToPipeline keeps the triggers that lead to one of the pipeline's resources.
func (s *stack) narrowToPipeline() {
	leadsThere := map[*wiring.Trigger]bool{}
	s.triggers = nil
	for _, hop := range s.hops {
		if s.isChosen(hop.To) && !leadsThere[hop.Trigger] {
			leadsThere[hop.Trigger] = true
			s.triggers = append(s.triggers, *hop.Trigger)
		}
	}
	s.hops = slices.DeleteFunc(s.hops, func(hop *wiring.Hop) bool { return !leadsThere[hop.Trigger] })
}

// isChosen reports whether a resource is in the pipeline to check, or every one is to be checked.
func (s *stack) isChosen(r *cfn.Resource) bool {
	return s.pipeline == "" || s.pipelineOf[r] == s.pipeline
}

// isGenerated reports whether a resource is part of a generated pipeline, so that what it needs is known.
func (s *stack) isGenerated(r *cfn.Resource) bool { return s.pipelineOf[r] != "" }

// bucketLabel names a bucket for a person.
func (s *stack) bucketLabel(name string) string {
	if name == wiring.AnyBucket {
		return "any bucket"
	}
	if bucket := s.Named("arn:aws:s3:::" + name); bucket != nil {
		return bucket.Path
	}
	return cfn.Display(name)
}

// label names a resource for a person, or else gives its address outside the template.
func label(r *cfn.Resource, address string) string {
	switch {
	case r != nil:
		return r.Path
	case address == "":
		return "(no address)"
	default:
		return strings.TrimPrefix(cfn.Display(address), "arn:aws:s3:::")
	}
}

// problem is a finding that is not yet known to apply.
type problem struct {
	rule Rule
	// at is nil for the whole stack.
	at             *cfn.Resource
	effect, remedy string
}

// report skips repeats.
func (s *stack) report(severity Severity, p problem) {
	finding := Finding{
		Severity:  severity,
		Rule:      p.rule,
		Stack:     s.Stack,
		Construct: wholeStack,
		Effect:    cfn.Display(p.effect),
		Remedy:    cfn.Display(p.remedy),
		resource:  p.at,
	}
	if p.at != nil {
		finding.Construct = p.at.Path
	}
	if !s.isReported[finding] {
		s.isReported[finding] = true
		s.findings = append(s.findings, finding)
	}
}

func (s *stack) unjudged(rule Rule, at *cfn.Resource, format string, args ...any) {
	s.report(Unjudged, problem{rule: rule, at: at, effect: fmt.Sprintf(format, args...)})
}

// require reports a problem unless the verdict on a claim, such as "S3 may invoke it", is Yes.
func (s *stack) require(verdict policy.Verdict, claim string, severity Severity, p problem) {
	switch verdict {
	case policy.No:
		s.report(severity, p)
	case policy.Unknown:
		s.unjudged(p.rule, p.at, "whether %s depends on a parameter, or on something outside the template", claim)
	}
}

// takeFindings returns what was found since it was last called.
func (s *stack) takeFindings() []Finding {
	findings := s.findings
	s.findings = nil
	return findings
}
