package deployed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// findPipelines takes the pipelines from the manifest in the template's Metadata.
func (s *Stack) findPipelines() error {
	manifest, err := wiring.Manifest(s.Template)
	if err != nil {
		return err
	}
	if len(manifest.Pipelines) == 0 {
		return errors.New("it describes no pipeline; run `s3lambda update` in its project, and deploy it")
	}
	s.AddForeign(manifest)
	s.LedgerTable = s.resources.PhysicalID(manifest.Ledger)
	for _, described := range manifest.Pipelines {
		pipeline, err := s.describedPipeline(described)
		if err != nil {
			return err
		}
		s.AllPipelines = append(s.AllPipelines, pipeline)
	}
	return nil
}

func (s *Stack) describedPipeline(described settings.PipelineManifest) (*Pipeline, error) {
	pipeline := &Pipeline{PipelineManifest: described}
	for _, entry := range described.Functions {
		resource := s.Resource(entry.Function)
		if resource == nil {
			return nil, fmt.Errorf("its manifest names a function %s that it lacks; deploy it again", entry.Function)
		}
		function := s.newFunction(pipeline, resource)
		function.Consumer = entry.Consumer
		function.Step = entry.Step
		function.Queue = s.Resource(entry.Queue)
		pipeline.Functions = append(pipeline.Functions, function)
		if entry.Consumer != "" {
			pipeline.addFailureQueue(s.Resource(entry.FailureQueue), function.Queue, entry.Consumer)
		}
	}
	if len(pipeline.Functions) == 0 {
		return nil, fmt.Errorf("its manifest names no function of pipeline %s; deploy it again", described.Name)
	}

	first := pipeline.Functions[0]
	pipeline.Bucket = s.nameOf(first.Get("Environment", "Variables", contract.InputBucketVariable))
	pipeline.OutputBucket = s.nameOf(first.Get("Environment", "Variables", contract.OutputBucketVariable))
	machine := s.Resource(described.StateMachine)
	if pipeline.Pattern.OnUpload() {
		pipeline.Entry = cmp.Or(machine, s.Resource(described.Topic), first.Queue, first.Resource)
	}
	pipeline.addFailureQueue(s.Resource(described.FailureQueue), pipeline.Entry, "")
	pipeline.addFailureQueue(s.Resource(described.UndeliveredQueue), pipeline.Entry, "")
	if machine != nil {
		pipeline.Runners = append(pipeline.Runners, machine)
	}
	if job := s.Resource(described.GlueJob); job != nil {
		s.addGlue(pipeline, job)
	}
	return pipeline, nil
}

func (p *Pipeline) addFailureQueue(queue, retry *cfn.Resource, consumer string) {
	isKnown := slices.ContainsFunc(p.FailureQueues, func(known FailureQueue) bool { return known.Resource == queue })
	if queue != nil && !isKnown {
		p.FailureQueues = append(p.FailureQueues, FailureQueue{Resource: queue, Consumer: consumer, Retry: retry})
	}
}

// addGlue adds the job and, where a schedule starts it, the state machine and the failure queue that do so.
func (s *Stack) addGlue(pipeline *Pipeline, job *cfn.Resource) {
	for _, rule := range s.All("Events::Rule") {
		for _, start := range wiring.Onward(s.Template, rule) {
			runsJob := slices.ContainsFunc(wiring.Onward(s.Template, start.To), func(hop wiring.Hop) bool { return hop.To == job })
			if runsJob && !slices.Contains(pipeline.Runners, start.To) {
				pipeline.addFailureQueue(wiring.DeadLetterQueue(start.Link.Value).Target(), start.To, "")
				pipeline.Runners = append(pipeline.Runners, start.To)
			}
		}
	}
	pipeline.Runners = append(pipeline.Runners, job)
}
