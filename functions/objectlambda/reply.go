package main

import (
	"context"
	"net/http"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/s3lambda/s3lambda/functions/internal/stream"
)

// send streams the response. If it fails halfway the request is left unfinished,
// and S3 breaks the reader's download.
func (h handler) send(ctx context.Context, read *events.S3ObjectLambdaGetObjectContext, response stream.Response, contentType string) error {
	return h.reply(ctx, read, &s3.WriteGetObjectResponseInput{
		StatusCode:    aws.Int32(http.StatusOK),
		Body:          response.Reader,
		ContentLength: response.Length,
		ContentType:   &contentType,
	})
}

func (h handler) refuse(ctx context.Context, read *events.S3ObjectLambdaGetObjectContext, refusal stream.Refusal) error {
	return h.reply(ctx, read, &s3.WriteGetObjectResponseInput{
		StatusCode:   aws.Int32(int32(refusal.Status)),
		ErrorCode:    &refusal.Code,
		ErrorMessage: &refusal.Message,
	})
}

func (h handler) reply(ctx context.Context, read *events.S3ObjectLambdaGetObjectContext, input *s3.WriteGetObjectResponseInput) error {
	input.RequestRoute, input.RequestToken = &read.OutputRoute, &read.OutputToken
	_, err := h.s3.WriteGetObjectResponse(ctx, input, func(o *s3.Options) {
		// The token works once.
		o.Retryer = aws.NopRetryer{}
		if o.BaseEndpoint != nil {
			// Over plain HTTP the SDK would want to hash the stream before sending it.
			o.APIOptions = append(o.APIOptions, withoutRouteInHost, v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
		}
	})
	return err
}

// withoutRouteInHost serves a local endpoint, which has no host for each route.
func withoutRouteInHost(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("withoutRouteInHost",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			return next.HandleInitialize(smithyhttp.DisableEndpointHostPrefix(ctx, true), in)
		}), middleware.Before)
}
