package teststack

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
)

// message has its id as its receipt.
type message struct {
	id, body      string
	sent, visible time.Time
}

// Enqueue puts a message in a queue.
func (a *Account) Enqueue(queue string, sent time.Time, body []byte) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.lastID++
	a.queues[queue] = append(a.queues[queue], &message{id: fmt.Sprint("m", a.lastID), body: string(body), sent: sent})
}

// Held counts the messages in a queue.
func (a *Account) Held(queue string) (visible, hidden int) {
	a.lock.Lock()
	defer a.lock.Unlock()
	for _, m := range a.queues[queue] {
		if m.visible.After(time.Now()) {
			hidden++
		}
	}
	return len(a.queues[queue]) - hidden, hidden
}

// receive takes a tenth of a second, or the whole wait if there is no message.
func (a *Account) receive(in *sqs.ReceiveMessageInput) *sqs.ReceiveMessageOutput {
	out := &sqs.ReceiveMessageOutput{}
	a.lock.Lock()
	for _, m := range a.queues[*in.QueueUrl] {
		if len(out.Messages) < int(in.MaxNumberOfMessages) && !m.visible.After(time.Now()) {
			m.visible = time.Now().Add(time.Duration(in.VisibilityTimeout) * time.Second)
			out.Messages = append(out.Messages, types.Message{
				MessageId:     &m.id,
				ReceiptHandle: &m.id,
				Body:          &m.body,
				Attributes:    map[string]string{"SentTimestamp": strconv.FormatInt(m.sent.UnixMilli(), 10)},
			})
		}
	}
	a.lock.Unlock()
	if len(out.Messages) == 0 {
		time.Sleep(time.Duration(in.WaitTimeSeconds) * time.Second)
	}
	time.Sleep(time.Second / 10)
	return out
}

func (a *Account) deleteMessage(in *sqs.DeleteMessageInput) *sqs.DeleteMessageOutput {
	queue := *in.QueueUrl
	a.queues[queue] = slices.DeleteFunc(a.queues[queue], func(m *message) bool { return m.id == *in.ReceiptHandle })
	return &sqs.DeleteMessageOutput{}
}

func (a *Account) changeVisibility(in *sqs.ChangeMessageVisibilityInput) *sqs.ChangeMessageVisibilityOutput {
	for _, m := range a.queues[*in.QueueUrl] {
		if m.id == *in.ReceiptHandle {
			m.visible = time.Now().Add(time.Duration(in.VisibilityTimeout) * time.Second)
		}
	}
	return &sqs.ChangeMessageVisibilityOutput{}
}

// SetDepth sets what SQS estimates for a queue, whatever the queue holds.
func (a *Account) SetDepth(queue string, depth deployed.Depth) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.depths[queue] = depth
}

// queueAttributes answers with what SetDepth set, for the attributes that are asked for.
func (a *Account) queueAttributes(in *sqs.GetQueueAttributesInput) *sqs.GetQueueAttributesOutput {
	depth := a.depths[*in.QueueUrl]
	counts := map[types.QueueAttributeName]int{
		"ApproximateNumberOfMessages":           depth.Waiting,
		"ApproximateNumberOfMessagesNotVisible": depth.InFlight,
		"ApproximateNumberOfMessagesDelayed":    depth.Delayed,
	}
	out := &sqs.GetQueueAttributesOutput{Attributes: map[string]string{}}
	for _, name := range in.AttributeNames {
		out.Attributes[string(name)] = strconv.Itoa(counts[name])
	}
	return out
}
