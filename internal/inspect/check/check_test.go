package check_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/internal/dev/testproject"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/check"
)

// These parts of the sound template are edited by many tests.
const (
	more         = "# More resources"
	readGrant    = `- {Effect: Allow, Action: s3:Get*, Resource: !Sub "${Bucket.Arn}/in/*"}`
	directFailed = "DeadLetterConfig: {TargetArn: !GetAtt Failures.Arn}"
	ruleType     = "detail-type: [Object Created]"
	ruleDetail   = `detail: {bucket: {name: [!Ref Bucket]}, object: {key: [{wildcard: "in/*.json"}]}}`
	glueSource   = `--source: !Sub "s3://${Bucket}/in/"`
	glueReads    = "- arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
)

// editedText returns the sound template, with the first of each pair of texts replaced by the second.
func editedText(t testing.TB, edits ...string) string {
	t.Helper()
	sound, err := os.ReadFile("testdata/sound.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(sound)
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("the sound template has no %q", edit[0])
		}
		text = strings.Replace(text, edit[0], edit[1], 1)
	}
	return text
}

func parse(t testing.TB, text string) []*cfn.Template {
	t.Helper()
	template, err := cfn.Options{}.Parse("Test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return []*cfn.Template{template}
}

func checked(t testing.TB, templates []*cfn.Template) *check.Report {
	t.Helper()
	report, err := check.Pipeline(templates, "")
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func checkEdited(t testing.TB, edits ...string) *check.Report {
	t.Helper()
	return checked(t, parse(t, editedText(t, edits...)))
}

// summary has the severity, the rule and the construct of each finding and open question, sorted.
func summary(report *check.Report) string {
	var lines []string
	for _, f := range slices.Concat(report.Findings, report.Unjudged) {
		lines = append(lines, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Construct))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), ", ")
}

// testEdits takes, for each case, the summary that is wanted and then the edits.
func testEdits(t *testing.T, cases [][]string) {
	t.Helper()
	for _, c := range cases {
		report := checkEdited(t, c[1:]...)
		if got := summary(report); got != c[0] {
			t.Errorf("%q:\n got %q\nwant %q", c[1:], got, c[0])
		}
		for _, finding := range report.Findings {
			if finding.Effect == "" || finding.Remedy == "" || !cfn.IsLiteral(finding.Effect+finding.Remedy) {
				t.Errorf("%q: a person cannot act on %+v", c[1:], finding)
			}
		}
	}
}

func TestEachRouteOfTheSoundTemplateIsOneLine(t *testing.T) {
	report := checkEdited(t)
	var lines []string
	for _, route := range report.Routes {
		lines = append(lines, route.String())
	}
	want := []string{
		`Bucket "in/dt=1/….csv" -> Direct; failures go to Failures`,
		`Bucket "in/queued/…" -> Work -> Worker; failures go to Failures`,
		`Bucket "in/piped/…" -> Topic -> Piped -> Worker; failures go to Failures`,
		`Bucket "in/….json" -> Rule -> Machine -> Worker; failures go to Failures`,
		`Nightly -> Job; no failure queue`,
	}
	if !slices.Equal(lines, want) || summary(report) != "" {
		t.Errorf("found %q on the routes\n%s", summary(report), strings.Join(lines, "\n"))
	}
}

func TestGeneratedStacksLackOnlyASubscriber(t *testing.T) {
	gallery, err := cfn.Options{}.Load(testproject.Gallery(t))
	if err != nil || len(gallery) < 7 {
		t.Fatal(len(gallery), err)
	}
	for _, template := range gallery {
		report := checked(t, []*cfn.Template{template})
		if got := summary(report); report.JudgedNothing() || got != "" && got != "warning no-subscriber Alarms" {
			t.Errorf("%s: found %q on %v", template.Stack, got, report.Routes)
		}
	}
}

