package cfn

import (
	"fmt"
	"slices"
	"testing"
)

const twoQueues = `
Parameters:
  Env: {Type: String, Default: dev, AllowedValues: [dev, prod]}
  Size: {Type: Number}
Conditions:
  IsProd: !Equals [!Ref Env, prod]
Resources:
  Work:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: "work?"
      DelaySeconds: "5"
      MaximumMessageSize: !Ref Size
      VisibilityTimeout: !If [IsProd, 60, 30]
      RedrivePolicy: {deadLetterTargetArn: !GetAtt Spare.Arn}
      Tags: [{Key: a}]
  Spare: {Type: AWS::SQS::Queue}
  OnlyInProd: {Type: AWS::SQS::Queue, Condition: IsProd}
  Source: {Type: AWS::Lambda::EventSourceMapping, Properties: {EventSourceArn: !GetAtt Work.Arn}}
`

func TestATemplateIsReadAsItsOptionsSay(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		// want has the number of queues, the timeout, the size, and whether the name is known.
		want string
	}{
		"defaults":      {Options{}, "2 30 true false true"},
		"parameters":    {Options{Parameters: map[string]string{"Env": "prod", "Size": "9"}}, "3 60 true true true"},
		"from an API":   {Options{Garbled: true}, "2 30 true false false"},
		"as it is used": {Options{Deployed: true, Parameters: map[string]string{"Env": "prod"}}, "3 60 true false true"},
	} {
		template, err := c.options.Parse("Test", []byte(twoQueues))
		if err != nil {
			t.Fatal(err)
		}
		work := template.Resource("Work")
		timeout, isTimeoutKnown := work.Get("VisibilityTimeout").Number(0)
		_, isSizeKnown := work.Get("MaximumMessageSize").Number(0)
		got := fmt.Sprint(len(template.All("SQS::Queue")), timeout, isTimeoutKnown, isSizeKnown, work.Get("QueueName").Known())
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestValuesAndReferences(t *testing.T) {
	template, err := (Options{}).Parse("Test", []byte(twoQueues))
	if err != nil {
		t.Fatal(err)
	}
	work := template.Resource("Work")
	delay, _ := work.Get("DelaySeconds").Number(0)
	absent, _ := work.Get("Absent").Number(7)
	for name, c := range map[string]struct{ got, want any }{
		"a number in quotes":     {delay, 5.0},
		"a fallback":             {absent, 7.0},
		"a path past a value":    {work.Get("DelaySeconds", "More").Present(), false},
		"a list":                 {len(work.Get("Tags").List()), 1},
		"one value as a list":    {len(work.Get("DelaySeconds").List()), 1},
		"an attribute's target":  {work.Get("RedrivePolicy", "deadLetterTargetArn").Target().ID, "Spare"},
		"what points at a queue": {template.Pointing("Lambda::EventSourceMapping", "EventSourceArn", work)[0].ID, "Source"},
		"a resource by its ARN":  {template.Named(work.ARN()).ID, "Work"},
		"a missing resource":     {template.Resource("None").Is("SQS::Queue"), false},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestEachValueOfAConditionIsAVariant(t *testing.T) {
	template, err := (Options{}).Parse("Test", []byte(twoQueues))
	if err != nil {
		t.Fatal(err)
	}
	var queues []int
	complete, err := template.Variants(func(variant *Template) error {
		queues = append(queues, len(variant.All("SQS::Queue")))
		return nil
	})
	if !complete || err != nil || !slices.Contains(queues, 2) || !slices.Contains(queues, 3) {
		t.Errorf("got %v, %v, %v", queues, complete, err)
	}
}
