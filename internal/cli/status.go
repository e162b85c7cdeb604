package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/status"
)

func statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what the deployed stack has queued, running and failed",
		Example: `  s3lambda status
  s3lambda status --stage prod --pipeline photos --since 1d
  s3lambda status --wait --timeout 5m`,
		Args: cobra.NoArgs,
	}
	var since time.Time
	timeout := durationFlag(30 * time.Minute)
	var settle durationFlag
	flags := command.Flags()
	flags.Var(pastFlagOf(&since, time.Hour), "since", "Count from this long ago, or from this date or time.")
	wait := flags.Bool("wait", false, "Wait until the work has drained. Exit 1 at a failure or the timeout.")
	flags.Var(&timeout, "timeout", "The longest that --wait waits.")
	flags.Var(&settle, "settle", "How long --wait must see no work. (default: 1m, or a direct function's timeout)")
	account := addAccountFlags(command)

	account.onStack(func(ctx context.Context, stack *deployed.Stack) (err error) {
		reader := status.NewReader(stack, since)
		var report *status.Report
		if *wait {
			report, err = reader.Wait(ctx, cmp.Or(time.Duration(settle), reader.SettleTime()), time.Duration(timeout))
		} else {
			report, err = reader.Read(ctx)
		}
		if report == nil {
			return err
		}
		return cmp.Or(account.output.print(report, func() { report.Print(account.page()) }), err)
	})
	return command
}
