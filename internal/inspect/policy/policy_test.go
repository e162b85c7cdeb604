package policy

import (
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
)

func (v Verdict) String() string { return [...]string{"No", "Unknown", "Yes"}[v] }

// parse reads resources in YAML, which are indented by two spaces. They can use the parameter Open, which has no value.
func parse(t *testing.T, resources string) (*Judge, *cfn.Template) {
	t.Helper()
	template, err := cfn.Options{}.Parse("stack", []byte("Parameters: {Open: {Type: String}}\nResources:\n"+resources))
	if err != nil {
		t.Fatal(err)
	}
	return NewJudge(template), template
}

func document(statements ...string) string {
	return "{Statement: [{" + strings.Join(statements, "}, {") + "}]}"
}

func resource(id, resourceType, properties string) string {
	return "  " + id + ": {Type: AWS::" + resourceType + ", Properties: {" + properties + "}}\n"
}

func role(properties string) string {
	return resource("Role", "IAM::Role", properties) + resource("Function", "Lambda::Function", "Role: !GetAtt Role.Arn")
}

func inline(statements ...string) string {
	return "Policies: [{PolicyDocument: " + document(statements...) + "}]"
}

func roleOf(template *cfn.Template) cfn.Value { return template.Resource("Function").Get("Role") }

const (
	bucketARN = "arn:aws:s3:::data"

	allowAll    = `Effect: Allow, Action: "*", Resource: "*"`
	denyAll     = `Effect: Deny, Action: "*", Resource: "*"`
	anyResource = `, Resource: "*"`
)

var readObject = Request{Action: "s3:GetObject", Resource: bucketARN + "/in/a.csv"}

func expectOfRole(t *testing.T, want Verdict, request Request, statements ...string) {
	t.Helper()
	judge, template := parse(t, role(inline(statements...)))
	if got := judge.RoleMay(roleOf(template), request); got != want {
		t.Errorf("%+v under %q: got %v, want %v", request, statements, got, want)
	}
}

func TestAnExplicitDenyOverridesAnAllowWhichOverridesTheImplicitDeny(t *testing.T) {
	const unknownEffect = `Effect: !Ref Open, Action: "*", Resource: "*"`
	for _, c := range []struct {
		want       Verdict
		statements []string
	}{
		{No, []string{`Effect: Allow, Action: sqs:SendMessage` + anyResource}},
		{Yes, []string{allowAll}},
		{Yes, []string{allowAll, `Effect: Allow, Action: sqs:SendMessage` + anyResource}},
		{No, []string{denyAll}},
		{No, []string{allowAll, denyAll}},
		{No, []string{denyAll, allowAll}},
		{No, []string{allowAll, denyAll, `Effect: Deny, Action: s3:PutObject` + anyResource}},
		{No, []string{`Effect: Allow, Action: s3:GetObject, Resource: "arn:aws:s3:::data/in/a.csv"`, denyAll}},
		{Yes, []string{allowAll, `Effect: Deny, Action: s3:PutObject` + anyResource}},
		{Yes, []string{allowAll, `Effect: Deny, Action: "*", Resource: "arn:aws:s3:::data/out/*"`}},
		// A Deny with exceptions grants none of them.
		{No, []string{`Effect: Deny, NotAction: s3:GetObject` + anyResource}},
		{No, []string{`Effect: Deny, Action: "*", NotResource: "arn:aws:s3:::data/*"`}},
		// The action and the resource must be in one statement.
		{No, []string{
			`Effect: Allow, Action: s3:GetObject, Resource: "arn:aws:s3:::other/*"`,
			`Effect: Allow, Action: s3:PutObject, Resource: "arn:aws:s3:::data/*"`,
		}},
		{Unknown, []string{unknownEffect}},
		{Unknown, []string{allowAll, unknownEffect}},
		{No, []string{denyAll, unknownEffect}},
		{No, []string{`Effect: !Ref Open, Action: s3:PutObject` + anyResource}},
	} {
		expectOfRole(t, c.want, readObject, c.statements...)
	}
}

