package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/check"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// errJudgedNothing ends a check that found nothing that it could read, and has said so.
var errJudgedNothing = errors.New("nothing was judged")

type checkOptions struct {
	path       string
	strict     bool
	keys       string
	live       bool
	limit      int
	context    map[string]string
	parameters map[string]string
	account    *accountFlags
}

func checkCommand() *cobra.Command {
	o := checkOptions{context: map[string]string{}, parameters: map[string]string{}}
	command := &cobra.Command{
		Use:   "check [PATH]",
		Short: "Find what would deploy cleanly and then fail in silence",
		Long: `Follow each route from a bucket to its code and its failure queue, and report
what would stop it or lose its events. PATH is a cdk.out or one CloudFormation
template, whoever wrote it. Without PATH or --stack, the project is synthesized.

It exits 1 if there are errors, and 3 if it found nothing that it can judge.`,
		Example: `  s3lambda check --stage prod --strict
  s3lambda check cdk.out --keys listing.txt
  s3lambda check --stack my-sam-app --live`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	flags.BoolVar(&o.strict, "strict", false, "Also fail on warnings, and on anything that is not judged.")
	flags.StringVar(&o.keys, "keys", "",
		"Try the filters on the keys in `FILE` (- for standard input): one on each line, "+
			"or a listing by aws s3 ls --recursive.")
	flags.BoolVar(&o.live, "live", false, "Try the filters on the buckets' real keys, and on their other notifications.")
	flags.IntVar(&o.limit, "limit", 100_000, "The most keys that --live lists under each prefix.")
	flags.VarP(pairsFlag{pairs: o.context}, "context", "c", "CDK context for the synthesis, as `KEY=VALUE`.")
	flags.Var(pairsFlag{pairs: o.parameters}, "parameter",
		"Judge a template's parameter for this value alone, as `NAME=VALUE`. Repeatable.")
	o.account = addStageFlags(command)
	flags.StringVar(&o.account.stack, "stack", "",
		"Check the deployed stack of this `NAME`. With PATH and --live, the name under which PATH is deployed.")

	command.RunE = func(command *cobra.Command, args []string) error {
		if err := o.complete(args); err != nil {
			return err
		}
		report, err := o.run(command.Context(), command.InOrStdin())
		if err != nil {
			return err
		}
		if err := o.account.output.print(report, func() { report.Print(o.account.page()) }); err != nil {
			return err
		}
		return o.outcome(report)
	}
	return command
}

// complete takes in the arguments, and refuses a flag that would have no effect.
func (o *checkOptions) complete(args []string) error {
	if len(args) == 1 {
		o.path = args[0]
	}
	contextStage, hasContextStage := o.context["stage"]
	hasSynthFlags := len(o.context) > 0 || o.account.stage != ""
	switch {
	case len(args) == 1 && o.path == "":
		return usage.Errorf("PATH is empty; name a cdk.out or a template, or leave it out to check the project")
	case o.limit < 1:
		return usage.Errorf("--limit: %d is out of range; use 1 or more", o.limit)
	case hasContextStage && o.account.stage != "" && contextStage != o.account.stage:
		return usage.Errorf("--stage %s and -c stage=%s differ; give one of them", o.account.stage, contextStage)
	case o.path != "" && o.account.stack != "" && !o.live:
		return usage.Errorf("PATH and --stack each name a template to check; give one of them")
	case o.path != "" && hasSynthFlags && !o.live:
		return usage.Errorf("--stage and -c choose what is synthesized, and %s is synthesized already; leave out PATH", o.path)
	}
	if hasContextStage {
		o.account.stage = contextStage
	}
	return nil
}

func (o *checkOptions) run(ctx context.Context, stdin io.Reader) (*check.Report, error) {
	templates, err := o.templates(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(o.parameters)) {
		if err := checkParameter(templates, name, o.parameters[name]); err != nil {
			return nil, err
		}
	}

	report, err := untilInterrupted(ctx, func() (*check.Report, error) {
		report, err := check.Pipeline(templates, o.account.pipeline)
		if err != nil {
			return nil, usage.Errorf("%w", err)
		}
		if err := o.tryKeys(report, stdin); err != nil {
			return nil, usage.Errorf("--keys: %s: %w", o.keys, err)
		}
		return report, nil
	})
	if err != nil || !o.live {
		return report, err
	}
	account, err := o.account.connect(ctx)
	if err != nil {
		return nil, err
	}
	return report, report.TryLive(ctx, check.Live{Account: account, Stack: o.account.stack, Limit: o.limit})
}

func checkParameter(templates []*cfn.Template, name, value string) error {
	isKnown := strings.HasPrefix(name, "AWS::")
	for _, template := range templates {
		allowed, isDeclared := template.Parameter(name)
		if allowed != nil && !slices.Contains(allowed, value) {
			return usage.Errorf("--parameter: %s cannot be %q; use one of %s", name, value, strings.Join(allowed, ", "))
		}
		isKnown = isKnown || isDeclared
	}
	if !isKnown {
		return usage.Errorf("--parameter: the template has no parameter %q; check its spelling and letter case", name)
	}
	return nil
}

func (o *checkOptions) outcome(report *check.Report) error {
	switch {
	case report.Count(check.Error) > 0:
		return errReported
	case report.JudgedNothing():
		return errJudgedNothing
	case o.strict && report.Count(check.Warning)+report.Count(check.Unjudged) > 0:
		return errReported
	default:
		return nil
	}
}

func (o *checkOptions) templates(ctx context.Context) ([]*cfn.Template, error) {
	if o.path != "" {
		return o.load(ctx, o.path)
	}
	if o.account.stack == "" {
		return o.synthesize(ctx)
	}
	account, err := o.account.connect(ctx)
	if err != nil {
		return nil, err
	}
	template, err := check.DeployedTemplate(ctx, account, o.account.stack, o.parameters)
	return []*cfn.Template{template}, err
}

func (o *checkOptions) load(ctx context.Context, path string) ([]*cfn.Template, error) {
	templates, err := untilInterrupted(ctx, func() ([]*cfn.Template, error) {
		return cfn.Options{Parameters: o.parameters}.Load(path)
	})
	switch {
	case err != nil:
		return nil, usage.Errorf("%w", err)
	case len(templates) == 0:
		return nil, usage.Errorf("%s holds no stack", path)
	case o.account.stack == "" || len(templates) == 1:
		return templates, nil
	}
	templates = slices.DeleteFunc(templates, func(t *cfn.Template) bool { return t.Stack != o.account.stack })
	if len(templates) == 0 {
		return nil, usage.Errorf("--stack: %s holds several stacks, and none is %s; name one of them, or one template",
			path, o.account.stack)
	}
	return templates, nil
}

func (o *checkOptions) synthesize(ctx context.Context) (_ []*cfn.Template, err error) {
	found, err := project.Find()
	if err != nil {
		return nil, usage.Errorf("there is no CDK app here or above; go to one, name a template, " +
			"or name a deployed stack with --stack")
	}
	if o.account.stage != "" {
		o.context["stage"] = o.account.stage
	}

	out, err := os.MkdirTemp("", "s3lambda-check")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(out)) }()
	if err := found.Synth(ctx, out, o.context); err != nil {
		return nil, fmt.Errorf("%w\nIf it needs an account, as a lookup does, "+
			"run `cdk synth` and then `s3lambda check cdk.out`", err)
	}
	return o.load(ctx, out)
}

func (o *checkOptions) tryKeys(report *check.Report, stdin io.Reader) error {
	switch o.keys {
	case "":
		return nil
	case "-":
		return report.TryKeys(stdin)
	}
	file, err := os.Open(o.keys)
	if err != nil {
		return err
	}
	defer file.Close()
	return report.TryKeys(file)
}

// untilInterrupted returns as soon as ctx ends, even if work is busy or is waiting for input.
// It then leaves work running, so work must have nothing to clean up.
func untilInterrupted[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := work()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	}
}
