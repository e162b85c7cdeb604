package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/try"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

func tryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "try FILE",
		Short: "Send a file through the deployed pipeline, and show what came of it",
		Long: `Upload FILE under a new key that the pipeline takes, wait for it, and show its
outcome, log lines and results. With a read pattern, read it as a reader would.`,
		Example: `  s3lambda try orders.csv
  s3lambda try photo.jpg --stage dev --out thumbnails`,
		Args: cobra.ExactArgs(1),
	}
	var options try.Options
	flags := command.Flags()
	flags.StringVar(&options.Key, "key", "", "The object's `KEY`. No object may have it yet. (default: a new one)")
	flags.StringVar(&options.OutDir, "out", "", "Save the results in this `DIR`.")
	flags.Var((*durationFlag)(&options.Timeout), "timeout", "The longest to wait. (default: 3m more than the functions' timeouts)")
	account := addAccountFlags(command)

	command.PreRunE = func(_ *cobra.Command, args []string) error {
		options.File = args[0]
		return cmp.Or(checkKeyFlag(command, "key", options.Key), try.CheckFile(options.File))
	}
	options.Progress = func(note string) { fmt.Fprintln(command.ErrOrStderr(), layout.Printable(note)) }
	account.onStack(func(ctx context.Context, stack *deployed.Stack) error {
		report, err := try.Run(ctx, stack, options)
		if report == nil {
			return err
		}
		return cmp.Or(err, account.output.print(report, func() { report.Print(command.OutOrStdout()) }))
	})
	return command
}
