// Package batch handles a batch of S3 notifications from an SQS queue.
package batch

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/aws/aws-lambda-go/events"

	"github.com/s3lambda/s3lambda/functions/internal/notification"
	"github.com/s3lambda/s3lambda/functions/internal/outcome"
	"github.com/s3lambda/s3lambda/functions/internal/upload"
)

// concurrency is how many messages run at once. They share the function's
// memory, so lower it if your code holds whole objects.
const concurrency = 10

// Handler reports the messages that failed or did not finish, so that SQS
// delivers only those again. The event source must have ReportBatchItemFailures.
type Handler struct{ Runner upload.Runner }

// Handle is the Lambda handler.
func (h Handler) Handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	if len(event.Records) == 0 || slices.ContainsFunc(event.Records, func(m events.SQSMessage) bool { return m.MessageId == "" }) {
		return response, errors.New("not a batch of SQS messages")
	}
	ctx, cancel := outcome.WithMargin(ctx)
	defer cancel()

	done := make([]bool, len(event.Records))
	slots := make(chan struct{}, concurrency)
	var workers sync.WaitGroup
	for i, message := range event.Records {
		slots <- struct{}{}
		if ctx.Err() != nil {
			slog.WarnContext(ctx, "out of time; handing messages back", "messages", len(event.Records)-i)
			break
		}
		workers.Go(func() {
			done[i] = h.handleMessage(ctx, message)
			<-slots
		})
	}
	workers.Wait()

	for i, message := range event.Records {
		if !done[i] {
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: message.MessageId})
		}
	}
	return response, nil
}

func (h Handler) handleMessage(ctx context.Context, message events.SQSMessage) (done bool) {
	uploads, err := notification.Parse([]byte(message.Body))
	if err != nil {
		slog.ErrorContext(ctx, "unrecognised message", "messageId", message.MessageId, "error", err)
		return false
	}
	return h.Runner.Run(ctx, uploads...) == nil
}
