// Command stepfunctions is the function that the workflow runs for each upload.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/s3lambda/s3lambda/functions/internal/outcome"
	"github.com/s3lambda/s3lambda/functions/internal/upload"
	"github.com/s3lambda/s3lambda/functions/process"
)

func main() {
	lambda.Start(handler{upload.NewRunner(process.Process)}.handle)
}

// objectCreated is S3's event on EventBridge. Its key is not URL-encoded.
type objectCreated struct {
	Source     string    `json:"source"`
	DetailType string    `json:"detail-type"`
	Time       time.Time `json:"time"`
	Detail     struct {
		Bucket struct {
			Name string `json:"name"`
		} `json:"bucket"`
		Object struct {
			Key       string `json:"key"`
			Size      int64  `json:"size"`
			ETag      string `json:"etag"`
			Version   string `json:"version-id"`
			Sequencer string `json:"sequencer"`
		} `json:"object"`
	} `json:"detail"`
}

// result reaches the workflow's next step as $.result.
type result struct {
	Bucket  string `json:"bucket"`
	Key     string `json:"key"`
	Version string `json:"version"`
	// Folder ends the workflow early, as a folder marker has no content.
	Folder bool `json:"folder"`
}

type handler struct{ runner upload.Runner }

// handle returns an error to have the workflow retry the event and then park it.
func (h handler) handle(ctx context.Context, event objectCreated) (result, error) {
	bucket, obj := event.Detail.Bucket.Name, event.Detail.Object
	if event.Source != "aws.s3" || event.DetailType != "Object Created" || bucket == "" || obj.Key == "" {
		return result{}, fmt.Errorf("not an upload: source %q, type %q, bucket %q, key %q", event.Source, event.DetailType, bucket, obj.Key)
	}
	uploaded := upload.Event{
		Bucket:    bucket,
		Key:       obj.Key,
		Version:   obj.Version,
		ETag:      obj.ETag,
		Sequencer: obj.Sequencer,
		Size:      obj.Size,
		Time:      event.Time,
	}

	ctx, cancel := outcome.WithMargin(ctx)
	defer cancel()
	return result{Bucket: bucket, Key: obj.Key, Version: obj.Version, Folder: uploaded.IsFolder()}, h.runner.Run(ctx, uploaded)
}
