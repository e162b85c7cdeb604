package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/logs"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

const mostLogLines = 1_000_000

func logsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "logs",
		Short: "Show what the pipelines' functions have logged",
		Example: `  s3lambda logs --follow
  s3lambda logs --failed --since 7d
  s3lambda logs --key incoming/orders.csv --format json`,
		Args: cobra.NoArgs,
	}
	var options logs.Options
	flags := command.Flags()
	flags.BoolVarP(&options.Follow, "follow", "f", false, "Go on showing new lines, until Ctrl-C.")
	flags.StringVar(&options.Key, "key", "", "Only the lines about the object with this `KEY`.")
	flags.BoolVar(&options.Failed, "failed", false, "Only failures, crashes and other errors.")
	flags.Var(pastFlagOf(&options.Since, time.Hour), "since", "Start this long ago, or at this date or time.")
	flags.IntVar(&options.Limit, "limit", 1000, "Show at most the newest `N` lines at a time.")
	account := addAccountFlags(command)

	command.PreRunE = func(*cobra.Command, []string) error {
		if options.Limit < 1 || options.Limit > mostLogLines {
			return usage.Errorf("--limit: %d is out of range; use 1 to %d", options.Limit, mostLogLines)
		}
		return checkKeyFlag(command, "key", options.Key)
	}
	account.onStack(func(ctx context.Context, stack *deployed.Stack) error {
		// Each entry is a JSON object on a line of its own, so that it can be read while more follow.
		encoder := json.NewEncoder(command.OutOrStdout())
		encoder.SetEscapeHTML(false)
		show := func(entry logs.Entry) error {
			if account.output.isJSON() {
				return encoder.Encode(entry)
			}
			_, err := fmt.Fprintln(command.OutOrStdout(), entry)
			return err
		}
		warn := func(note string) { fmt.Fprintln(command.ErrOrStderr(), note) }
		return logs.Show(ctx, stack, options, show, warn)
	})
	return command
}
