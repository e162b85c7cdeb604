package handler

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/backfill"
	"github.com/s3lambda/s3lambda/internal/operate/why"
)

const (
	whyIsTrue   = "why tells what happened"
	auditIsTrue = "the audit counts what happened"
)

// whyReport and auditRow are what a user's script reads of the commands' JSON, for one consumer.
type whyReport struct {
	Object  *struct{}
	State   string
	Uploads []struct {
		Current bool
		Results []string
	}
}

type auditRow struct {
	Objects, Done, Failed, Running int
	ToSend                         int `json:"to_send"`
}

// deploy gives the commands a stack whose one pipeline is the simulated one, on the world's buckets and table.
func (r *run) deploy() *teststack.Account {
	w := r.bucket
	account := teststack.New(w.t, "Uploads")
	inTemplate := map[string]string{"direct": "main", "sqs": "orders", "sns": "photos", "stepfunctions": "videos"}
	account.Choose(w.t, inTemplate[r.pattern])
	stack, pipeline := account.Stack, account.Stack.Pipelines[0]
	pipeline.Name, pipeline.Bucket = w.function.pipeline, worldInput
	pipeline.Filter, pipeline.Mirror = contract.Filter{}, r.mirror
	if r.pattern == "stepfunctions" {
		pipeline.Steps = []string{firstStep, cdkStep, lastStep}
		pipeline.Functions[0].Step, pipeline.Functions[1].Step = firstStep, lastStep
	}

	functions := map[string]*function{}
	for i, deployedFunction := range pipeline.Functions {
		f := &r.consumers[min(i, len(r.consumers)-1)].function
		deployedFunction.Consumer, functions[deployedFunction.ID] = f.consumer, f
	}
	// The commands have a world of their own, in which no call goes wrong.
	operator := &sandbox{world: w.consumer("operator")}
	stack.Lambda = teststack.Answering(func(ctx context.Context, request any) (any, error) {
		in, asksForVariables := request.(*lambda.GetFunctionConfigurationInput)
		if !asksForVariables {
			return account.Answer(ctx, request)
		}
		f, variables := functions[*in.FunctionName], maps.Clone(account.Variables)
		variables[contract.InputBucketVariable] = worldInput
		variables[contract.OutputBucketVariable] = f.outputBucket
		variables[contract.OutputPrefixVariable] = f.outputPrefix
		return &lambda.GetFunctionConfigurationOutput{Environment: &lambdatypes.EnvironmentResponse{Variables: variables}}, nil
	}).Lambda
	stack.S3, stack.DynamoDB, stack.LedgerTable = operator.s3Client(), w.table, w.function.ledgerTable
	return account
}

// rowsOf is the field "pipelines" of a report's JSON. It has a row for each consumer.
func rowsOf[Row any](r *run, report any, err error) []Row {
	w := r.bucket
	w.check(err)
	encoded, err := json.Marshal(report)
	w.check(err)
	var decoded struct{ Pipelines []Row }
	w.check(json.Unmarshal(encoded, &decoded))
	if len(decoded.Pipelines) != len(r.consumers) {
		w.t.Fatalf("the report does not have a row for each consumer: %s", encoded)
	}
	return decoded.Pipelines
}

func (r *run) newBackfill(account *teststack.Account) *backfill.Backfill {
	job, err := backfill.New(r.bucket.t.Context(), account.Stack)
	r.bucket.check(err)
	return job
}

// backfill sends what the audit finds, which is all that can make up for a lost event.
func (r *run) backfill(account *teststack.Account) {
	_, err := r.newBackfill(account).Send(r.bucket.t.Context(), backfill.Options{})
	r.bucket.check(err)
	sent := account.TakeSent()
	for i, c := range r.consumers {
		var uploads []event.Upload
		for _, message := range sent {
			if r.pattern != "sns" || message.To == account.Stack.Pipelines[0].Functions[i].Queue.ID {
				uploads, r.inWholeSeconds = append(uploads, message.Uploads...), true
			}
		}
		// The backfill sends from many goroutines, in no set order.
		slices.SortFunc(uploads, func(a, b event.Upload) int { return strings.Compare(a.Key, b.Key) })
		c.deliverSoon(uploads...)
	}
}