func TestPermissions(t *testing.T) {
	testEdits(t, [][]string{
		{"error trigger-permission Direct", "Principal: s3.amazonaws.com, S", "Principal: sns.amazonaws.com, S"},
		{"error trigger-permission Direct", `SourceArn: "arn:aws:s3:::uploads"`, `SourceArn: "arn:aws:s3:::other"`},
		{"error trigger-permission Work", "*:*:uploads", "*:*:other"},
		{"error trigger-permission Rule", "states:StartExecution", "states:DescribeExecution"},
		{
			"error trigger-permission Machine, error trigger-permission Pipe",
			"Action: lambda:InvokeFunction, Resource", "Action: lambda:GetFunction, Resource",
		},
		{
			"error trigger-permission Pipe, error trigger-permission Worker",
			"AWSLambdaSQSQueueExecutionRole", "AWSLambdaBasicExecutionRole",
		},
		{"error destination-key Worker", "kms:Decrypt", "kms:Encrypt"},
		{"error destination-key Work", "KmsMasterKeyId: !Ref Key", "KmsMasterKeyId: alias/aws/sqs"},
		{"error destination-key Work", "Service: [s3.amazonaws.com]", "Service: [sns.amazonaws.com]"},
		{"warning destination-key Alarms", "DisplayName: alarms", "KmsMasterKeyId: alias/aws/sns"},
		{"error fifo-destination Work", "VisibilityTimeout: 60", "VisibilityTimeout: 60\n      FifoQueue: true"},

		{"error read-permission Direct, error read-permission Worker", "${Bucket.Arn}/in/*", "${Bucket.Arn}"},
		{"warning read-permission Worker", "${Bucket.Arn}/in/*", "${Bucket.Arn}/in/*.csv", "in/*.json", "in/*.csv"},
		{"warning read-permission Direct, warning read-permission Worker", readGrant, ""},
		{"warning loop Worker", "uploads/out/*", "uploads/in/queued/done/*"},
		{"warning loop Direct, warning loop Worker", `"arn:aws:s3:::uploads/out/*"`, `"*"`},
	})
}

func TestFiltersAndPatterns(t *testing.T) {
	trailDetail := "detail: {eventName: [PutObject, CompleteMultipartUpload], requestParameters: {bucketName: " +
		"[uploads], key: [{prefix: in/}]}}"
	trail := "  Trail: {Type: AWS::CloudTrail::Trail, Properties: {IsLogging: %t, " +
		"EventSelectors: [{DataResources: [{Type: AWS::S3::Object, Values: ['arn:aws:s3:::uploads/']}]}]}}"
	testEdits(t, [][]string{
		{"error overlapping-filters Bucket", "Value: in/queued/", "Value: in/"},
		{"error wildcard-filter Bucket", "Value: .csv", `Value: "*.csv"`},
		{"error wildcard-filter Rule", `{wildcard: "in/*.json"}`, `{prefix: "in/*"}`},
		{"error leading-slash Bucket, error read-permission Worker", "Value: in/queued/", "Value: /in/queued/"},
		{"error unencoded-filter Bucket", "dt%3D1", "dt=1"},
		{"warning misses-multipart Bucket", "Event: s3:ObjectCreated:*", "Event: s3:ObjectCreated:Put"},
		{"warning misses-multipart Rule", "detail: {", "detail: {reason: [PutObject], "},
		{"error eventbridge-off Rule", "EventBridgeEnabled: true", "EventBridgeEnabled: false"},
		{
			"warning loop Worker, warning prefix-or-suffix Rule, warning read-permission Worker",
			`{wildcard: "in/*.json"}`, "{prefix: in/}, {suffix: .json}",
		},
		{"unjudged read-permission Worker, warning any-bucket Rule", ruleDetail, ""},

		{"error never-matches Rule", "      EventPattern:", "      EventBusName: !Ref Bus\n      EventPattern:"},
		{"error never-matches Rule", "[aws.s3]", `["aws:s3"]`},
		{"error never-matches Rule", "[Object Created]", "[ObjectCreated]"},
		{"error never-matches Rule", "[!Ref Bucket]", "[!GetAtt Bucket.Arn]"},
		{"error never-matches Rule", "detail: {", "detail: {eventName: [PutObject], "},
		{"error never-matches Rule", "detail: {", "detail: {reason: [Put], "},
		{"error never-matches Rule", "[aws.s3]", "[aws.s3]\n        resources: [uploads]"},

		{"unjudged no-trail Rule", "[Object Created]", "[AWS API Call via CloudTrail]", ruleDetail, trailDetail},
		{"", ruleType, "", ruleDetail, trailDetail, "Enabled: true", "Enabled: false", more, fmt.Sprintf(trail, true)},
		{"error switched-off Trail", ruleType, "", ruleDetail, trailDetail, more, fmt.Sprintf(trail, false)},
	})
}

