package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/inspect/account"
	"github.com/s3lambda/s3lambda/internal/operate/access"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

func accessCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "access",
		Short: "Print what the owners of existing buckets, topics and keys must add",
		Long: `Print the policies, notifications and rules that others must add for a project
with --bucket-account, --topic, --kms-key or --alarm-topic. It changes nothing.
Policies are known before the first deploy, and the rest after it.`,
		Example: "  s3lambda access --stage prod",
		Args:    cobra.NoArgs,
	}
	flags := addAccountFlags(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		stack, err := flags.accessStack(command.Context())
		if err != nil {
			return err
		}
		pipelines := stack.Pipelines
		if flags.pipeline != "" {
			chosen, err := findPipeline(stack.Config, flags.pipeline)
			if err != nil {
				return err
			}
			pipelines = []*settings.Pipeline{chosen}
		}
		additions := stack.Additions(pipelines)
		return flags.output.print(additions, func() { printAdditions(command.OutOrStdout(), additions) })
	}
	return command
}

// accessStack goes by the project's settings, since a key's policy is needed before there is a stack.
func (f *accountFlags) accessStack(ctx context.Context) (stack access.Stack, err error) {
	config, err := readSettings(f.command, f.stage)
	if err != nil {
		return stack, err
	}
	f.config = &config
	connected, err := f.connect(ctx)
	if err != nil {
		return stack, err
	}
	caller, err := connected.Caller(ctx)
	if err != nil {
		return stack, err
	}
	stack = access.Stack{Config: config, Partition: caller.Partition}
	stack.Account, stack.Region = caller.AccountID, connected.Config.Region
	if err := stack.ValidateRegion(stack.Region).Err(); err != nil {
		return stack, usage.Errorf("%w", err)
	}
	values, err := connected.ReadValues(ctx, cmp.Or(f.stack, stack.DeployedName()))
	stack.Outputs = values.Outputs
	if errors.Is(err, account.ErrNoStack) && f.stack == "" {
		err = nil
	}
	return stack, err
}

func printAdditions(out io.Writer, additions []access.Addition) {
	if len(additions) == 0 {
		fmt.Fprintln(out, "No one has anything to add.")
	}
	for _, addition := range additions {
		fmt.Fprintf(out, "== %s: %s\n%s\n", addition.To, addition.Kind, layout.Wrap(addition.How))
		if addition.Document != nil {
			_ = layout.WriteJSON(out, addition.Document) // Like the other lines, it can fail only if no one reads them.
		}
		fmt.Fprintln(out)
	}
}
