// Package deployed opens a stack as it is in an account.
package deployed

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"golang.org/x/time/rate"

	"github.com/s3lambda/s3lambda/internal/inspect/account"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// Stack is a deployed stack.
type Stack struct {
	*cfn.Template
	*account.Account

	// Pipelines are those to work with: all of them, or the one that Choose picked.
	Pipelines []*Pipeline
	// AllPipelines is not narrowed by Choose.
	AllPipelines []*Pipeline
	// Chosen says that Choose picked a pipeline.
	Chosen bool
	// Flags are those that chose the stack, each followed by its value. Another command reaches it with the same.
	Flags []string
	// LedgerTable is the name of the ledger's table, or "".
	LedgerTable string
	// Created is the earliest time that CloudFormation gives for any resource. That is when the stack was
	// created, unless every resource has changed since.
	Created time.Time

	resources account.Resources
	logCalls  *rate.Limiter
}

// Open reads a stack's template, what each resource came to be called, and its pipelines.
func Open(ctx context.Context, in *account.Account, name string) (_ *Stack, err error) {
	stack := &Stack{Account: in, logCalls: rate.NewLimiter(logCallsPerSecond, 1)}
	if stack.Template, err = in.ReadTemplate(ctx, name, nil); err != nil {
		return nil, err
	}
	if stack.resources, err = in.ListResources(ctx, name); err != nil {
		return nil, err
	}
	for _, resource := range stack.resources {
		if changed := resource.LastUpdatedTimestamp; changed != nil && (stack.Created.IsZero() || changed.Before(stack.Created)) {
			stack.Created = *changed
		}
	}
	if err := stack.findPipelines(); err != nil {
		return nil, fmt.Errorf("the template of %s: %w", name, err)
	}
	stack.Pipelines = stack.AllPipelines
	return stack, nil
}

// ID is what a Ref to the resource gives: a queue's URL, a topic's or a
// state machine's ARN, and the name of most others.
func (s *Stack) ID(r *cfn.Resource) *string {
	return aws.String(s.resources.PhysicalID(r.ID))
}

// Choose narrows Pipelines to the one of that name. An empty name leaves them all.
func (s *Stack) Choose(name string) error {
	if name == "" {
		return nil
	}
	var names []string
	for _, pipeline := range s.AllPipelines {
		if pipeline.Name == name {
			s.Pipelines = []*Pipeline{pipeline}
			s.Chosen = true
			return nil
		}
		names = append(names, pipeline.Name)
	}
	return usage.Errorf("--pipeline: %s has no pipeline %q; use one of %s, or deploy it first", s.Stack, name, strings.Join(names, ", "))
}

// Variables reads a function's variables from Lambda. The template will not do, as
// CloudFormation gives other characters than ASCII back as "?".
func (s *Stack) Variables(ctx context.Context, function *Function) (map[string]string, error) {
	input := &lambda.GetFunctionConfigurationInput{FunctionName: s.ID(function.Resource)}
	live, err := s.Lambda.GetFunctionConfiguration(ctx, input)
	if err != nil {
		return nil, err
	}
	if live.Environment == nil {
		return map[string]string{}, nil
	}
	if refusal := live.Environment.Error; refusal != nil {
		return nil, fmt.Errorf("the variables of %s cannot be read: %s", function.Path, aws.ToString(refusal.Message))
	}
	return live.Environment.Variables, nil
}

// nameOf is the name that a value of the template came to have, or "" if only Lambda or the like can tell.
func (s *Stack) nameOf(value cfn.Value) string {
	if resource := value.Target(); resource != nil {
		return *s.ID(resource)
	}
	if text := value.Text(); cfn.IsLiteral(text) {
		return text
	}
	return ""
}
