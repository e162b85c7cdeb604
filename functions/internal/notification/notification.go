// Package notification reads S3's event notifications.
package notification

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"github.com/s3lambda/s3lambda/functions/internal/upload"
)

type message struct {
	Records []events.S3EventRecord
	Event   string
	// Type and Message are SNS's envelope.
	Type    string
	Message string
}

// Parse returns the uploads in body, which may be wrapped by SNS. S3's test
// event has none. Any other JSON would decode as "no records", and be lost, so
// it is an error.
func Parse(body []byte) ([]upload.Event, error) {
	var m message
	if err := json.Unmarshal(body, &m); err != nil {
		return nil, fmt.Errorf("not an S3 notification: %w", err)
	}
	switch {
	case m.Type == "Notification":
		return Parse([]byte(m.Message))
	case m.Event == "s3:TestEvent":
		return nil, nil
	case len(m.Records) == 0:
		return nil, fmt.Errorf("not an S3 notification: %.200q has no records", body)
	}

	uploads := make([]upload.Event, len(m.Records))
	for i, record := range m.Records {
		bucket, obj := record.S3.Bucket.Name, record.S3.Object
		switch {
		case !strings.HasPrefix(record.EventName, "ObjectCreated:") || bucket == "" || obj.Key == "":
			return nil, fmt.Errorf("record %d is not an upload: event %q, bucket %q, key %q", i+1, record.EventName, bucket, obj.Key)
		case record.EventVersion != "" && !strings.HasPrefix(record.EventVersion, "2."):
			return nil, fmt.Errorf("record %d has format %q; only 2.x is known", i+1, record.EventVersion)
		}
		uploads[i] = upload.Event{
			Bucket:    bucket,
			Key:       obj.URLDecodedKey,
			Version:   obj.VersionID,
			ETag:      obj.ETag,
			Sequencer: obj.Sequencer,
			Size:      obj.Size,
			Time:      record.EventTime,
		}
	}
	return uploads, nil
}
