package check_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/inspect/account"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/check"
)

// fakeAccount has one stack, unless resources is nil.
type fakeAccount struct {
	processed  string
	parameters map[string]string
	// resources has the type and the physical id of each logical id.
	resources     map[string][2]string
	keys          map[string][]string
	notifications map[string][]s3types.LambdaFunctionConfiguration

	// pageError fails each page of a listing but the first, and dropsToken leaves no way to ask for them.
	pageError  error
	dropsToken bool
}

const stackID = "arn:aws:cloudformation:us-east-1:123456789012:stack/Test/1"

var errNoStack = &smithy.GenericAPIError{Code: "ValidationError", Message: "Stack with id Test does not exist"}

func (f *fakeAccount) getTemplate(input *cloudformation.GetTemplateInput) (*cloudformation.GetTemplateOutput, error) {
	if input.TemplateStage != cfntypes.TemplateStageProcessed {
		return nil, errors.New("this is not the processed template")
	}
	return &cloudformation.GetTemplateOutput{TemplateBody: &f.processed}, nil
}

func (f *fakeAccount) describeStacks(input *cloudformation.DescribeStacksInput) (*cloudformation.DescribeStacksOutput, error) {
	if f.resources == nil {
		return nil, errNoStack
	}
	stack := cfntypes.Stack{StackName: input.StackName, StackId: aws.String(stackID)}
	for key, value := range f.parameters {
		stack.Parameters = append(stack.Parameters, cfntypes.Parameter{ParameterKey: &key, ParameterValue: &value})
	}
	return &cloudformation.DescribeStacksOutput{Stacks: []cfntypes.Stack{stack}}, nil
}

func (f *fakeAccount) listResources() (*cloudformation.ListStackResourcesOutput, error) {
	if f.resources == nil {
		return nil, errNoStack
	}
	output := &cloudformation.ListStackResourcesOutput{}
	for id, resource := range f.resources {
		summary := cfntypes.StackResourceSummary{
			LogicalResourceId:  &id,
			ResourceType:       &resource[0],
			PhysicalResourceId: &resource[1],
		}
		output.StackResourceSummaries = append(output.StackResourceSummaries, summary)
	}
	return output, nil
}

// listObjects gives one key on each page.
func (f *fakeAccount) listObjects(input *s3.ListObjectsV2Input) (*s3.ListObjectsV2Output, error) {
	if input.ContinuationToken != nil && f.pageError != nil {
		return nil, f.pageError
	}
	output := &s3.ListObjectsV2Output{}
	for _, key := range f.keys[*input.Bucket] {
		switch {
		case !strings.HasPrefix(key, *input.Prefix) || key <= aws.ToString(input.ContinuationToken):
		case len(output.Contents) == 0:
			output.Contents = []s3types.Object{{Key: &key}}
		case f.dropsToken:
			output.IsTruncated = aws.Bool(true)
		default:
			output.IsTruncated = aws.Bool(true)
			output.NextContinuationToken = output.Contents[0].Key
		}
	}
	return output, nil
}

func notification(id, function string) []s3types.LambdaFunctionConfiguration {
	return []s3types.LambdaFunctionConfiguration{{
		Id:                &id,
		LambdaFunctionArn: aws.String("arn:aws:lambda:us-east-1:123456789012:function:" + function),
		Events:            []s3types.Event{"s3:ObjectCreated:*"},
	}}
}

// deployedPipelines is twoPipelines, deployed and in good order.
func deployedPipelines() *fakeAccount {
	return &fakeAccount{
		processed: twoPipelines,
		resources: map[string][2]string{
			"Input":  {"AWS::S3::Bucket", "test-input"},
			"Main":   {"AWS::Lambda::Function", "test-main"},
			"Photos": {"AWS::Lambda::Function", "test-photos"},
		},
		keys: map[string][]string{"test-input": {"a/1", "b/1", "b/2", "c/1"}, "acme": {"1.png", "2.jpg"}},
		notifications: map[string][]s3types.LambdaFunctionConfiguration{
			"test-input": notification("", "test-main"),
			"acme":       notification("", "test-photos"),
		},
	}
}

func (f *fakeAccount) account() *account.Account {
	return teststack.Answering(func(_ context.Context, request any) (any, error) {
		switch in := request.(type) {
		case *cloudformation.GetTemplateInput:
			return f.getTemplate(in)
		case *cloudformation.DescribeStacksInput:
			return f.describeStacks(in)
		case *cloudformation.ListStackResourcesInput:
			return f.listResources()
		case *s3.ListObjectsV2Input:
			return f.listObjects(in)
		case *s3.GetBucketNotificationConfigurationInput:
			return &s3.GetBucketNotificationConfigurationOutput{LambdaFunctionConfigurations: f.notifications[*in.Bucket]}, nil
		default:
			return nil, errors.ErrUnsupported
		}
	})
}

func (f *fakeAccount) tryLive(t *testing.T, templates []*cfn.Template, limit int) (*check.Report, error) {
	report := withoutOfflineFindings(checked(t, templates))
	return report, report.TryLive(t.Context(), check.Live{Account: f.account(), Limit: limit})
}

func (f *fakeAccount) template(t *testing.T) []*cfn.Template {
	template, err := check.DeployedTemplate(t.Context(), f.account(), "Test", nil)
	if err != nil {
		t.Fatal(err)
	}
	return []*cfn.Template{template}
}

