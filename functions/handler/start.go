// Package handler is what runs in Lambda around your code, for every pattern.
package handler

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/functions/object"
)

// Hooks are the optional functions of your package.
type Hooks struct {
	// OnStart runs before the first object. If it fails, so does the object, and it runs again for the next.
	OnStart func(ctx context.Context) error
	// OnDelete runs when an object of a mirrored bucket is deleted. The object has no Body.
	OnDelete func(ctx context.Context, obj object.Object) error
}

// starter returns a function that calls OnStart until it has succeeded once.
func (h Hooks) starter() func(context.Context) error {
	var mu sync.Mutex
	started := h.OnStart == nil
	return func(ctx context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		if started {
			return nil
		}
		// What OnStart makes may keep the context, and outlives this object.
		if err := h.OnStart(context.WithoutCancel(ctx)); err != nil {
			return fmt.Errorf("OnStart: %w", err)
		}
		started = true
		return nil
	}
}

// Start runs process on each upload. It never returns.
func Start(process object.Processor, hooks Hooks) {
	Serve(newFunction(plainCode(process, hooks)).invoke)
}

// StartStep is Start for a step that shares a state with the workflow's other steps. shouldRun may be nil.
func StartStep[State any](
	process func(context.Context, object.Object, object.Output, *State) error, shouldRun func(State) bool, hooks Hooks,
) {
	Serve(NewStep(process, shouldRun, hooks))
}

// NewStep is StartStep for a program that gets its invocations in some other way.
func NewStep[State any](
	process func(context.Context, object.Object, object.Output, *State) error, shouldRun func(State) bool, hooks Hooks,
) Invoker {
	return newFunction(stepCode(process, shouldRun, hooks)).invoke
}

// function is a Lambda function that handles uploads.
type function struct {
	code code

	pipeline string
	consumer string
	// step is this function's own among steps. Both are empty outside a workflow.
	step   string
	steps  []string
	filter contract.Filter
	// onlyBucket is set if the events come from a topic that other buckets may share.
	onlyBucket string
	mirror     bool
	tries      int
	// retryFor is zero where Lambda times the retries.
	retryFor time.Duration
	// announcesFor is the stack's name, or is empty if outcomes are not announced.
	announcesFor string
	build        string

	outputBucket string
	outputPrefix string
	ledgerTable  string
	// These two are empty in a local run.
	queueURL        string
	failureQueueURL string

	s3       *s3.Client
	sqs      *sqs.Client
	dynamodb ledger.Client
	events   *eventbridge.Client
}

// newFunction sets a function up from its environment.
func newFunction(code code) *function {
	cfg := setUp()
	f := &function{
		code:            code,
		pipeline:        os.Getenv(contract.PipelineVariable),
		consumer:        os.Getenv(contract.ConsumerVariable),
		step:            os.Getenv(contract.StepVariable),
		filter:          filterFromEnvironment(),
		mirror:          os.Getenv(contract.MirrorVariable) == "true",
		build:           buildID,
		outputBucket:    os.Getenv(contract.OutputBucketVariable),
		outputPrefix:    os.Getenv(contract.OutputPrefixVariable),
		ledgerTable:     cmp.Or(os.Getenv(contract.LedgerVariable), "local"),
		queueURL:        os.Getenv(contract.QueueVariable),
		failureQueueURL: os.Getenv(contract.FailureQueueVariable),
		s3:              newS3(cfg),
		sqs:             sqs.NewFromConfig(cfg),
		dynamodb:        newDynamoDB(cfg),
	}
	if f.announcesFor = os.Getenv(contract.NotifyVariable); f.announcesFor != "" {
		f.events = eventbridge.NewFromConfig(cfg)
	}
	if os.Getenv(contract.InputRegionVariable) != "" {
		f.onlyBucket = os.Getenv(contract.InputBucketVariable)
	}
	f.retryFor, _ = time.ParseDuration(os.Getenv(contract.RetryForVariable)) // It may be unset.
	// With no count, it is left to Lambda and SQS to give up on an object.
	f.tries, _ = strconv.Atoi(os.Getenv(contract.TriesVariable))
	if f.step != "" {
		f.steps = strings.Split(os.Getenv(contract.StepsVariable), ",")
	}
	return f
}

func (f *function) ledgerOf(bucket string) *ledger.Ledger {
	return ledger.New(f.dynamodb, f.ledgerTable, ledger.Scope{Pipeline: f.pipeline, Consumer: f.consumer, Bucket: bucket})
}