func TestWhatIsSwitchedOff(t *testing.T) {
	testEdits(t, [][]string{
		{"error switched-off Rule", "      EventPattern:", "      State: DISABLED\n      EventPattern:"},
		{"error switched-off Mapping", "{EventSourceArn:", "{Enabled: False, EventSourceArn:"},
		{"error switched-off Worker", "Timeout: 10", "Timeout: 10, ReservedConcurrentExecutions: 0"},
		{"error switched-off Pipe", "Source: !GetAtt Piped.Arn", "DesiredState: STOPPED, Source: !GetAtt Piped.Arn"},
		{"error switched-off Nightly", "StartOnCreation: true, ", ""},
		{"warning no-alarm Failures", "AlarmActions:", "ActionsEnabled: false, AlarmActions:"},
	})
}

func TestLoss(t *testing.T) {
	testEdits(t, [][]string{
		{"error no-failure-queue Direct", directFailed, ""},
		{"error no-failure-queue Work", "RedrivePolicy:", "Tags:"},
		{"warning no-failure-queue Rule", ", DeadLetterConfig: {Arn: !GetAtt Failures.Arn}", ""},
		{"error no-failure-queue Machine", "Catch:", "Retry:"},
		{"error no-failure-queue Machine", "Next: Describe", "Next: Failed"},
		{"error no-failure-queue Machine", "[States.ALL]", "[NotFound]"},
		{"error catch-succeeds Machine", "Next: Send", "Next: Done", "Send: {Resource", "Send: {Comment"},
		{
			"warning catch-succeeds Machine",
			`"arn:aws:states:::sqs:sendMessage", Parameters: {QueueUrl: "${Queue}"}`, "!GetAtt Worker.Arn, End: true",
		},

		{"error failure-queue-permission Failures", "[events.amazonaws.com, ", "["},
		{"error failure-queue-permission Failures, error trigger-permission Piped", ", sns.amazonaws.com]", "]"},
		{
			"error failure-queue-permission Direct, error failure-queue-permission Machine",
			"sqs:SendMessage, Resource", "sqs:PurgeQueue, Resource",
		},
		{"error failure-queue-permission Failures", "1209600", "1209600, RedriveAllowPolicy: {redrivePermission: denyAll}"},
		{
			"error failure-queue-permission Direct, error failure-queue-permission Failures, " +
				"error failure-queue-permission Machine",
			"1209600", "1209600, KmsMasterKeyId: !Ref Key",
		},

		{"warning short-retention Failures", "1209600", "86400"},
		{"warning short-visibility Work", "VisibilityTimeout: 60", "VisibilityTimeout: 59"},
		{"error short-visibility Work", "VisibilityTimeout: 60", "VisibilityTimeout: 9"},
		{"warning no-partial-batch Worker", "[ReportBatchItemFailures]", "[]"},
		{"warning no-alarm Failures", "AlarmActions: [!Ref Alarms]", "AlarmActions: []"},
		{"warning no-subscriber Alarms", ", Subscription: [{Protocol: email, Endpoint: ops@example.com}]", ""},
		{"warning no-subscriber Topic", "{TopicArn: !Ref Topic", "{TopicArn: !Ref Alarms"},
		{"warning no-subscriber Piped", "Source: !GetAtt Piped.Arn", "Source: elsewhere"},
	})
}

