//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

func TestAnExistingBucketKeepsItsOwnTrigger(t *testing.T) {
	t.Parallel()
	c := startCloud(t)
	for _, bucket := range []string{"acme", "acme-prod"} {
		must(c.s3.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket}))
	}
	theirs := must(c.sqs.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: aws.String("theirs")})).QueueUrl
	must(c.s3.PutBucketNotificationConfiguration(t.Context(), &s3.PutBucketNotificationConfigurationInput{
		Bucket: aws.String("acme"), SkipDestinationValidation: aws.Bool(true),
		NotificationConfiguration: &types.NotificationConfiguration{QueueConfigurations: []types.QueueConfiguration{{
			Id: aws.String("theirs"), QueueArn: aws.String("arn:aws:sqs:us-east-1:000000000000:theirs"), Events: []types.Event{"s3:ObjectCreated:*"},
			Filter: &types.NotificationConfigurationFilter{Key: &types.S3KeyFilter{FilterRules: []types.FilterRule{{Name: "prefix", Value: aws.String("theirs/")}}}},
		}}},
	}))
	p := c.newProject("--bucket", "acme", "--prefix", "in/", "--output-prefix", "out/", "--encryption", "kms", "--expect-every", "1h")
	c.deploy(p)

	must(c.sqs.PurgeQueue(t.Context(), &sqs.PurgeQueueInput{QueueUrl: theirs}))
	c.put("acme", "theirs/a", "abc")
	c.put("acme", "in/a", "abc")
	c.await("acme", "out/in/a.json")
	eventually(t, "their trigger fires", func() bool { return c.received(*theirs, "theirs/a") })

	expect(t, p.S3lambda(0, "check", "cdk.out", "--live"), "1 of 1 keys match")
	p.Write("clash.json", strings.ReplaceAll(p.Read("cdk.out/MyProject.template.json"), `"in/"`, `"theirs/x"`))
	expect(t, p.S3lambda(1, "check", "clash.json", "--live", "--stack", "MyProject"), `acme already sends "theirs/…"`, "[matches-nothing]")
	expect(t, p.S3lambda(1, "status", "--stack", "Other"), "there is no stack Other in us-east-1")

	t.Log("the same project deploys again, as another stage")
	c.deploy(p, "-c", "stage=prod", "-c", "bucket=acme-prod")
	c.put("acme-prod", "in/b", "abc")
	c.await("acme-prod", "out/in/b.json")
	if got := c.keys("acme"); !slices.Equal(got, []string{"in/a", "out/in/a.json", "theirs/a"}) {
		t.Errorf("the bucket holds %q", got)
	}
}

func (c *cloud) received(queueURL, text string) bool {
	for _, message := range must(c.sqs.ReceiveMessage(c.t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &queueURL, MaxNumberOfMessages: 10})).Messages {
		if strings.Contains(*message.Body, text) {
			return true
		}
	}
	return false
}
