// Package lambdaenv sets a function up from its environment.
package lambdaenv

import (
	"context"
	"log/slog"
	"net/http"
	"os"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// idleConnections lets a whole batch reuse its connections; the SDK keeps 10.
const idleConnections = 32

// Start makes the default logger write JSON, and returns the S3 client.
func Start() *s3.Client {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: lambdaFieldNames})))

	httpClient := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = idleConnections
	})
	cfg, err := config.LoadDefaultConfig(context.Background(), config.WithHTTPClient(httpClient))
	if err != nil {
		slog.Error("cannot load the AWS configuration", "error", err)
		os.Exit(1)
	}
	return s3.NewFromConfig(cfg, func(o *s3.Options) {
		// A local S3, named by AWS_ENDPOINT_URL, has no host for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.DisableLogOutputChecksumValidationSkipped = true
	})
}

// Require returns a variable that the stack sets, and exits if it is missing.
func Require(name string) string {
	value := os.Getenv(name)
	if value == "" {
		slog.Error("an environment variable is missing", "name", name)
		os.Exit(1)
	}
	return value
}

// lambdaFieldNames uses the names that Lambda's log-level filter looks for.
func lambdaFieldNames(groups []string, attr slog.Attr) slog.Attr {
	switch {
	case len(groups) > 0:
	case attr.Key == slog.TimeKey:
		attr.Key = "timestamp"
	case attr.Key == slog.MessageKey:
		attr.Key = "message"
	}
	return attr
}