func TestNetworksAndGlue(t *testing.T) {
	closedGroup := "Group: {Type: AWS::EC2::SecurityGroup, Properties: {SecurityGroupEgress: [{IpProtocol: tcp, " +
		"FromPort: 5432, ToPort: 5432}]}}"
	route := "  Route: {Type: AWS::EC2::Route, Properties: {RouteTableId: !Ref Table, DestinationCidrBlock: 0.0.0.0/0, %s}}"
	noRoute := "error glue-route Connection, error no-route-to-s3 Direct"
	testEdits(t, [][]string{
		{noRoute, "RouteTableIds: [!Ref Table]", "RouteTableIds: [!Ref OtherTable]"},
		{noRoute, "}.s3", "}.dynamodb", more, fmt.Sprintf(route, "GatewayId: igw-1")},
		{"", "}.s3", "}.dynamodb", more, fmt.Sprintf(route, "NatGatewayId: nat-1")},
		{"error no-route-to-s3 Direct", "Group: {Type: AWS::EC2::SecurityGroup}", closedGroup},
		{"error glue-security-group Connection", "FromPort: 0, ToPort: 65535", "FromPort: 5432, ToPort: 5432"},
		{"error glue-zone Connection", "!Select [0,", "!Select [1,"},
		{"error glue-zone Connection", `AvailabilityZone: !Select [0, !GetAZs ""], `, ""},
		{"error glue-script Job", "s3://aws-glue-scripts/job.py", "!GetAtt Bucket.Arn"},
	})
	for _, spelling := range []string{
		"s3://uploads/in/", "s3a://uploads/in/", "S3N://uploads", "arn:aws:s3:::uploads/in/",
		"https://uploads.s3.eu-west-1.amazonaws.com/in/",
		"https://s3.amazonaws.com/uploads/in/", "spark.a=1 --conf spark.warehouse=s3://uploads/in/ --conf b=2",
		`{"path": "s3://uploads/in/"}`,
	} {
		argument := "--source: '" + spelling + "'"
		testEdits(t, [][]string{
			{"", glueSource, argument},
			{"", glueSource, strings.Replace(argument, "uploads", "aws-glue-data", 1), glueReads, ""},
			{"error glue-role Job", glueSource, argument, glueReads, ""},
		})
	}
}

func TestSoundTemplatesInOtherWordsPass(t *testing.T) {
	const attachedByARN = `  Grant:
    Type: AWS::IAM::Policy
    Properties:
      Roles: [!Select [1, !Split [/, !Select [5, !Split [":", !GetAtt Role.Arn]]]]]
      PolicyDocument: {Statement: {Effect: Allow, Action: s3:GetObject, Resource: "*"}}`
	const multipartToo = "LambdaConfigurations:\n          - {Event: 's3:ObjectCreated:CompleteMultipartUpload', " +
		"Function: !GetAtt Direct.Arn, " +
		"Filter: {S3Key: {Rules: [{Name: prefix, Value: in/dt%3D1/}]}}}"
	const forwarder = "  Forward: {Type: AWS::Events::Rule, Properties: {Targets: [{Arn: !GetAtt Bus.Arn}]}}"
	testEdits(t, [][]string{
		{"", readGrant, "", more, attachedByARN},
		{"", readGrant, "- {Effect: Allow, Action: iam:PassRole, Resource: !GetAtt JobRole.Arn}"},
		{"", "Event: s3:ObjectCreated:*", "Event: s3:ObjectCreated:Put", "LambdaConfigurations:", multipartToo},
		{"", "      EventPattern:", "      EventBusName: ours\n      EventPattern:", more, forwarder},
		{"", "Timeout: 10", "Timeout: 10, FunctionName: same", "      ManagedPolicyArns: [",
			"      RoleName: same\n      ManagedPolicyArns: ["},
		{"", "Resource: !GetAtt Failures.Arn", "Resource: 'arn:aws-cn:sqs:cn-north-1:*'"},
		{"", "Resources:", "Transform: AWS::LanguageExtensions\nResources:"},
	})
}

func TestWhatCannotBeSeenIsNeitherFoundNorPassed(t *testing.T) {
	testEdits(t, [][]string{
		{
			"unjudged failure-queue-permission Direct, unjudged loop Direct, unjudged read-permission Direct",
			"!GetAtt Role.Arn # Direct", "!ImportValue Shared",
		},
		{"unjudged trigger-permission Bucket", "!GetAtt Direct.Arn",
			"arn:aws:lambda:us-east-1:123456789012:function:theirs"},
		{"unjudged short-visibility Work", "Timeout: 10", "Timeout: '{{resolve:ssm:seconds}}'"},
		{"unjudged destination-key Work, unjudged destination-key Worker",
			"KmsMasterKeyId: !Ref Key", "KmsMasterKeyId: alias/theirs"},
		{"unjudged glue-route Connection", "{SubnetId: !Ref Subnet, Avail", "{SubnetId: subnet-0123abcd, Avail"},
		{"unjudged no-route-to-s3 Direct", "SubnetIds: [!Ref Subnet]", "SubnetIds: [subnet-0123abcd]"},
		{"unjudged glue-role Job", "AmazonS3ReadOnlyAccess", "OurOwnPolicy"},
		{"unjudged coverage Machine", "      Definition:", "      DefinitionS3Location:"},
		{"unjudged no-alarm Alarm", "AlarmActions:", "ActionsEnabled: !ImportValue Paging, AlarmActions:"},
		{"unjudged never-matches Rule", "[Object Created]", "[!ImportValue DetailType]"},
		{"unjudged coverage Nested", more, "  Nested: {Type: AWS::CloudFormation::Stack}"},
		{"unjudged never-matches Rule", "      EventPattern:", "      EventBusName: theirs\n      EventPattern:"},
	})
}

