package event

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
)

// envelope has the telling fields of everything that can hold an event.
type envelope struct {
	// Records is in a notification, and in what Lambda gets from SQS or SNS.
	Records []record
	// Event is a name in S3's test event, and the event itself in what a workflow sends to the failure queue.
	Event json.RawMessage
	Error *WorkflowError

	// Type and Message are in what SNS delivers to a queue.
	Type    string
	Message string

	// These are in what Lambda sends to an on-failure destination.
	RequestPayload  json.RawMessage
	RequestContext  struct{ Condition, RequestID string }
	ResponsePayload json.RawMessage

	// These are in an event from EventBridge.
	DetailType string `json:"detail-type"`
	Time       time.Time
	Detail     bridgeDetail
	// StoppedExecution is added to the event for a replay.
	StoppedExecution string

	Workflow *WorkflowRequest

	// These are in a request from S3 Batch Operations.
	InvocationSchemaVersion string
	InvocationID            string
	Job                     events.S3BatchJobV2
	Tasks                   []jobTask
}

type record struct {
	EventVersion string
	EventName    string
	EventTime    time.Time
	S3           events.S3Entity
	Redo         time.Time

	MessageID         string
	ReceiptHandle     string
	Body              string
	Attributes        map[string]string
	MessageAttributes map[string]struct{ StringValue string }

	SNS struct{ Message string }
}

type bridgeDetail struct {
	Bucket struct{ Name string }
	Object struct {
		Key       string
		ETag      string
		Sequencer string
		Size      int64
		Version   string `json:"version-id"`
	}
	Redo time.Time

	// These describe the end of a workflow execution.
	ExecutionARN string
	Input        string
	Status       string
	Error        string
	Cause        string
}

type jobTask struct {
	TaskID      string
	S3Key       string
	S3VersionID string
	// Schema 1.0 has the bucket's ARN, and schema 2.0 its name.
	S3BucketARN string
	S3Bucket    string
}

// Decode reads whatever a function is invoked with, and whatever a failure queue holds. JSON of any
// other shape is an error, since it would otherwise pass for an event with no uploads and be lost.
// In a batch from SQS each message has an error of its own; see Event.Err.
func Decode(body []byte) (Event, error) {
	// An editor may have saved the event with a byte order mark.
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	var e envelope
	if err := json.Unmarshal(body, &e); err != nil {
		return Event{}, fmt.Errorf("not an S3 event: %w", err)
	}

	switch {
	case len(e.Records) > 0 && e.Records[0].MessageID != "":
		return decodeMessages(e.Records)
	case len(e.Records) == 1 && e.Records[0].SNS.Message != "":
		return Decode([]byte(e.Records[0].SNS.Message))
	case len(e.Records) > 0:
		return decodeNotification(e.Records, body)
	case e.Type == "Notification":
		return Decode([]byte(e.Message))
	case string(e.Event) == `"s3:TestEvent"`:
		return Event{original: body}, nil
	case e.Event != nil && e.Error != nil:
		return decodeFailed(e.Event, e.Error.Message())
	case e.RequestPayload != nil:
		inner, err := decodeFailed(e.RequestPayload, cmp.Or(FunctionError(e.ResponsePayload), e.RequestContext.Condition))
		inner.FailedRequest = e.RequestContext.RequestID
		return inner, err
	case e.Workflow != nil:
		inner, err := Decode(e.Workflow.Input)
		inner.Workflow = e.Workflow
		return inner, err
	case len(e.Tasks) > 0:
		return decodeJob(e)
	default:
		return decodeBridge(e, body)
	}
}

func decodeFailed(body []byte, reason string) (Event, error) {
	inner, err := Decode(body)
	inner.Error = reason
	return inner, err
}

func decodeStopped(detail bridgeDetail) (Event, error) {
	inner, err := decodeFailed([]byte(detail.Input), cmp.Or(detail.Cause, detail.Error, detail.Status))
	if err == nil && inner.isBridge && !inner.Schedule && detail.ExecutionARN != "" {
		inner.StoppedExecution = detail.ExecutionARN
		inner.original, err = withField(inner.original, "stoppedExecution", detail.ExecutionARN)
	}
	return inner, err
}

func decodeMessages(records []record) (Event, error) {
	batch := Event{Messages: make([]Message, 0, len(records)), Uploads: make([]Upload, 0, len(records))}
	for i, r := range records {
		if r.MessageID == "" {
			return Event{}, fmt.Errorf("record %d of a batch from SQS has no messageId", i+1)
		}
		// A message that does not state its count is taken to be new.
		receives, _ := strconv.Atoi(r.Attributes["ApproximateReceiveCount"])
		message := Message{
			ID:            r.MessageID,
			ReceiptHandle: r.ReceiptHandle,
			Body:          r.Body,
			Receives:      max(receives, 1),
			TraceHeader:   r.Attributes["AWSTraceHeader"],
			Attributes:    map[string]string{},
		}
		for name, attribute := range r.MessageAttributes {
			message.Attributes[name] = attribute.StringValue
		}
		message.Event, message.Err = Decode([]byte(r.Body))

		batch.Messages = append(batch.Messages, message)
		batch.Uploads = append(batch.Uploads, message.Event.Uploads...)
		batch.Ignored = append(batch.Ignored, message.Event.Ignored...)
	}
	return batch, nil
}

