package deployed

import (
	"cmp"
	"context"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
)

// ShownBuild is how many characters of a build's id are enough to tell it from another.
const ShownBuild = 8

// Consumer is the code that gets each of a pipeline's uploads: its function, one consumer of a topic, or a workflow.
type Consumer struct {
	Pipeline *Pipeline
	// Name is empty unless the pattern is sns.
	Name      string
	Functions []*Function

	InputBucket  string
	OutputBucket string
	OutputPrefix string
	// Builds are those of its functions, as they are deployed now. During a deploy or a rollback they are those
	// that the functions are about to run, since CloudFormation updates the variables before the code.
	Builds []string
	// RetrySpan is about how long an object that always fails takes to use up its tries.
	RetrySpan time.Duration
	// Ledger is nil for a pattern on read.
	Ledger *ledger.Ledger
}

// Consumers reads a pipeline's consumers from the variables of its functions.
func (s *Stack) Consumers(ctx context.Context, pipeline *Pipeline) ([]*Consumer, error) {
	var consumers []*Consumer
	for i, function := range pipeline.Functions {
		variables, err := s.Variables(ctx, function)
		if err != nil {
			return nil, err
		}
		if i == 0 || function.Consumer != "" {
			consumers = append(consumers, s.newConsumer(function, variables))
		}
		consumer := consumers[len(consumers)-1]
		consumer.Functions = append(consumer.Functions, function)
		build := strings.TrimPrefix(variables[contract.BuildVariable], contract.BuildPrefix)
		consumer.Builds = append(consumer.Builds, build)
		consumer.RetrySpan = max(consumer.RetrySpan, retrySpan(function, variables))
	}
	return consumers, nil
}

func (s *Stack) newConsumer(function *Function, variables map[string]string) *Consumer {
	consumer := &Consumer{
		Pipeline:     function.Pipeline,
		Name:         function.Consumer,
		InputBucket:  variables[contract.InputBucketVariable],
		OutputBucket: variables[contract.OutputBucketVariable],
		OutputPrefix: variables[contract.OutputPrefixVariable],
	}
	if function.Pipeline.Pattern.OnUpload() {
		scope := ledger.Scope{Pipeline: function.Pipeline.Name, Consumer: consumer.Name, Bucket: consumer.InputBucket}
		consumer.Ledger = ledger.New(s.DynamoDB, s.LedgerTable, scope)
	}
	return consumer
}

func retrySpan(function *Function, variables map[string]string) time.Duration {
	// Lambda waits one minute, and then two.
	const lambdasGaps = 3 * time.Minute
	tries, _ := strconv.Atoi(variables[contract.TriesVariable]) // Either may be unset.
	span, _ := time.ParseDuration(variables[contract.RetryForVariable])
	return cmp.Or(contract.Backoff{Span: span}.Longest(), lambdasGaps) + time.Duration(tries)*function.Timeout()
}

// Label is PIPELINE or PIPELINE/CONSUMER.
func (c *Consumer) Label() string { return path.Join(c.Pipeline.Name, c.Name) }

// Entry is where to send an upload so that no other consumer gets it.
func (c *Consumer) Entry() *cfn.Resource {
	if c.Name != "" {
		return c.Functions[0].Queue
	}
	return c.Pipeline.Entry
}