func TestATemplateThatATransformCompletesIsNotJudged(t *testing.T) {
	for _, edit := range [][]string{
		{more, "  Link: {Type: AWS::Serverless::Connector}"},
		{more, "  Fn::ForEach::Queues: [Name, [A], {}]"},
		{"Resources:", "Transform: [OurMacro]\nResources:"},
	} {
		// The transform could add the missing destination.
		report := checkEdited(t, edit[0], edit[1], directFailed, "")
		if !report.JudgedNothing() || summary(report) != "unjudged coverage (the stack)" {
			t.Errorf("%q: found %q on %v", edit[1], summary(report), report.Routes)
		}
	}
}

func TestAFindingIsAcceptedWithAReason(t *testing.T) {
	const direct = "  Direct:\n"
	broadGrant := []string{`"arn:aws:s3:::uploads/out/*"`, `"*"`}

	report := checkEdited(t, append(broadGrant, direct, direct+"    Metadata: {s3lambda:accept: {loop: "+
		"It writes nothing.}}\n")...)
	if summary(report) != "warning loop Worker" || len(report.Accepted) != 1 ||
		report.Accepted[0].Reason != "It writes nothing." {
		t.Errorf("found %q, and accepted %+v", summary(report), report.Accepted)
	}
	report = checkEdited(t, append(broadGrant, more, "Metadata: {s3lambda:accept: {loop: None writes.}}",
		directFailed, "")...)
	if summary(report) != "error no-failure-queue Direct" {
		t.Errorf("found %q", summary(report))
	}

	for acceptance, want := range map[string]string{
		`{loop: " "}`:   "has no reason",
		`{loop: true}`:  "has no reason",
		`{lop: A typo}`: `no rule "lop"`,
		`[loop]`:        "a reason for each rule",
	} {
		text := editedText(t, direct, direct+"    Metadata: {s3lambda:accept: "+acceptance+"}\n")
		_, err := check.Pipeline(parse(t, text), "")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", acceptance, err)
		}
	}
}

func TestSettingsThatLookRightAndCannotWork(t *testing.T) {
	const nat = `  Nat: {Type: AWS::EC2::NatGateway, Properties: {SubnetId: !Ref Subnet}}
  Out:
    Type: AWS::EC2::Route
    Properties: {RouteTableId: !Ref Table, DestinationCidrBlock: 0.0.0.0/0, NatGatewayId: !Ref Nat}`
	for _, c := range [][]string{
		{"error never-matches Rule", ruleType, ruleType + "\n        resources: [\"arn:aws:s3:::uploads/*\"]"},
		{"error never-matches Rule", "name: [!Ref Bucket]", "name: [s3://uploads]"},
		{"error never-matches Bucket", "Value: in/queued/", "Value: s3://uploads/in/queued/"},
		{"warning misses-multipart Rule", "detail: {", "detail: {reason: [{anything-but: CompleteMultipartUpload}], "},
		{"error glue-script Job", "aws-glue-scripts/job.py", "aws-glue-scripts/"},
		{"warning no-alarm Failures", "{Dimensions:", "{MetricName: NumberOfMessagesDeleted, Dimensions:"},
		{"error no-route-to-s3 Direct", "RouteTableIds: [!Ref Table]", "RouteTableIds: [!Ref OtherTable]", more, nat},
	} {
		if got := summary(checkEdited(t, c[1:]...)); !strings.Contains(got, c[0]) {
			t.Errorf("%q:\n got %q\nwant %q", c[1:], got, c[0])
		}
	}
}
