package cfn

import (
	"fmt"
	"strings"
	"testing"
)

func withProperty(value string) string {
	return "Resources: {Thing: {Type: AWS::SQS::Queue, " +
		"Properties: {Value: " + value + "}}, Bucket: {Type: AWS::S3::Bucket}}\n"
}

func TestIntrinsicFunctions(t *testing.T) {
	const sections = `
Parameters: {Names: {Type: CommaDelimitedList, Default: "a, b"}, Open: {Type: String}}
Defaults: &defaults {Kept: inherited, Replaced: inherited}
Mappings: {Sizes: {small: {Memory: 0128}}, Merged: {Entry: {<<: *defaults, Replaced: own}}}
`
	for expression, want := range map[string]string{
		`!Sub ["${Bucket.Arn}/${Folder}/${!Literal}", {Folder: in}]`:  "arn:aws:s3:::${Bucket}/in/${Literal}",
		`!Join ["-", [a, !Ref AWS::NoValue, !Ref AWS::Region]]`:       "a-${AWS::Region}",
		`!Select [1, !Ref Names]`:                                     "b",
		`!Select [0, !Split [",", !Ref Open]]`:                        "${Select_0_Split_Open}",
		`!FindInMap [Sizes, small, Memory]`:                           "0128",
		`!FindInMap [Sizes, large, Memory, {DefaultValue: fallback}]`: "fallback",
		`!FindInMap [Merged, Entry, Kept]`:                            "inherited",
		`!FindInMap [Merged, Entry, Replaced]`:                        "own",
	} {
		template, err := (Options{}).Parse("Test", []byte(withProperty(expression)+sections))
		if err != nil {
			t.Fatal(err)
		}
		if got := Display(template.Resource("Thing").Get("Value").Text()); got != want {
			t.Errorf("%s gave %q, want %q", expression, got, want)
		}
	}
}

func TestWhatRefersToItselfEnds(t *testing.T) {
	const circles = `
Conditions: {A: !Not [!Condition A]}
Resources:
  First: {Type: AWS::S3::Bucket, Condition: A, Properties: {BucketName: !Ref Second}}
  Second: {Type: AWS::S3::Bucket, Properties: {BucketName: !Ref First}}`
	if template, err := (Options{}).Parse("Test", []byte(circles)); err != nil || len(template.Resources()) != 2 {
		t.Errorf("got %v", err)
	}
}

func TestTheOutputOfGetTemplateIsRead(t *testing.T) {
	for _, body := range []string{`{"Resources": {"Queue": {}}}`, `"Resources:\n  Queue: {}"`} {
		template, err := (Options{}).Parse("Test", []byte(`{"TemplateBody": `+body+`, "StagesAvailable": ["Processed"]}`))
		if err != nil || template.Resource("Queue") == nil {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func TestWhatCannotBeReadIsRefusedWithItsCause(t *testing.T) {
	nestedSubs := "x"
	aliases := "A0: &a0 [x, x]\n"
	names := "Resources:\n  B0: {Type: AWS::S3::Bucket}\n"
	for i := 1; i <= 40; i++ {
		nestedSubs = `!Sub ["${V}${V}", {V: ` + nestedSubs + `}]`
		aliases += fmt.Sprintf("A%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		names += fmt.Sprintf("  B%d: {Type: AWS::S3::Bucket, Properties: {BucketName: !Sub '${B%d}${B%[2]d}'}}\n", i, i-1)
	}
	var many strings.Builder
	for i := range maxResources + 1 {
		fmt.Fprintf(&many, "  R%d: {}\n", i)
	}

	const expansion = "expands to over the limit of 16 MiB"
	for _, c := range []struct{ name, text, want string }{
		{"nested Subs", withProperty(nestedSubs), expansion},
		{"aliases", aliases + withProperty("x"), expansion},
		{"names made of names", names, expansion},
		{"a mapping that holds itself", withProperty("!FindInMap [A, B, C]") + "Mappings: {A: {B: {C: " +
			"!FindInMap [A, B, C]}}}", "deeper than"},
		{"many resources", "Resources:\n" + many.String(), "over the limit of 10000"},
		{"deep JSON", `{"Resources": {"A": ` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}}", "deeper than"},
		{"an alias inside itself", "Resources: &a {A: *a}", "deeper than"},
		{"cut JSON", "{\n\"Resources\": {\n\"A\": {", "not valid JSON: line 3"},
		{"two templates", withProperty("x") + "---\n" + withProperty("y"), "second YAML document"},
		{"an empty file", "", "no Resources"},
	} {
		if _, err := (Options{}).Parse("Test", []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v", c.name, err)
		}
	}
}
