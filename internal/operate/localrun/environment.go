package localrun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/loopback"
)

// deployedVariables are those of the function that runs the same code in the stack.
func deployedVariables(ctx context.Context, stack *deployed.Stack, local settings.Function) (map[string]string, error) {
	for _, function := range stack.Functions() {
		inPipeline := function.Pipeline.Name == local.Pipeline.Name
		if inPipeline && function.Consumer == local.Consumer && function.Step == local.Step {
			return stack.Variables(ctx, function)
		}
	}
	return nil, fmt.Errorf("--stack: %s has no function for %s; deploy it first", stack.Stack, local.Name())
}

// environment holds variables by name.
type environment map[string]string

func parseEnvironment(entries []string) environment {
	env := environment{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

func (e environment) entries() []string {
	var entries []string
	for name, value := range e {
		entries = append(entries, name+"="+value)
	}
	return entries
}

// environmentOf works out a function's variables, but for those that name the local buckets and ledger.
func (r *runner) environmentOf(ctx context.Context, function settings.Function) (environment, error) {
	env, err := r.awsEnvironment(ctx)
	if err != nil {
		return nil, err
	}
	added, unresolved := addedVariables(r.project.Dir, r.config, function)
	if r.options.Deployed != nil {
		added, err = deployedVariables(ctx, r.options.Deployed, function)
		if err != nil {
			return nil, err
		}
	}
	maps.Copy(env, function.Pipeline.Environment)
	maps.Copy(env, added)
	// The deployed ledger and queues must never hear of a local run.
	maps.DeleteFunc(env, func(name, _ string) bool { return contract.IsOurVariable(name) })
	for name, value := range function.Variables() {
		if contract.IsOurVariable(name) {
			env[name] = value
		}
	}
	// The user chose these files, so the code runs on them whatever their keys.
	// For a reader, the filter is part of the answer.
	if function.Pipeline.Pattern.OnUpload() {
		delete(env, contract.FilterVariable)
	}
	if function.Step != "" {
		env[contract.StepsVariable] = strings.Join(stepsToList(function.Pipeline), ",")
	}
	env["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"] = strconv.Itoa(function.MemoryMB)
	if r.options.Deployed != nil {
		env[contract.InputBucketVariable] = added[contract.InputBucketVariable]
		env[contract.OutputBucketVariable] = added[contract.OutputBucketVariable]
	}
	maps.Copy(env, r.options.Env)

	r.noteUnresolved(function, unresolved, env)
	return env, nil
}

func (r *runner) noteUnresolved(function settings.Function, names []string, env environment) {
	names = slices.DeleteFunc(names, func(name string) bool {
		_, hasValue := env[name]
		return hasValue || contract.IsOurVariable(name) || strings.HasPrefix(name, "AWS_")
	})
	if len(names) == 0 {
		return
	}
	remedy := "Set it with --env NAME=VALUE, or use --stack for the deployed value."
	if r.options.Deployed != nil {
		remedy = "Set it with --env NAME=VALUE, or deploy it."
	}
	r.report.note("The code in %s has no value here for %s. %s", function.Code, strings.Join(names, ", "), remedy)
}

// awsEnvironment is this process's environment, with AWS's variables set for the clients that the user's code makes.
func (r *runner) awsEnvironment(ctx context.Context) (environment, error) {
	if r.options.Deployed != nil {
		return accountEnvironment(ctx, r.options.Deployed.Config)
	}
	env := parseEnvironment(loopback.Environ(cmp.Or(r.options.Endpoint, r.services.URL)))
	if region := cmp.Or(r.options.Region, r.config.Region); region != "" {
		env["AWS_REGION"] = region
		env["AWS_DEFAULT_REGION"] = region
	}
	// An emulator may have a certificate of its own.
	if bundle := os.Getenv("AWS_CA_BUNDLE"); bundle != "" && r.options.Endpoint != "" {
		env["AWS_CA_BUNDLE"] = bundle
	}
	return env, nil
}

// accountEnvironment passes the credentials as Lambda does, so that the function need not sign in again.
func accountEnvironment(ctx context.Context, config aws.Config) (environment, error) {
	credentials, err := config.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, fmt.Errorf("your AWS credentials cannot be renewed; sign in again: %w", err)
	}
	env := parseEnvironment(os.Environ())
	delete(env, "AWS_PROFILE")
	delete(env, "AWS_DEFAULT_PROFILE")
	env["AWS_ACCESS_KEY_ID"] = credentials.AccessKeyID
	env["AWS_SECRET_ACCESS_KEY"] = credentials.SecretAccessKey
	env["AWS_SESSION_TOKEN"] = credentials.SessionToken
	env["AWS_REGION"] = config.Region
	env["AWS_DEFAULT_REGION"] = config.Region
	// The profile may name an endpoint, and these credentials belong there.
	if config.BaseEndpoint != nil {
		env["AWS_ENDPOINT_URL"] = *config.BaseEndpoint
	}
	return env, nil
}
