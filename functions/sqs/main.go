// Command sqs is the function that takes batches of uploads from the queue.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/s3lambda/s3lambda/functions/internal/batch"
	"github.com/s3lambda/s3lambda/functions/internal/upload"
	"github.com/s3lambda/s3lambda/functions/process"
)

func main() {
	lambda.Start(batch.Handler{Runner: upload.NewRunner(process.Process)}.Handle)
}