// judgeReports runs while nothing else does.
func (r *run) judgeReports(account *teststack.Account) {
	ctx := r.bucket.t.Context()
	states := make([]map[string]int, len(r.consumers))
	for i := range states {
		states[i] = map[string]int{}
	}
	for _, key := range simulatedKeys {
		story, err := why.Tell(ctx, account.Stack, "", key)
		for i, report := range rowsOf[whyReport](r, story, err) {
			r.consumers[i].judgeWhy(key, report)
			if report.Object != nil {
				states[i][report.State]++
			}
		}
	}
	audit, err := r.newBackfill(account).Audit(ctx, backfill.Options{})
	for i, row := range rowsOf[auditRow](r, audit, err) {
		r.consumers[i].judgeAudit(row, states[i])
	}
}

func (c *consumer) hasFailure(key string) bool {
	return slices.ContainsFunc(c.failures, func(failed event.Event) bool { return failed.Uploads[0].Key == key })
}

// wasNotTold reports whether the key may have changed with no event that reached the function.
// A pipeline that is no mirror never hears of the deletion that brings an older version back.
func (r *run) wasNotTold(key string) bool {
	isLost := slices.ContainsFunc(r.lost, func(deletion event.Upload) bool { return deletion.Key == key })
	return !r.mended && (isLost || !r.mirror && r.restored[key])
}

func (c *consumer) judgeWhy(key string, report whyReport) {
	r, current := c.run, c.run.current(key)
	if (report.Object == nil) != (current == nil) || report.State == "running" {
		c.violate(whyIsTrue, "of %q it says %+v, and the key holds %v", key, report, current)
	}
	if current == nil {
		return
	}

	isDone := c.hasFinished(current.id)
	if r.mirror {
		isDone = isDone && maps.Equal(c.mirrorOf(key))
	}
	var isTrue bool
	switch report.State {
	case "done":
		isTrue = isDone
	case "failed":
		isTrue = c.hasFailure(key)
	default:
		isTrue = r.wasNotTold(key) || c.hasFailure(key) && !r.failsOn(current.id)
	}
	if !isTrue {
		c.violate(whyIsTrue, "it says that %v is %s; finished: %t, in the failure queue: %t, mended: %t",
			current.id, report.State, isDone, c.hasFailure(key), r.mended)
	}
	c.judgeListedResults(current, report)
}

// judgeListedResults wants each result that holds what the current upload wrote, and no other.
// Those of an upload that is not done may be left out.
func (c *consumer) judgeListedResults(current *simulatedUpload, report whyReport) {
	var got, want []string
	for _, upload := range report.Uploads {
		if upload.Current {
			got = append(got, upload.Results...)
		}
	}
	for key, writer := range c.writers() {
		address := "s3://" + worldOutput + "/" + c.function.outputPrefix + key
		if writer == current.id.label() && (report.State == "done" || slices.Contains(got, address)) {
			want = append(want, address)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		c.violate(whyIsTrue, "it says that %v has the results %q, and those are %q", current.id, got, want)
	}
}

// judgeAudit takes the number of objects that why gave each state.
func (c *consumer) judgeAudit(got auditRow, states map[string]int) {
	want := auditRow{Done: states["done"], Failed: states["failed"]}
	// A deletion that was lost, or that failed, may be due even if it has left no result.
	mayBeDue := 0
	for _, key := range simulatedKeys {
		left, _ := c.mirrorOf(key)
		switch {
		case c.run.current(key) != nil:
			want.Objects++
			want.ToSend++
		case !c.run.mirror:
		case len(left) > 0:
			want.ToSend++
		case c.run.wasNotTold(key) || c.hasFailure(key):
			mayBeDue++
		case !c.run.mended && slices.Contains(c.run.setbacksAt, "HEAD /"+worldInput+"/"+key):
			// A listed upload that could not be looked at has a failed record of its own, which a backfill retires.
			mayBeDue++
		}
	}
	want.ToSend -= want.Done
	want.ToSend += min(max(got.ToSend-want.ToSend, 0), mayBeDue)
	if got != want {
		c.violate(auditIsTrue, "it says %+v, and should say %+v; mended: %t", got, want, c.run.mended)
	}
}
