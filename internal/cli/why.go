package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/why"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

func whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "why KEY",
		Short: "Tell what became of one object",
		Long: `Show which pipeline took an object or why none did, each try with its error, the
results, the log lines, and the next command to run. KEY may be an s3:// address.`,
		Example: `  s3lambda why incoming/orders.csv
  s3lambda why 's3://my-uploads/incoming/March report.csv' --stage prod`,
		Args: cobra.ExactArgs(1),
	}
	account := addAccountFlags(command)

	var bucket, key string
	command.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		bucket, key, err = splitAddress(args[0])
		return err
	}
	account.onStack(func(ctx context.Context, stack *deployed.Stack) error {
		story, err := why.Tell(ctx, stack, bucket, key)
		if err != nil {
			return err
		}
		return account.output.print(story, func() { story.Print(command.OutOrStdout()) })
	})
	return command
}

// splitAddress takes a key or an s3:// address. As in the AWS CLI, the key in an address has no URL encoding.
func splitAddress(text string) (bucket, key string, err error) {
	key = text
	rest, isAddress := strings.CutPrefix(text, "s3://")
	if isAddress {
		bucket, key, _ = strings.Cut(rest, "/")
	}
	if key == "" || isAddress && bucket == "" {
		return "", "", usage.Errorf("%q names no object; give a key, or an address such as s3://BUCKET/KEY", text)
	}
	if len(key) > contract.MaxKeyBytes {
		return "", "", usage.Errorf("the key has %d bytes, and a key has at most %d", len(key), contract.MaxKeyBytes)
	}
	return bucket, key, nil
}
