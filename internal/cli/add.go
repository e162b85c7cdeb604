package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/generate/record"
	"github.com/s3lambda/s3lambda/internal/generate/update"
	"github.com/s3lambda/s3lambda/internal/generate/wizard"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
	"github.com/s3lambda/s3lambda/patterns"
)

type addOptions struct {
	change
	flags *settingFlags
	name  string
}

func addCommand() *cobra.Command {
	var o addOptions
	command := &cobra.Command{
		Use:   "add NAME",
		Short: "Add a pipeline to the project, or to a CDK app of your own",
		Long: `Add a pipeline with its own pattern, filter, code and results. It reads the
project's input bucket, unless --bucket or --from names another.

In a Go CDK app that s3lambda did not write, it also brings in the code that the
pipeline needs, and prints the lines to put in your stack.`,
		Example: `  s3lambda add photos --prefix photos/ --starter thumbnail
  s3lambda add index --from photos --pattern sqs --yes`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			o.name = strings.ToLower(args[0])
			return o.run(command, "", o.add)
		},
	}
	o.addFlags(command)
	o.flags = addSettingFlags(command, newPipeline)
	return command
}

func (o *addOptions) add(ctx context.Context, dir string) error {
	p, err := update.Open(ctx, dir)
	isJoining := errors.Is(err, record.ErrMissing)
	if isJoining {
		p, err = update.Join(dir)
	}
	if err != nil {
		return err
	}
	if isJoining && o.stage != "" {
		return usage.Errorf("--stage: an app's first pipeline is for every stage; add it without the flag")
	}
	config := p.Stages.For(o.stage)
	if config.Find(o.name) != nil {
		return usage.Errorf("there is a pipeline %[1]q already; change it with `s3lambda update --pipeline %[1]s`", o.name)
	}

	start := patterns.Adding(p.Module(), config, o.name)
	answers, err := o.answers(start, isJoining)
	if err != nil {
		return err
	}
	notices := answers.Notices()
	if isJoining {
		notices = append(notices, joiningNotice(p, answers))
	}
	notices = append(notices, codeNotice(answers.Pipeline))
	request := update.Request{Module: answers.Module, Config: answers.Config, Pipeline: o.name, Starter: answers.Starter}
	return o.apply(ctx, p, request, notices)
}

func (o *addOptions) answers(start patterns.Answers, isJoining bool) (patterns.Answers, error) {
	given, err := o.flags.read()
	if err != nil {
		return start, err
	}
	w := wizard.Wizard{Out: o.out}
	// What all pipelines share is settled already, unless this is the first.
	w.Skips = func(s *patterns.Setting) bool { return s.Name == "module" || s.IsShared() && !isJoining }
	w.Resolve = func(given patterns.Given) (patterns.Answers, patterns.Problems) {
		answers, problems := start.With(given)
		for i, problem := range problems {
			if problem.Setting == "stack-name" && given["stack-name"] == nil {
				problems[i].Message = "name the stack of your app that gets the pipeline, as `cdk list` shows it"
			}
		}
		return answers, problems
	}

	switch {
	case o.yes || o.flags.answersPath != "":
	case o.asker == nil && !o.dryRun && len(given) == 0:
		return start, usage.Errorf("there is no terminal to ask on; " +
			"describe the pipeline with flags, or add --yes to take the defaults")
	default:
		w.Asker = o.asker
	}
	answers, _, err := o.flags.answer(w, given)
	return answers, err
}

// joiningNotice has the lines that an existing app needs.
func joiningNotice(p *update.Project, answers patterns.Answers) string {
	configImport := p.ConfigImport()
	configPackage := configImport[strings.LastIndex(configImport, "/")+1:]
	return fmt.Sprintf(`Add these imports to the file that makes the stack %[1]s:

	%[2]q
	%[3]q

Then add these lines where stack is that stack:

	cfg := pipeline.ConfigFor(stack, %[4]s.Default, %[4]s.Stages)
	pipelines := pipeline.New(stack, cfg, pipeline.Options{})
	pipelines.AddOutputs()

To read a bucket that your stack creates, set InputBucket in the Options.
The other commands look for a stack named %[1]s. If yours has another name, change StackName in %[4]s/config.go.
To have stages, name the stack pipeline.ConfigFor(app, %[4]s.Default, %[4]s.Stages).DeployedName().
For the stage prod that is %[1]s-prod.`,
		answers.Config.StackName, configImport, p.Module()+"/"+project.KitFolder+"/pipeline", configPackage)
}
