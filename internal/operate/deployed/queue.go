package deployed

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
)

// DepthLag is how far behind SQS's counts can be, by its API reference.
const DepthLag = time.Minute

// Depth is SQS's estimate of a queue's messages. It can be DepthLag out of date.
type Depth struct {
	Waiting int
	// InFlight messages have been received, and neither deleted nor released.
	InFlight int
	// Delayed messages were sent with a delay that has not passed.
	Delayed int
}

// Total counts the messages in any state.
func (d Depth) Total() int { return d.Waiting + d.InFlight + d.Delayed }

// QueueDepth asks for a queue's Depth.
func (s *Stack) QueueDepth(ctx context.Context, queue *cfn.Resource) (Depth, error) {
	const waitingName = types.QueueAttributeNameApproximateNumberOfMessages
	const inFlightName = types.QueueAttributeNameApproximateNumberOfMessagesNotVisible
	const delayedName = types.QueueAttributeNameApproximateNumberOfMessagesDelayed
	answer, err := s.SQS.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl:       s.ID(queue),
		AttributeNames: []types.QueueAttributeName{waitingName, inFlightName, delayedName},
	})
	if err != nil {
		return Depth{}, err
	}
	waiting, waitingErr := strconv.Atoi(answer.Attributes[string(waitingName)])
	inFlight, inFlightErr := strconv.Atoi(answer.Attributes[string(inFlightName)])
	delayed, delayedErr := strconv.Atoi(answer.Attributes[string(delayedName)])
	return Depth{Waiting: waiting, InFlight: inFlight, Delayed: delayed}, errors.Join(waitingErr, inFlightErr, delayedErr)
}

const (
	// ReceiveVisibility is how long Receive hides a message. After a kill, the next reader waits this long for it.
	ReceiveVisibility = 15 * time.Second
	messagesAtOnce    = 10
)

// Receive waits up to a second for a batch of messages.
func (s *Stack) Receive(ctx context.Context, queue *cfn.Resource) (*sqs.ReceiveMessageOutput, error) {
	return s.SQS.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl:                    s.ID(queue),
		MaxNumberOfMessages:         messagesAtOnce,
		VisibilityTimeout:           int32(ReceiveVisibility.Seconds()),
		WaitTimeSeconds:             1,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameSentTimestamp},
		MessageAttributeNames:       []string{"All"},
	})
}

// SentAt is when a received message entered its first queue.
func SentAt(message types.Message) time.Time {
	stamp := message.Attributes[string(types.MessageSystemAttributeNameSentTimestamp)]
	milliseconds, _ := strconv.ParseInt(stamp, 10, 64) // A message with no stamp counts as old.
	return time.UnixMilli(milliseconds)
}

var staleReceipt = regexp.MustCompile(`Invalid|NotInflight`)

// Hide sets how much longer a received message stays hidden.
func (s *Stack) Hide(ctx context.Context, queue *cfn.Resource, receipt *string, duration time.Duration) error {
	_, err := s.SQS.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl:          s.ID(queue),
		ReceiptHandle:     receipt,
		VisibilityTimeout: int32(duration.Seconds()),
	})
	// Such a message's time has run out, so it is visible already.
	if refusal, refused := errors.AsType[smithy.APIError](err); refused && staleReceipt.MatchString(refusal.ErrorCode()) {
		return nil
	}
	return err
}

// Release makes received messages visible again, and so keeps their alarm firing. The receipts are by message id.
func (s *Stack) Release(ctx context.Context, queue *cfn.Resource, receipts map[string]*string) error {
	var group errgroup.Group
	group.SetLimit(messagesAtOnce)
	for _, receipt := range receipts {
		group.Go(func() error { return s.Hide(ctx, queue, receipt, 0) })
	}
	return group.Wait()
}