// expectEachWay checks whether an element applies to readObject, in an Allow and a Deny, as it is and with Not before it.
func expectEachWay(t *testing.T, applies Verdict, element, rest string) {
	t.Helper()
	expectOfRole(t, applies, readObject, "Effect: Allow, "+element+rest)
	expectOfRole(t, applies.Not(), readObject, "Effect: Allow, Not"+element+rest)
	expectOfRole(t, applies.Not(), readObject, allowAll, "Effect: Deny, "+element+rest)
	expectOfRole(t, applies, readObject, allowAll, "Effect: Deny, Not"+element+rest)
}

func TestActions(t *testing.T) {
	for action, applies := range map[string]Verdict{
		`s3:GetObject`:                 Yes,
		`S3:getOBJECT`:                 Yes,
		`"*"`:                          Yes,
		`"s3:*"`:                       Yes,
		`"s3:Get*"`:                    Yes,
		`"s3:*Object*"`:                Yes,
		`"s3:???Object"`:               Yes,
		`[s3:PutObject, s3:GetObject]`: Yes,
		`[s3:GetObject, !Ref Open]`:    Yes,
		`s3:Get`:                       No,
		`s3:GetObjectVersion`:          No,
		`"s3:GetObject?"`:              No,
		`"s3:Put*"`:                    No,
		`"s3-object-lambda:*"`:         No,
		`!Sub "sqs:${Open}"`:           No,
		`!Sub "s3:${Open}"`:            Unknown,
		`[s3:PutObject, !Ref Open]`:    Unknown,
	} {
		expectEachWay(t, applies, "Action: "+action, anyResource)
	}
}

func TestResources(t *testing.T) {
	for arn, applies := range map[string]Verdict{
		`"*"`:                          Yes,
		`"arn:aws:s3:::data/in/a.csv"`: Yes,
		`"arn:aws:s3:::data/in/?.csv"`: Yes,
		// A wildcard goes across slashes.
		`"arn:aws:s3:::data/*.csv"`:                       Yes,
		`"arn:aws:s3:::da*"`:                              Yes,
		`"arn:aws:s3:::*/in/*"`:                           Yes,
		`["arn:aws:s3:::other/*", "arn:aws:s3:::data/*"]`: Yes,
		`!Sub "arn:${AWS::Partition}:s3:::data/*"`:        Yes,
		// A bucket's ARN does not cover its objects, and a key's letter case counts.
		`"arn:aws:s3:::data"`:             No,
		`"arn:aws:s3:::data/in/"`:         No,
		`"arn:aws:s3:::data/IN/*"`:        No,
		`"arn:aws:s3:::data/in/??.csv"`:   No,
		`"arn:aws:s3:::data2/*"`:          No,
		`"arn:aws:sqs:*:*:*"`:             No,
		`"arn:aws:s3:::data/in/${*}"`:     No,
		`"arn:aws:s3:::data/in/a${?}csv"`: No,

		`!Ref Open`:                         Unknown,
		`!Sub "arn:aws:s3:::${Open}/in/*"`:  Unknown,
		`!Sub "arn:aws:s3:::data/${Open}"`:  Unknown,
		`!Sub "arn:aws:s3:::other/${Open}"`: No,
		// IAM fills a policy variable in for each request.
		`"arn:aws:s3:::data/${aws:PrincipalTag/team}/*"`:  Unknown,
		`"arn:aws:s3:::${aws:PrincipalTag/bucket}/*"`:     Unknown,
		`"arn:aws:s3:::other/${aws:PrincipalTag/team}/*"`: No,
	} {
		expectEachWay(t, applies, "Resource: "+arn, `, Action: "*"`)
	}
}

func TestAWildcardInAKeyIsText(t *testing.T) {
	request := Request{Action: "s3:GetObject", Resource: Literal(bucketARN + "/$*?")}
	for key, want := range map[string]Verdict{"${$}${*}${?}": Yes, "???": Yes, "$ab": No, "${$}${?}${*}": No} {
		expectOfRole(t, want, request, `Effect: Allow, Action: "*", Resource: "arn:aws:s3:::data/`+key+`"`)
	}
}

