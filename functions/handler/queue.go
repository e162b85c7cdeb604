package handler

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/functions/object"
)

// A copy of a message carries the id of the first, and the number of copies so far.
const (
	firstIDAttribute = "first-message-id"
	copiesAttribute  = "copies"
)

func copiesOf(message event.Message) int {
	copies, _ := strconv.Atoi(message.Attributes[copiesAttribute]) // The first message has no such attribute.
	return copies
}

// sendToFailureQueue returns nil once the queue has the upload's event and the cause.
func (f *function) sendToFailureQueue(ctx context.Context, upload event.Upload, cause error, d delivery) error {
	ctx, cancel := d.overtime(ctx)
	defer cancel()
	condition := "RetriesExhausted"
	if object.IsPermanent(cause) {
		condition = event.PermanentError
	}
	body := string(event.Failure(upload, condition, shorten(cause.Error())))
	request := &sqs.SendMessageInput{QueueUrl: &f.failureQueueURL, MessageBody: &body}
	if _, err := f.sqs.SendMessage(ctx, request); err != nil {
		err = fmt.Errorf("send to the failure queue: %w", err)
		slog.ErrorContext(ctx, "the event is left to be retried", "key", upload.Key, "error", err)
		return errors.Join(cause, err)
	}
	return nil
}

// lastReceive is the one after which SQS moves a message to the failure queue.
func (f *function) lastReceive() int { return max(f.tries, contract.MinReceives) }

// scheduleRetries has each message come again when it is due, and not after the queue's visibility timeout.
func (b *batch) scheduleRetries(ctx context.Context, messages []event.Message) {
	f := b.function
	if f.queueURL == "" || f.retryFor == 0 {
		return
	}
	postponements := contract.Backoff{Tries: f.tries, Span: f.retryFor}.ForPostponements()
	b.callForEach(ctx, messages, "cannot set the time of a retry", func(ctx context.Context, message event.Message) error {
		receives := copiesOf(message)*(f.lastReceive()-1) + message.Receives
		delay := ledger.WithJitter(postponements.Gap(receives), message.ID, receives)
		if due := b.retryAt[message.ID]; !due.IsZero() {
			delay = max(time.Until(due), 0)
		}
		_, err := f.sqs.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
			QueueUrl: &f.queueURL, ReceiptHandle: &message.ReceiptHandle, VisibilityTimeout: int32(math.Ceil(delay.Seconds())),
		})
		return err
	})
}

// renew replaces each message that is on its last receive with a copy. So no crash can end a message unrecorded.
func (b *batch) renew(ctx context.Context, messages []event.Message) {
	f := b.function
	spent := slices.DeleteFunc(slices.Clone(messages), func(m event.Message) bool {
		return f.queueURL == "" || m.Err != nil || m.Receives < f.lastReceive() || copiesOf(m) >= contract.MaxCopies
	})
	b.callForEach(ctx, spent, "cannot send a message again", func(ctx context.Context, message event.Message) error {
		_, err := f.sqs.SendMessage(ctx, &sqs.SendMessageInput{
			QueueUrl:    &f.queueURL,
			MessageBody: &message.Body,
			MessageAttributes: map[string]types.MessageAttributeValue{
				firstIDAttribute: textAttribute(deliveryID(message)),
				copiesAttribute:  textAttribute(strconv.Itoa(copiesOf(message) + 1)),
			},
			MessageSystemAttributes: map[string]types.MessageSystemAttributeValue{
				"AWSTraceHeader": {DataType: aws.String("String"), StringValue: aws.String(traceOf(message))},
			},
		})
		if err == nil {
			b.settle(message)
		}
		return err
	})
}

// traceOf keeps a copy in the chain of requests of its own message. Lambda's loop detection counts
// along that chain, and would otherwise charge the copy with the count of some other message in the batch.
func traceOf(message event.Message) string {
	id := sha256.Sum256([]byte(message.ID))
	return cmp.Or(message.TraceHeader, fmt.Sprintf("Root=1-%08x-%x", time.Now().Unix(), id[:12]))
}

func textAttribute(value string) types.MessageAttributeValue {
	return types.MessageAttributeValue{DataType: aws.String("String"), StringValue: &value}
}

// deleteSettled does now what Lambda would do once the function has answered.
func (b *batch) deleteSettled(ctx context.Context) {
	f := b.function
	b.mu.Lock()
	messages := b.undeleted
	b.undeleted = nil
	b.mu.Unlock()
	if f.queueURL == "" {
		return
	}
	b.callForEach(ctx, messages, "cannot delete a message", func(ctx context.Context, message event.Message) error {
		request := &sqs.DeleteMessageInput{QueueUrl: &f.queueURL, ReceiptHandle: &message.ReceiptHandle}
		_, err := f.sqs.DeleteMessage(ctx, request)
		return err
	})
}

// callForEach makes many calls at once. One that fails is only logged, since SQS still has the message.
func (b *batch) callForEach(
	ctx context.Context, messages []event.Message, complaint string, call func(context.Context, event.Message) error,
) {
	// Even then, the function must have time to answer.
	ctx, cancel := b.delivery.overtime(ctx)
	defer cancel()
	ctx, cancelEarly := withMargin(ctx)
	defer cancelEarly()

	var calls errgroup.Group
	calls.SetLimit(idleConnections)
	for _, message := range messages {
		calls.Go(func() error { return call(ctx, message) })
	}
	if err := calls.Wait(); err != nil {
		slog.WarnContext(ctx, complaint, "error", err)
	}
}
