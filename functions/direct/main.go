// Command direct is the function that S3 invokes for each upload.
package main

import (
	"context"
	"encoding/json"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/s3lambda/s3lambda/functions/internal/notification"
	"github.com/s3lambda/s3lambda/functions/internal/outcome"
	"github.com/s3lambda/s3lambda/functions/internal/upload"
	"github.com/s3lambda/s3lambda/functions/process"
)

func main() {
	lambda.Start(handler{upload.NewRunner(process.Process)}.handle)
}

type handler struct{ runner upload.Runner }

// handle returns an error to have Lambda retry the event and then park it.
func (h handler) handle(ctx context.Context, event json.RawMessage) error {
	uploads, err := notification.Parse(event)
	if err != nil {
		return err
	}
	ctx, cancel := outcome.WithMargin(ctx)
	defer cancel()
	return h.runner.Run(ctx, uploads...)
}