func decodeNotification(records []record, body []byte) (Event, error) {
	decoded := Event{original: body}
	for i, r := range records {
		upload := Upload{
			Bucket:    r.S3.Bucket.Name,
			Key:       r.S3.Object.URLDecodedKey,
			Version:   CleanVersion(r.S3.Object.VersionID),
			ETag:      CleanETag(r.S3.Object.ETag),
			Sequencer: r.S3.Object.Sequencer,
			Size:      r.S3.Object.Size,
			Time:      r.EventTime,
			Redo:      r.Redo,
		}
		if r.EventName == "" || upload.Bucket == "" || upload.Key == "" {
			return Event{}, fmt.Errorf("record %d is not an S3 event: it has the name %q, bucket %q and key %q",
				i+1, r.EventName, upload.Bucket, upload.Key)
		}
		if r.EventVersion != "" && !strings.HasPrefix(r.EventVersion, "2.") {
			return Event{}, fmt.Errorf("record %d has format %q; only 2.x is known", i+1, r.EventVersion)
		}

		family, _, _ := strings.Cut(strings.TrimPrefix(r.EventName, "s3:"), ":")
		upload.Deleted = family == "ObjectRemoved" || family == "LifecycleExpiration"
		if family == "ObjectCreated" || upload.Deleted {
			decoded.Uploads = append(decoded.Uploads, upload)
		} else {
			decoded.Ignored = append(decoded.Ignored, Ignored{Key: upload.Key, Name: r.EventName})
		}
	}
	return decoded, nil
}

func decodeBridge(e envelope, body []byte) (Event, error) {
	detail := e.Detail
	decoded := Event{original: body, isBridge: true, StoppedExecution: e.StoppedExecution}
	switch {
	case e.DetailType == "Step Functions Execution Status Change":
		return decodeStopped(detail)
	case e.DetailType == "Scheduled Event":
		decoded.Schedule = true
	case e.DetailType == "" || detail.Bucket.Name == "" || detail.Object.Key == "":
		return Event{}, fmt.Errorf("not an S3 event: %.200q", body)
	case e.DetailType == bridgeCreated || e.DetailType == bridgeDeleted:
		decoded.Uploads = []Upload{{
			Bucket:    detail.Bucket.Name,
			Key:       detail.Object.Key,
			Version:   CleanVersion(detail.Object.Version),
			ETag:      CleanETag(detail.Object.ETag),
			Sequencer: detail.Object.Sequencer,
			Size:      detail.Object.Size,
			Time:      e.Time,
			Deleted:   e.DetailType == bridgeDeleted,
			Redo:      detail.Redo,
		}}
	default:
		decoded.Ignored = []Ignored{{Key: detail.Object.Key, Name: e.DetailType}}
	}
	return decoded, nil
}

// RedoArgument is the user argument by which a Batch Operations job asks for done objects to be processed again.
const RedoArgument = "redo"

func decodeJob(e envelope) (Event, error) {
	var redo time.Time
	if text := e.Job.UserArguments[RedoArgument]; text != "" {
		if err := redo.UnmarshalText([]byte(text)); err != nil {
			return Event{}, fmt.Errorf("the job's argument %s is %q; "+
				"use a time such as 2026-01-31T12:00:00Z", RedoArgument, text)
		}
	}

	job := &Job{ID: e.Job.ID, SchemaVersion: e.InvocationSchemaVersion, InvocationID: e.InvocationID}
	decoded := Event{Job: job}
	for _, task := range e.Tasks {
		key, err := url.QueryUnescape(task.S3Key)
		if err != nil {
			return Event{}, fmt.Errorf("the key %q is not URL-encoded, as a manifest's keys must be: %w", task.S3Key, err)
		}
		bucket := cmp.Or(task.S3Bucket, task.S3BucketARN[strings.LastIndex(task.S3BucketARN, ":")+1:])
		if bucket == "" || key == "" {
			return Event{}, fmt.Errorf("task %q has the bucket %q and the key %q, and needs both", task.TaskID, bucket, key)
		}
		job.TaskIDs = append(job.TaskIDs, task.TaskID)
		upload := Upload{Bucket: bucket, Key: key, Version: CleanVersion(task.S3VersionID), Redo: redo}
		decoded.Uploads = append(decoded.Uploads, upload)
	}
	return decoded, nil
}

// CleanVersion drops the version "null", which S3 gives to what is uploaded while versioning is off.
func CleanVersion(version string) string {
	if version == "null" {
		return ""
	}
	return version
}

// CleanETag drops the quotes that an ETag has in a response and lacks in an event.
func CleanETag(etag string) string {
	return strings.Trim(etag, `"`)
}

// FunctionError finds the message in what a failed Lambda function returns.
func FunctionError(payload []byte) string {
	var failure struct{ ErrorMessage string }
	_ = json.Unmarshal(payload, &failure) // Anything else has no such message.
	return failure.ErrorMessage
}
