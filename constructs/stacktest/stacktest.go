// Package stacktest synthesizes stacks for tests. jsii is not safe across
// goroutines, so these tests must not call t.Parallel.
package stacktest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"
)

// NewApp makes an app with cdk.json's feature flags, and more context if
// given. It builds no function.
func NewApp(t *testing.T, context map[string]any) awscdk.App {
	t.Helper()
	var config struct{ Context map[string]any }
	content, err := os.ReadFile(filepath.Join(enterRoot(t), "cdk.json"))
	if err == nil {
		err = json.Unmarshal(content, &config)
	}
	if err != nil {
		t.Fatal(err)
	}
	config.Context["aws:cdk:bundling-stacks"] = []string{}
	maps.Copy(config.Context, context)
	return awscdk.NewApp(&awscdk.AppProps{
		Context: &config.Context,
		Outdir:  jsii.String(t.TempDir()),
		// The validator takes seconds to load; `cdk synth` still runs it.
		BuiltinCloudFormationValidation: jsii.Bool(false),
	})
}

// NewStack makes an empty stack in a NewApp.
func NewStack(t *testing.T) awscdk.Stack {
	return awscdk.NewStack(NewApp(t, nil), jsii.String("Test"), nil)
}

// Template is a synthesized stack.
type Template struct {
	t        *testing.T
	template assertions.Template
	// JSON is the template, compact and with sorted keys.
	JSON string
}

// Synth synthesizes stack. It fails the test on a dependency cycle or a wildcard action.
func Synth(t *testing.T, stack awscdk.Stack) Template {
	t.Helper()
	template := assertions.Template_FromStack(stack, nil)
	content, err := json.Marshal(template.ToJSON())
	if err != nil {
		t.Fatal(err)
	}
	for _, action := range allowedActions(*template.ToJSON()) {
		if strings.Contains(action, "*") {
			t.Errorf("a policy allows %s; name the exact actions", action)
		}
	}
	return Template{t: t, template: template, JSON: string(content)}
}

// Has fails the test unless a resource of the type has these properties, given as JSON.
func (s Template) Has(resourceType, properties string) {
	s.t.Helper()
	var want map[string]any
	if err := json.Unmarshal([]byte(properties), &want); err != nil {
		s.t.Fatal(err)
	}
	if problem := Refusal(func() { s.template.HasResourceProperties(&resourceType, want) }); problem != "" {
		s.t.Error(problem)
	}
}

// Contains fails the test unless the template's JSON has each fragment.
func (s Template) Contains(fragments ...string) {
	s.t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(s.JSON, fragment) {
			s.t.Errorf("the template lacks %s", fragment)
		}
	}
}

// Lacks fails the test if the template's JSON has any fragment.
func (s Template) Lacks(fragments ...string) {
	s.t.Helper()
	for _, fragment := range fragments {
		if strings.Contains(s.JSON, fragment) {
			s.t.Errorf("the template has %s", fragment)
		}
	}
}

// Refusal returns the message with which build panics, or "".
func Refusal(build func()) (message string) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			panic(cause)
		default:
			message = fmt.Sprint(cause)
		}
	}()
	build()
	return ""
}

// enterRoot moves the test to the folder of cdk.json, where `cdk synth` runs.
func enterRoot(t *testing.T) string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "cdk.json")); missing == nil {
			t.Chdir(dir)
			return dir
		}
	}
	t.Fatal("no cdk.json above this package", err)
	return ""
}

func allowedActions(node any) (actions []string) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			actions = append(actions, allowedActions(child)...)
		}
	case map[string]any:
		if node["Effect"] == "Allow" {
			return strings.Fields(strings.Trim(fmt.Sprint(node["Action"]), "[]"))
		}
		for _, child := range node {
			actions = append(actions, allowedActions(child)...)
		}
	}
	return actions
}
