package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
)

var errUnannounced = errors.New("the outcome could not be sent to EventBridge")

// longestResultList keeps an event within the 64 KB that are billed as one.
const longestResultList = 50_000

// announcement is the detail of the event for a final outcome.
type announcement struct {
	Stack            string            `json:"stack"`
	Pipeline         string            `json:"pipeline"`
	Consumer         string            `json:"consumer,omitempty"`
	Bucket           string            `json:"bucket"`
	Key              string            `json:"key"`
	Version          string            `json:"version,omitempty"`
	ETag             string            `json:"etag,omitempty"`
	Deleted          bool              `json:"deleted,omitempty"`
	State            ledger.State      `json:"state"`
	Error            string            `json:"error,omitempty"`
	Reason           string            `json:"reason,omitempty"`
	Results          []announcedResult `json:"results"`
	ResultCount      int               `json:"resultCount"`
	ResultsTruncated bool              `json:"resultsTruncated"`
}

type announcedResult struct {
	Bucket string `json:"bucket"`
	Key    string `json:"key"`
}

// announce tells the application of a final outcome. If that fails, the event must come again. So
// a repeat is announced too, since it cannot know whether the first announcement got through.
func (a *attempt) announce(ctx context.Context, o outcome) outcome {
	state := a.finalState(o)
	if a.function.announcesFor == "" || state == "" {
		return o
	}
	ctx, cancel := a.delivery.overtime(ctx)
	defer cancel()
	detail, err := a.announcementOf(ctx, o, state)
	if err == nil {
		err = a.function.putEvent(ctx, detail)
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", errUnannounced, err)
		slog.ErrorContext(ctx, "the event is left to be retried", "error", err)
		return outcome{word: event.Failed, err: errors.Join(o.err, err)}
	}
	return o
}

// finalState is empty while more is to come of the upload, and for an event that needs no record.
func (a *attempt) finalState(o outcome) ledger.State {
	switch record := o.record; {
	case o.decision == ledger.GiveUp, o.decision == ledger.Retry && a.request.Action == event.Fail:
		return ledger.Failed
	case o.decision == ledger.Complete, o.decision == ledger.Duplicate:
		return record.State
	case o.decision != ledger.Stale:
		return ""
	case record.State == ledger.Gone:
		return ledger.Gone
	case record.State == ledger.Superseded, record.IsNewerThan(a.request.Upload):
		return ledger.Superseded
	default:
		// Another execution has taken the upload over, and announces its end.
		return ""
	}
}

func (a *attempt) announcementOf(ctx context.Context, o outcome, state ledger.State) (announcement, error) {
	f, upload := a.function, o.upload
	detail := announcement{
		Stack: f.announcesFor, Pipeline: f.pipeline, Consumer: f.consumer,
		Bucket: upload.Bucket, Key: upload.Key, Version: upload.Version, ETag: upload.ETag, Deleted: upload.Deleted,
		State: state, Results: []announcedResult{},
	}
	if o.err != nil {
		detail.Error = shorten(o.err.Error())
	}
	if state != ledger.Done {
		return detail, nil
	}

	results, err := a.ledger.OwnResults(ctx, &o.record)
	detail.Reason, detail.ResultCount = o.record.Reason, len(results)
	size := 0
	for _, result := range results {
		entry := announcedResult{Bucket: cmp.Or(result.Bucket, f.outputBucket), Key: result.Key}
		encoded, _ := json.Marshal(entry) // Strings always encode.
		if size += len(encoded); size > longestResultList {
			detail.ResultsTruncated = true
			break
		}
		detail.Results = append(detail.Results, entry)
	}
	return detail, err
}

func (f *function) putEvent(ctx context.Context, detail announcement) error {
	encoded, _ := json.Marshal(detail) // Strings and numbers always encode.
	answer, err := f.events.PutEvents(ctx, &eventbridge.PutEventsInput{Entries: []types.PutEventsRequestEntry{{
		Source:     aws.String(contract.EventSource),
		DetailType: aws.String("Object Outcome"),
		Detail:     aws.String(string(encoded)),
	}}})
	// EventBridge answers 200 for an entry that it has refused.
	if err == nil && answer.FailedEntryCount > 0 {
		return errors.New(aws.ToString(answer.Entries[0].ErrorCode) + ": " + aws.ToString(answer.Entries[0].ErrorMessage))
	}
	return err
}
