package deployed

import (
	"path"
	"slices"
	"time"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
)

// Pipeline is one of a stack's pipelines.
type Pipeline struct {
	settings.PipelineManifest
	// Entry is the function, queue, topic or state machine that gets each upload. A pattern on read has none.
	Entry *cfn.Resource
	// Bucket is the input bucket's name, or "" if the template does not tell. OutputBucket is also "" if there is none.
	Bucket       string
	OutputBucket string

	Functions     []*Function
	FailureQueues []FailureQueue
	// Runners are its state machines and Glue jobs.
	Runners []*cfn.Resource
}

// Takes reports whether an upload would trigger the pipeline.
func (p *Pipeline) Takes(bucket, key string) bool {
	return p.Entry != nil && (p.Bucket == "" || p.Bucket == bucket) && p.Filter.Matches(key)
}

// FunctionsOf lists a consumer's functions, which are several in a workflow.
func (p *Pipeline) FunctionsOf(consumer string) []*Function {
	return slices.DeleteFunc(slices.Clone(p.Functions), func(f *Function) bool { return f.Consumer != consumer })
}

// StepsWithoutFunction lists a workflow's CDK and Glue steps.
func (p *Pipeline) StepsWithoutFunction() []string {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(step string) bool {
		return slices.ContainsFunc(p.Functions, func(f *Function) bool { return f.Step == step })
	})
}

// Function is a function that runs a pipeline's code.
type Function struct {
	*cfn.Resource
	Pipeline *Pipeline
	Consumer string
	Step     string
	LogGroup string
	// Queue is nil unless the function polls one.
	Queue *cfn.Resource
}

// Label is the pipeline's name, followed by /CONSUMER or /STEP if it has several functions.
func (f *Function) Label() string {
	if len(f.Pipeline.Functions) == 1 && f.Consumer == "" {
		return f.Pipeline.Name
	}
	return path.Join(f.Pipeline.Name, f.Consumer, f.Step)
}

// Timeout is the longest that one invocation takes.
func (f *Function) Timeout() time.Duration {
	const lambdasDefault = 3
	seconds, _ := f.Get("Timeout").Number(lambdasDefault)
	return time.Duration(seconds) * time.Second
}

// FailureQueue is a queue in which events end that could not be processed or delivered.
type FailureQueue struct {
	*cfn.Resource
	// Consumer is set if the queue is one consumer's own.
	Consumer string
	// Retry is the function, queue, topic or state machine that takes its events back.
	Retry *cfn.Resource
}

// Functions lists the functions of the chosen pipelines.
func (s *Stack) Functions() []*Function {
	var functions []*Function
	for _, pipeline := range s.Pipelines {
		functions = append(functions, pipeline.Functions...)
	}
	return functions
}

func (s *Stack) newFunction(pipeline *Pipeline, resource *cfn.Resource) *Function {
	function := &Function{Resource: resource, Pipeline: pipeline}
	function.LogGroup = s.nameOf(resource.Get("LoggingConfig", "LogGroup"))
	if function.LogGroup == "" {
		function.LogGroup = "/aws/lambda/" + *s.ID(resource)
	}
	return function
}
