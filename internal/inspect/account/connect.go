package account

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
)

// Connect loads AWS's usual configuration, and checks that it has a region and credentials.
func Connect(ctx context.Context, profile, region string) (*Account, error) {
	// The SDK keeps ten connections to a host, and a backfill makes more calls at once than that.
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.MaxIdleConnsPerHost = 64 })
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(profile),
		config.WithRegion(region),
		config.WithHTTPClient(client),
		// The SDK warns of each call that is cancelled, as those that read ahead in the ledger are.
		config.WithLogger(logging.Nop{}),
	)
	if err != nil {
		return nil, fmt.Errorf("cannot load the AWS configuration (%w); check --profile and ~/.aws/config", err)
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		missing := errors.New("no AWS credentials were found, or they have expired; sign in, or choose some with --profile")
		return nil, errors.Join(ctx.Err(), missing)
	}
	if cfg.Region == "" {
		return nil, errors.New("no AWS region is set; add --region, or set AWS_REGION")
	}
	return New(cfg), nil
}

// Caller has the account and the partition that the credentials are for.
func (a *Account) Caller(ctx context.Context) (arn.ARN, error) {
	identity, err := sts.NewFromConfig(a.Config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return arn.ARN{}, fmt.Errorf("cannot tell which account your credentials are for: %w", err)
	}
	return arn.Parse(aws.ToString(identity.Arn))
}

// newS3 makes a client that also works with an emulator, which has no host name for each bucket.
func newS3(cfg aws.Config) *s3.Client {
	return s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil
		o.DisableLogOutputChecksumValidationSkipped = true
		o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
			return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("NamePermission", namePermission), middleware.After)
		})
	})
}

// s3Permissions has the action that each of our calls needs, as a denial across accounts does not name it.
var s3Permissions = map[string]string{
	"GetBucketNotificationConfiguration": "s3:GetBucketNotification",
	"GetObject":                          "s3:GetObject",
	"HeadObject":                         "s3:GetObject",
	"ListObjectsV2":                      "s3:ListBucket",
	"PutObject":                          "s3:PutObject",
}

func namePermission(
	ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
) (middleware.InitializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleInitialize(ctx, in)
	if refusal, refused := errors.AsType[smithy.APIError](err); refused && slices.Contains([]string{"AccessDenied", "Forbidden"}, refusal.ErrorCode()) {
		err = fmt.Errorf("you need %s on the bucket, and its owner's consent if it is in another account: %w",
			s3Permissions[middleware.GetOperationName(ctx)], err)
	}
	return out, metadata, err
}
