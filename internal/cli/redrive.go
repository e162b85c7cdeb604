package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/operate/causes"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/redrive"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

type redriveOptions struct {
	redrive.Options
	sendingFlags
	discard bool
}

func redriveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "redrive",
		Short: "Send the events in the failure queues back through their pipeline",
		Long: `Send each event in the failure queues back through its pipeline. A message is
deleted only once its replay is accepted, so it is safe to interrupt and run again.`,
		Example: `  s3lambda redrive --dry-run
  s3lambda redrive --stage prod --prefix incoming/2026/ --yes
  s3lambda redrive --error 'connection refused'
  s3lambda redrive --key incoming/corrupt.csv --discard`,
		Args: cobra.NoArgs,
	}
	var o redriveOptions
	flags := command.Flags()
	flags.StringVar(&o.Error, "error", "", "Only the events whose error contains `TEXT`.")
	flags.BoolVar(&o.discard, "discard", false, "Delete the events without replaying them.")
	o.addTo(command, "Group the events by cause, list each, and change nothing.")
	command.PreRunE = func(*cobra.Command, []string) error {
		if o.Error == "" && flags.Changed("error") {
			return usage.Errorf("--error is empty; give it a value, or remove it to choose everything")
		}
		return o.prepare()
	}
	o.onStack(o.run)
	return command
}

func (o *redriveOptions) run(ctx context.Context, stack *deployed.Stack) error {
	o.Keys, o.Prefixes = o.keys, o.prefixes
	page := o.page()
	if o.dryRun {
		fmt.Fprintln(o.command.ErrOrStderr(), "Reading the failure queues.")
	} else {
		o.Progress = func(message redrive.Message) { fmt.Fprintln(page.Out, message) }
	}
	if !o.dryRun && !o.yes {
		if err := o.confirm(ctx, stack); err != nil {
			return err
		}
	}
	o.Action = o.action()
	report, err := redrive.Run(ctx, stack, o.Options)
	// An empty report would say that the queues hold nothing.
	if err != nil && (report == nil || len(report.Messages) == 0) {
		return err
	}
	printErr := o.output.print(report, func() {
		if o.dryRun {
			causes.Print(page.Out, "The failed events, by cause", report.Causes)
			for _, message := range report.Messages {
				fmt.Fprintln(page.Out, message)
			}
		}
		fmt.Fprintln(page.Out, report.Summary())
		if len(report.Messages) == 0 {
			fmt.Fprintln(page.Out, layout.Wrap("An object that has retries left is not in a failure queue yet. "+
				page.Suggest("status")+" shows those, and "+page.Suggest("backfill")+" tries them now."))
		}
	})
	left := report.Counts[redrive.Unrecognised] + report.Counts[redrive.Refused]
	if err == nil && !o.dryRun && left > 0 {
		err = fmt.Errorf("%s not dealt with, and left in the queue", english.Plural(left, "message was", "messages were"))
	}
	return cmp.Or(err, printErr)
}

func (o *redriveOptions) action() redrive.Action {
	switch {
	case o.dryRun:
		return redrive.List
	case o.discard:
		return redrive.Discard
	default:
		return redrive.Replay
	}
}

// confirm asks before a replay. Before a discard it lists the events, and narrows the options to those.
func (o *redriveOptions) confirm(ctx context.Context, stack *deployed.Stack) error {
	if !o.discard {
		question := fmt.Sprintf("Replay the events in the failure queues of %s?", stack.Stack)
		return o.agree(question, "Fix the cause first; --dry-run shows each error.", "nothing was replayed")
	}
	listing, err := redrive.Run(ctx, stack, o.Options)
	if err != nil {
		return err
	}
	o.Progress = nil
	o.IDs = listing.IDs()
	if len(o.IDs) == 0 {
		return nil
	}
	question := fmt.Sprintf("Discard %s of %s for good?", english.Plural(len(o.IDs), "event", ""), stack.Stack)
	return o.agree(question, "The objects stay in the bucket, unprocessed.", "nothing was discarded")
}