func TestLiveListsEachPrefixOfEachBucket(t *testing.T) {
	report, err := deployedPipelines().tryLive(t, parse(t, twoPipelines), 100)
	if err != nil || summary(report) != "" || len(report.Keys) != 2 ||
		report.Keys[0].Matched != 3 || report.Keys[1].Matched != 1 {
		t.Errorf("got %v, %q and %+v", err, summary(report), report.Keys)
	}
}

func TestLiveKnowsOurNotificationsByDestination(t *testing.T) {
	for _, c := range []struct{ id, function, want string }{
		{"erased-by-another-stack", "test-photos", ""},
		{"left-by-an-earlier-pattern", "test-main:live", ""},
		{stackID + "-123", "theirs", "error overlapping-filters Notifications"},
	} {
		account := deployedPipelines()
		account.notifications["acme"] = notification(c.id, c.function)
		report, err := account.tryLive(t, parse(t, twoPipelines), 100)
		if err != nil || summary(report) != c.want {
			t.Fatalf("%+v: got %v and %q", c, err, summary(report))
		}
		if c.want != "" && !strings.Contains(report.Findings[0].Remedy, "update --pipeline photos --via eventbridge") {
			t.Errorf("the remedy is %q", report.Findings[0].Remedy)
		}
	}
}

func TestLiveTakesNoPartOfABucketForAllOfIt(t *testing.T) {
	const open = "unjudged matches-nothing Notifications"
	for name, c := range map[string]struct {
		change func(*fakeAccount)
		limit  int
	}{
		"the limit is reached": {func(*fakeAccount) {}, 1},
		"the bucket is empty":  {func(f *fakeAccount) { f.keys["acme"] = nil }, 100},
	} {
		account := deployedPipelines()
		c.change(account)
		if report, err := account.tryLive(t, parse(t, twoPipelines), c.limit); err != nil || summary(report) != open {
			t.Errorf("%s: got %v and %q", name, err, summary(report))
		}
	}
	account := deployedPipelines()
	account.dropsToken = true
	if _, err := account.tryLive(t, parse(t, twoPipelines), 100); err == nil {
		t.Error("a listing that was cut passed for whole")
	}

	account = deployedPipelines()
	account.pageError = errors.New("the connection broke")
	if _, err := account.tryLive(t, parse(t, twoPipelines), 100); !errors.Is(err, account.pageError) {
		t.Errorf("got %v", err)
	}
}

func TestLiveBeforeTheFirstDeploy(t *testing.T) {
	account := deployedPipelines()
	account.resources = nil
	report, err := account.tryLive(t, parse(t, twoPipelines), 100)
	if err != nil || summary(report) != "error overlapping-filters Notifications, unjudged matches-nothing Input" {
		t.Errorf("got %v and %q", err, summary(report))
	}
	_, err = account.tryLive(t, parse(t, editedText(t)), 100)
	if err == nil || !strings.Contains(err.Error(), "there is no stack Test in us-east-1") {
		t.Errorf("with no bucket to look at, got %v", err)
	}
}

func TestLiveFindsADeployedTriggerThatIsGone(t *testing.T) {
	account := deployedPipelines()
	account.notifications["acme"] = nil
	report, err := account.tryLive(t, account.template(t), 100)
	if err != nil || summary(report) != "error trigger-missing Notifications" {
		t.Errorf("got %v and %q", err, summary(report))
	}
}

func TestLiveSeesThatAnExistingBucketSendsNothingToEventBridge(t *testing.T) {
	account := deployedPipelines()
	report := checked(t, parse(t, `
Resources:
  Rule:
    Type: AWS::Events::Rule
    Properties: {EventPattern: {source: [aws.s3], detail: {bucket: {name: [acme]}}}}`))
	err := report.TryLive(t.Context(), check.Live{Account: account.account(), Limit: 100})
	got := summary(report)
	if err != nil || !strings.HasPrefix(got, "error eventbridge-off Rule") ||
		strings.Contains(got, "unjudged eventbridge-off") {
		t.Errorf("got %v and %q", err, got)
	}
}

func TestADeployedStackIsJudgedWithItsOwnParameters(t *testing.T) {
	account := deployedPipelines()
	account.processed = editedText(t, "Value: in/queued/", "Value: !Ref Starred", more, parameters,
		"Timeout: 10", "Timeout: !FindInMap [Regions, !Ref AWS::Region, Timeout]")
	account.parameters = map[string]string{"Starred": "in/queued/"}
	if got := summary(checked(t, account.template(t))); got != "warning short-visibility Work" {
		t.Errorf("got %q", got)
	}
}

// GetTemplate gives back "in/受信/" and "in/出力/" alike, as "in/??/".
func TestQuestionMarksInADeployedTemplateAreNotTakenAtFaceValue(t *testing.T) {
	account := deployedPipelines()
	account.processed = editedText(t, "in/*.json", "in/??/*.json", "uploads/out/*", "uploads/in/??/*")
	account.resources["Bucket"] = [2]string{"AWS::S3::Bucket", "uploads"}
	report := checked(t, account.template(t))
	if err := report.TryKeys(strings.NewReader("in/受信/a.json\nin/dt=1/a.csv\nin/queued/a\nin/piped/a")); err != nil {
		t.Fatal(err)
	}
	if got := summary(report); len(report.Findings) > 0 || !strings.Contains(got, "unjudged filter Rule") {
		t.Errorf("got %q", got)
	}
}
