package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/operate/backfill"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

type backfillOptions struct {
	backfill.Options
	sendingFlags
	force, strict bool
	forcedAt      time.Time
}

func backfillCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "backfill",
		Short: "Process the objects in the bucket that are not done",
		Long: `Compare the bucket with the ledger, and send each object that is not done through
its pipeline. It is safe to interrupt: the same command goes on with what is left.`,
		Example: `  s3lambda backfill --dry-run
  s3lambda backfill --prefix incoming/2026/ --rate 100 --yes
  s3lambda backfill --build 3f9a12c4
  s3lambda backfill --outdated --stage prod`,
		Args: cobra.NoArgs,
	}
	var o backfillOptions
	flags := command.Flags()
	flags.BoolVar(&o.strict, "strict", false, "With --dry-run, exit 1 if an object has failed, or is overdue and was never seen.")
	flags.Var(&pastFlag{time: &o.Since}, "since", "Only the objects uploaded since this long ago, or since this date or time.")
	flags.BoolVar(&o.Outdated, "outdated", false, "Also process again what an older build did.")
	flags.BoolVar(&o.force, "force", false, "Also process again all that is done.")
	flags.StringVar(&o.Past.Build, "build", "", "Only process again what the build with this `ID` did. --dry-run lists them.")
	flags.Var(&pastFlag{time: &o.Past.Since}, "processed-since", "Only process again what was processed since then.")
	flags.Var(&pastFlag{time: &o.Past.Until}, "processed-until", "Only process again what was processed until then.")
	flags.Var(&pastFlag{time: &o.forcedAt}, "forced-at", "Continue the --force that began at this time, or start anew with now.")
	flags.Float64Var(&o.Rate, "rate", 0, "Send at most `N` events a second. (default: half of what the pipeline can take)")
	o.addTo(command, "Count the objects in each state, and price the rest. Send nothing.")
	command.PreRunE = o.validate
	o.onStack(o.run)
	return command
}

func (o *backfillOptions) validate(command *cobra.Command, _ []string) error {
	const lowestRate, highestRate = 0.001, 100_000
	isRate := o.Rate >= lowestRate && o.Rate <= highestRate
	if command.Flags().Changed("rate") && !isRate {
		return usage.Errorf("--rate: %v is out of range; use %v to %d", o.Rate, lowestRate, highestRate)
	}
	const shortestBuild = 6
	o.Past.Build = strings.ToLower(o.Past.Build)
	o.force = o.force || o.Past.IsSet()
	switch {
	case command.Flags().Changed("build") && len(o.Past.Build) < shortestBuild:
		return usage.Errorf("--build: give at least %d characters of an id that `backfill --dry-run` or `why` shows", shortestBuild)
	case !o.Past.Until.IsZero() && o.Past.Until.Before(o.Past.Since):
		return usage.Errorf("--processed-until is earlier than --processed-since; swap them")
	case o.strict && !o.dryRun:
		return usage.Errorf("--strict goes with --dry-run; add that flag")
	case !o.force && !o.forcedAt.IsZero():
		return usage.Errorf("--forced-at goes with --force; add that flag")
	}
	return o.prepare()
}

func (o *backfillOptions) run(ctx context.Context, stack *deployed.Stack) error {
	job, err := backfill.New(ctx, stack)
	if err != nil {
		return err
	}
	o.Keys, o.Prefixes = o.keys, o.prefixes
	o.Progress = func(progress backfill.Progress) { fmt.Fprintln(o.command.ErrOrStderr(), progress) }
	if o.force {
		if o.Force, err = o.forceTime(job, o.command.ErrOrStderr()); err != nil {
			return err
		}
	}
	show := func(report *backfill.Report) error {
		return o.output.print(report, func() { report.Print(o.page()) })
	}

	if o.dryRun || !o.yes {
		audit, err := job.Audit(ctx, o.Options)
		if err != nil {
			return err
		}
		if o.strict {
			return cmp.Or(show(audit), audit.Verdict())
		}
		if o.dryRun || audit.Due == 0 {
			return show(audit)
		}
		audit.Print(o.page())
		if err := o.agree("Send them?", "--prefix and --since choose fewer.", "nothing was sent"); err != nil {
			return err
		}
	}
	report, err := job.Send(ctx, o.Options)
	if err != nil && report.Sent > 0 {
		err = fmt.Errorf("%w\nThe backfill stopped after it sent %d; the same command goes on with what is left",
			err, report.Sent)
	}
	// After an error the counts are of only some objects. A program can still learn from them what was sent.
	if err != nil && (report.Sent == 0 || !o.output.isJSON()) {
		return err
	}
	return cmp.Or(err, show(report))
}

// forceTime is the time of the request to process everything again.
func (o *backfillOptions) forceTime(job *backfill.Backfill, notes io.Writer) (time.Time, error) {
	began, err := job.UnfinishedForce(o.Options)
	now := time.Now().UTC().Truncate(time.Millisecond)
	switch {
	case err != nil, !o.forcedAt.IsZero():
		return o.forcedAt, err
	case !began.IsZero():
		fmt.Fprintf(notes, "This continues the unfinished --force of %s; --forced-at now starts anew.\n",
			began.UTC().Format(time.RFC3339Nano))
		return began, nil
	case !o.dryRun:
		fmt.Fprintf(notes, "To continue this on another machine, add --forced-at %s.\n", now.Format(time.RFC3339Nano))
	}
	return now, nil
}