func TestEveryObjectAndSomeObject(t *testing.T) {
	on := func(effect, element, keys string) string {
		return "Effect: " + effect + `, Action: "*", ` + element + `: "arn:aws:s3:::data/` + keys + `"`
	}
	for _, c := range []struct {
		every, some Verdict
		statements  []string
	}{
		{Yes, Yes, []string{on("Allow", "Resource", "*")}},
		{Yes, Yes, []string{on("Allow", "Resource", "in/*")}},
		{No, Yes, []string{on("Allow", "Resource", "in/2026/*")}},
		{No, Yes, []string{on("Allow", "Resource", "*.csv")}},
		{No, Yes, []string{on("Allow", "Resource", "in/?")}},
		{No, Yes, []string{on("Allow", "Resource", "in/??")}},
		{No, No, []string{on("Allow", "Resource", "out/*")}},
		{Yes, Yes, []string{on("Allow", "NotResource", "out/*")}},
		{No, Yes, []string{on("Allow", "NotResource", "in/secret/*")}},
		{No, No, []string{on("Allow", "NotResource", "in/*")}},
		{Yes, Yes, []string{allowAll, on("Deny", "Resource", "out/*")}},
		{No, Yes, []string{allowAll, on("Deny", "Resource", "in/secret/*")}},
		{No, No, []string{allowAll, on("Deny", "Resource", "in/*")}},
		{Yes, Yes, []string{allowAll, on("Deny", "NotResource", "in/*")}},
		{No, Yes, []string{allowAll, on("Deny", "NotResource", "in/open/*")}},
		{No, No, []string{allowAll, on("Deny", "NotResource", "out/*")}},
	} {
		request := Request{Action: "s3:GetObject", Resource: bucketARN + "/in/*"}
		expectOfRole(t, c.every, request, c.statements...)
		request.Any = true
		expectOfRole(t, c.some, request, c.statements...)
	}
}

func TestConditionsOnARolesCall(t *testing.T) {
	for condition, holds := range map[string]Verdict{
		`{}`:                                           Yes,
		`{Bool: {aws:SecureTransport: true}}`:          Yes,
		`{Bool: {AWS:securetransport: "true"}}`:        Yes,
		`{Bool: {aws:SecureTransport: ["true"]}}`:      Yes,
		`{Bool: {aws:SecureTransport: "false"}}`:       No,
		`{Bool: {aws:SecureTransport: !Ref Open}}`:     Unknown,
		`{StringEquals: {s3:ResourceAccount: "1"}}`:    Yes,
		`{StringEquals: {aws:ResourceAccount: "1"}}`:   Yes,
		`{StringNotEquals: {s3:ResourceAccount: "1"}}`: Unknown,
		`{"Null": {aws:ResourceAccount: "true"}}`:      Unknown,
		`{IpAddress: {aws:SourceIp: 192.0.2.0/24}}`:    Unknown,
		`!Ref Open`:                 Unknown,
		`{StringEquals: !Ref Open}`: Unknown,
		// Only a service's call is sure to have a source.
		`{StringEquals: {aws:SourceAccount: "1"}}`: Unknown,
		`{ArnLike: {aws:SourceArn: "*"}}`:          Unknown,
		// Every operator must hold, and every key under it.
		`{Bool: {aws:SecureTransport: false}, StringEquals: {s3:ResourceAccount: "1"}}`: No,
		`{Bool: {aws:SecureTransport: false}, StringEquals: {aws:SourceVpc: vpc-1}}`:    No,
		`{StringEquals: {aws:SourceVpc: vpc-1, s3:ResourceAccount: "1"}}`:               Unknown,
	} {
		expectOfRole(t, holds, readObject, allowAll+", Condition: "+condition)
		// A Deny counts only if its conditions can be judged.
		despiteDeny := map[Verdict]Verdict{Yes: No, Unknown: Yes, No: Yes}[holds]
		expectOfRole(t, despiteDeny, readObject, allowAll, denyAll+", Condition: "+condition)
	}
}

func TestTooManyClausesAreNotJudged(t *testing.T) {
	repeated := func(arn string, count int) string {
		return `Effect: Allow, Action: "*", Resource: [` + strings.Repeat(`"`+arn+`", `, count) + "]"
	}
	expectOfRole(t, Yes, readObject, repeated(bucketARN+"/*", maxClauses))
	expectOfRole(t, Unknown, readObject, repeated(bucketARN+"/*", maxClauses), denyAll)
	expectOfRole(t, Yes, readObject, repeated("arn:aws:s3:::other/*", maxClauses), allowAll)
}
