package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/pause"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

func pauseCommand() *cobra.Command {
	return sourceCommand(true, &cobra.Command{
		Use:   "pause",
		Short: "Hold a pipeline's uploads in its queue",
		Long: `Stop a pipeline's function from taking uploads, which then wait in its queue and
use up no tries. Batches that are running finish. Only sqs and sns have a queue.`,
		Example: "  s3lambda pause --stage prod --pipeline photos",
	})
}

func resumeCommand() *cobra.Command {
	return sourceCommand(false, &cobra.Command{Use: "resume", Short: "Let a paused pipeline work through its queue"})
}

func sourceCommand(paused bool, command *cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	consumer := command.Flags().String("consumer", "", "With sns, the consumer of this `NAME` alone.")
	account := addAccountFlags(command)

	account.onStack(func(ctx context.Context, stack *deployed.Stack) error {
		functions, err := pause.Choose(stack, *consumer, paused)
		if err != nil {
			return err
		}
		sometimes := rate.Sometimes{Interval: 10 * time.Second}
		states, err := pause.Set(ctx, stack, functions, paused, func() {
			sometimes.Do(func() { fmt.Fprintln(command.ErrOrStderr(), "Waiting for Lambda, which can take a minute.") })
		})
		if err != nil {
			return err
		}
		page := account.page()
		return account.output.print(states, func() {
			for _, state := range states {
				fmt.Fprintln(page.Out, state)
			}
			if paused {
				fmt.Fprintln(page.Out, layout.Wrap("The queue keeps an upload's event for 7 days; after a longer pause, "+
					"run "+page.Suggest("backfill")+" too. A deploy ends the pause if it changes the batch size, the window or the cap. "+
					page.Suggest("resume")+" ends it."))
			}
		})
	})
	return command
}
