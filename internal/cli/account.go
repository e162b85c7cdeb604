package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/inspect/account"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// accountFlags choose a deployed stack, and a pipeline in it.
type accountFlags struct {
	stage    string
	pipeline string
	stack    string
	profile  string
	region   string

	// config is the stage's settings. A command that has read them already sets it, so that they are read once.
	config  *settings.Config
	command *cobra.Command
	output  *format
}

// addAccountFlags adds --stage, --pipeline, --profile, --region, --format and --stack NAME.
func addAccountFlags(command *cobra.Command) *accountFlags {
	f := addStageFlags(command)
	command.Flags().StringVar(&f.stack, "stack", "", "The deployed stack's `NAME`. (default: the project's)")
	return f
}

// addStageFlags leaves --stack to a command that gives it another meaning.
func addStageFlags(command *cobra.Command) *accountFlags {
	f := &accountFlags{command: command, output: addFormatFlag(command, "text", "json")}
	flags := command.Flags()
	flags.StringVar(&f.stage, "stage", "", "The stage's `NAME`, which chooses the stack, its account and its region.")
	flags.StringVar(&f.pipeline, "pipeline", "", "Work with the pipeline of this `NAME` alone.")
	flags.StringVar(&f.profile, "profile", "", "The AWS profile's `NAME`.")
	flags.StringVar(&f.region, "region", "", "The AWS region's `NAME`.")
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown shorthand flag: 'c'") {
			return fmt.Errorf("%w; -c is the CDK's flag, so name a stage with --stage NAME", err)
		}
		return err
	})
	return f
}

// onStack has the command do its work on the deployed stack. With --pipeline, the stack has that pipeline alone.
func (f *accountFlags) onStack(work func(ctx context.Context, stack *deployed.Stack) error) {
	f.command.RunE = func(command *cobra.Command, _ []string) error {
		stack, err := f.openStack(command.Context())
		if err == nil {
			err = stack.Choose(f.pipeline)
		}
		if err != nil {
			return err
		}
		stack.Flags = f.stackFlags()
		return work(command.Context(), stack)
	}
}

// page is where the command writes for a person.
func (f *accountFlags) page() layout.Page {
	return layout.Page{Out: f.output.progress(), StackFlags: f.stackFlags()}
}

// openStack reads the stack that --stack names, or else the stage's.
func (f *accountFlags) openStack(ctx context.Context) (*deployed.Stack, error) {
	config, err := f.stageSettings()
	if err != nil {
		return nil, err
	}
	if f.stack == "" && config.StackName == "" {
		return nil, usage.Errorf("there is no s3lambda project here or above; go to one, or name the stack with --stack")
	}
	connected, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	return deployed.Open(ctx, connected, cmp.Or(f.stack, config.DeployedName()))
}

// stackFlags are the flags with which another command reaches the same stack.
func (f *accountFlags) stackFlags() []string {
	var words []string
	flags := [][]string{{"--stage", f.stage}, {"--stack", f.stack}, {"--profile", f.profile}, {"--region", f.region}}
	for _, flag := range flags {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	return words
}

// connect loads AWS's configuration in the stage's region, and refuses credentials of another account.
func (f *accountFlags) connect(ctx context.Context) (*account.Account, error) {
	stage, err := f.stageSettings()
	if err != nil {
		return nil, err
	}
	region := cmp.Or(f.region, stage.Region)
	if stage.Region != "" && region != stage.Region {
		return nil, usage.Errorf("--region: the project's settings put %s in %s; remove the flag", stage.DeployedName(), stage.Region)
	}

	connected, err := account.Connect(ctx, f.profile, region)
	if err != nil || stage.Account == "" {
		return connected, err
	}
	caller, err := connected.Caller(ctx)
	if err != nil {
		return nil, err
	}
	if caller.AccountID != stage.Account {
		return nil, usage.Errorf("%s belongs in account %s, and your credentials are for %s; choose others with --profile",
			stage.DeployedName(), stage.Account, caller.AccountID)
	}
	return connected, nil
}

// stageSettings are empty outside a project, and where --stack names a stack of no stage.
func (f *accountFlags) stageSettings() (settings.Config, error) {
	if f.config != nil {
		return *f.config, nil
	}
	if _, noProject := project.Find(); noProject != nil || f.stack != "" && f.stage == "" {
		return settings.Config{}, checkStages(f.stage)
	}
	config, err := readSettings(f.command, f.stage)
	f.config = &config
	return config, err
}
