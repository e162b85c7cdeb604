package pipeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/constructs/settings"
)

// The context keys with which a test gives its stack an account and a region.
const (
	testAccountKey = "s3lambda:test-account"
	testRegionKey  = "s3lambda:test-region"
)

// Main synthesizes the stacks that define adds. A bad value ends it with its message, and no stack trace.
// Run as `go run . stages`, it prints the name of each stage instead.
func Main(stages settings.Stages, define func(awscdk.App)) {
	if slices.Equal(os.Args[1:], []string{"stages"}) {
		for _, name := range slices.Sorted(maps.Keys(stages)) {
			fmt.Println(name)
		}
		return
	}
	defer func() {
		cause := recover()
		jsii.Close()
		if _, isBug := cause.(runtime.Error); isBug {
			panic(cause)
		}
		if cause != nil {
			fmt.Fprintln(os.Stderr, cause)
			os.Exit(1)
		}
	}()
	app := awscdk.NewApp(nil)
	define(app)
	app.Synth(nil)
}

// ConfigFor returns the settings of the stage that `cdk -c stage=NAME` chose.
// `-c bucket=NAME` names that stage's existing input bucket.
func ConfigFor(scope constructs.Construct, defaults func() settings.Config, stages settings.Stages) settings.Config {
	config := settings.ForStage(defaults, stages, contextValue(scope, "stage"))
	if bucket := contextValue(scope, "bucket"); bucket != "" && config.Bucket != "" {
		config.Bucket = bucket
	}
	must(config.Validate().Err())
	if config.Stage == "" {
		return config
	}
	if note := settings.UndeclaredStageNote(config.Stage, slices.Collect(maps.Keys(stages))); note != "" {
		fmt.Fprintln(os.Stderr, note)
	}
	stack, isStack := scope.(awscdk.Stack)
	if isStack && stages[config.Stage] != nil && *stack.StackName() == config.StackName {
		panic(fmt.Errorf("stage %s would be deployed over the default stack, %s; name the stack "+
			"pipeline.ConfigFor(app, config.Default, config.Stages).DeployedName()", config.Stage, config.StackName))
	}
	for _, other := range append([]string{""}, slices.Sorted(maps.Keys(stages))...) {
		if other != config.Stage {
			must(config.ValidateSharing(settings.ForStage(defaults, stages, other)).Err())
		}
	}
	return config
}

func contextValue(scope constructs.Construct, key string) string {
	if value := scope.Node().TryGetContext(&key); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// NewStack makes an empty stack with the stage's name, account and region. Where the
// settings name none it takes those of your AWS profile, so that lookups work.
func NewStack(scope constructs.Construct, config settings.Config) awscdk.Stack {
	must(config.Validate().Err())
	account := cmp.Or(config.Account, contextValue(scope, testAccountKey), os.Getenv("CDK_DEFAULT_ACCOUNT"))
	region := cmp.Or(config.Region, contextValue(scope, testRegionKey), os.Getenv("CDK_DEFAULT_REGION"))
	return awscdk.NewStack(scope, jsii.String(config.DeployedName()), &awscdk.StackProps{
		Env: &awscdk.Environment{Account: optional(account), Region: optional(region)},
	})
}

// NewTestApp makes an app for tests, which has the feature flags of cdk.json and builds no function.
// The CDK is not safe across goroutines, so such tests must not call t.Parallel.
func NewTestApp(outDir string) awscdk.App {
	content, err := os.ReadFile(projectPath("cdk.json"))
	must(err)
	file := struct{ Context map[string]any }{Context: map[string]any{}}
	must(json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &file))

	file.Context["aws:cdk:bundling-stacks"] = []string{}
	file.Context[testAccountKey] = "123456789012"
	file.Context[testRegionKey] = "us-east-1"
	return awscdk.NewApp(&awscdk.AppProps{
		Context: &file.Context,
		Outdir:  &outDir,
		// The validator takes seconds to load, and `cdk synth` runs it anyway.
		BuiltinCloudFormationValidation: jsii.Bool(false),
	})
}

// projectPath finds a path from the folder of cdk.json, since tests run in their own package's folder.
func projectPath(name string) string {
	dir := gobuild.Nearest(".", "cdk.json")
	if dir == "" {
		panic(errors.New("there is no cdk.json here or above; run the app in the project's folder"))
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}
