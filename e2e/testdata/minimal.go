// The least that a Go function with the S3 client can be: the benchmarks' baseline.
package main

import (
	"context"
	"io"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		panic(err)
	}
	client := s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = true })
	lambda.Start(func(ctx context.Context, event events.S3Event) error {
		bucket, key := &event.Records[0].S3.Bucket.Name, &event.Records[0].S3.Object.Key
		stored, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: key})
		if err == nil {
			_, err = io.Copy(io.Discard, stored.Body)
		}
		if err == nil {
			_, err = client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader("{}")})
		}
		return err
	})
}
