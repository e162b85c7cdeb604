package redrive

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
)

// handle does the action with one message. The Result is empty if the options do not choose it.
func (s *queueScan) handle(ctx context.Context, received types.Message) Message {
	body := strings.TrimPrefix(aws.ToString(received.Body), "\uFEFF")
	decoded, err := event.Decode([]byte(body))
	recognised := err == nil && decoded.Err() == nil
	message := s.describe(received, decoded)
	if !recognised {
		message.Error = fmt.Sprintf("it holds no S3 event: %.80q", body)
	}

	switch action := s.options.Action; {
	case !s.options.choose(message):
	case action == Discard && s.isNew(message.sent):
		message.Result = TooNew
	case action == Discard:
		message.Result = Discarded
	case !recognised:
		message.Result = Unrecognised
	case action == List:
		message.Result = Listed
		message.Event = []byte(body)
	case len(decoded.Uploads) == 0 && !decoded.Schedule:
		message.Result = Skipped
	case s.failedAgain(message, decoded):
		message.Result = TooNew
	default:
		message.Result = Replayed
		if err := s.replay(ctx, decoded); err != nil {
			message.Result = Refused
			message.Error = err.Error()
		}
	}
	return message
}

func (s *queueScan) describe(received types.Message, decoded event.Event) Message {
	message := Message{
		Pipeline: s.pipeline.Name,
		Consumer: s.queue.Consumer,
		Queue:    s.queue.Path,
		ID:       *received.MessageId,
		Objects:  []event.Upload{},
		Error:    deployed.FailureCause(received, decoded),
		sent:     deployed.SentAt(received),
	}
	for _, upload := range decoded.Uploads {
		message.Objects = append(message.Objects, event.Upload{Bucket: upload.Bucket, Key: upload.Key, Version: upload.Version})
	}
	return message
}

// choose takes a message about several objects if any is chosen, but discards it only if all are.
func (o Options) choose(message Message) bool {
	if o.IDs != nil && !o.IDs[message.ID] {
		return false
	}
	if len(o.Keys) == 0 && len(o.Prefixes) == 0 {
		return true
	}
	chosen := 0
	for _, object := range message.Objects {
		isPrefix := func(prefix string) bool { return strings.HasPrefix(object.Key, prefix) }
		if slices.Contains(o.Keys, object.Key) || slices.ContainsFunc(o.Prefixes, isPrefix) {
			chosen++
		}
	}
	return chosen > 0 && (o.Action != Discard || chosen == len(message.Objects))
}

// failedAgain keeps a replay from looping. Within the scan's first second, an event that it has replayed is new too.
func (s *queueScan) failedAgain(message Message, decoded event.Event) bool {
	_, again := s.replayed.LoadOrStore(fmt.Sprint(decoded.Uploads), true)
	return s.isNew(message.sent) || again && !message.sent.Before(s.beganAtSQS)
}

// replay sends each upload where it would go today, which after a change of filters may be another pipeline.
func (s *queueScan) replay(ctx context.Context, decoded event.Event) error {
	staysHere := !slices.ContainsFunc(decoded.Uploads, func(upload event.Upload) bool {
		return !s.pipeline.Takes(upload.Bucket, upload.Key)
	})
	if staysHere {
		return s.stack.Send(ctx, s.queue.Retry, decoded)
	}
	for _, upload := range decoded.Uploads {
		entries := s.entriesFor(upload)
		if len(entries) == 0 {
			return fmt.Errorf("no pipeline takes %s now; change a filter back, or use --discard", upload.Address())
		}
		for _, entry := range entries {
			if err := s.stack.Send(ctx, entry, event.Event{Uploads: []event.Upload{upload}}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *queueScan) entriesFor(upload event.Upload) []*cfn.Resource {
	if s.pipeline.Takes(upload.Bucket, upload.Key) {
		return []*cfn.Resource{s.queue.Retry}
	}
	var entries []*cfn.Resource
	for _, pipeline := range s.stack.AllPipelines {
		if pipeline.Takes(upload.Bucket, upload.Key) {
			entries = append(entries, pipeline.Entry)
		}
	}
	return entries
}
