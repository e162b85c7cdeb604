// Package patterns is the catalogue: each pattern, setting and starter is described
// here once, for the flags, the wizard, the templates and the docs.
package patterns

import (
	"slices"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
)

// Pattern is one way to run code on S3 objects.
type Pattern struct {
	Name string
	// When says in one line when to choose it.
	When string
	// Notice is a warning shown wherever the pattern is chosen.
	Notice string
	// Instead is offered to those whose account cannot have this pattern.
	Instead *Pattern

	// Diagram draws a pipeline of this pattern, as the body of a Mermaid flowchart.
	Diagram func(*settings.Pipeline) string
	// OnFailure tells a project's owner what becomes of an object that fails.
	OnFailure string
	// Read gives the shell commands that read key from a pipeline that runs on reads.
	Read func(pipeline *settings.Pipeline, key string) string

	Facts Facts
	Fit   func(Workload) Fit
}

// All lists the patterns. The first is the default, and the first four are the main ones.
var All = []*Pattern{direct, sqs, stepFunctions, objectLambda, sns, functionURL}

// Find returns the pattern of that name, or nil.
func Find(name string) *Pattern {
	return find(All, func(p *Pattern) bool { return p.Name == name })
}

// Of returns the pattern of a valid pipeline.
func Of(pipeline *settings.Pipeline) *Pattern {
	return Find(string(pipeline.Pattern))
}

// OnRead reports whether the pattern transforms objects for a reader. The others run on each upload.
func (p *Pattern) OnRead() bool {
	return settings.Pattern(p.Name).OnRead()
}

// uploadsTo draws an upload's way from the input bucket to a node.
func uploadsTo(pipeline *settings.Pipeline, node string) string {
	if pipeline.UsesEventBridge() {
		return "input[(Input)] -- upload --> rule{{EventBridge rule}} --> " + node
	}
	return "input[(Input)] -- upload --> " + node
}

// results draws the way from a function to the output bucket, if the pipeline has one.
func results(pipeline *settings.Pipeline) string {
	if pipeline.NoOutput {
		return ""
	}
	return " --> output[(Output)]"
}

// Outage says how long an outage the tries of a pipeline outlast.
func Outage(pipeline *settings.Pipeline) string {
	switch backoff := (contract.Backoff{Tries: pipeline.Functions()[0].Tries, Span: pipeline.RetryFor}); backoff.Tries {
	case 1:
		return "0s"
	case 2:
		return settings.FormatDuration(backoff.Gap(1))
	default:
		return settings.FormatDuration(backoff.Span)
	}
}

// find returns the first item that passes the test, or nil.
func find[T any](items []*T, test func(*T) bool) *T {
	if index := slices.IndexFunc(items, test); index >= 0 {
		return items[index]
	}
	return nil
}
