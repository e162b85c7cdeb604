package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// checkKeyFlag refuses what cannot be a key or a prefix. Otherwise --key "$UNSET" would choose everything.
func checkKeyFlag(command *cobra.Command, name string, texts ...string) error {
	for _, text := range texts {
		switch {
		case text == "" && command.Flags().Changed(name):
			return usage.Errorf("--%s is empty; give it a value, or remove the flag", name)
		case strings.HasPrefix(text, "s3://"):
			return usage.Errorf("--%s: %q is an address; give only what follows the bucket's name and its slash", name, text)
		case len(text) > contract.MaxKeyBytes:
			return usage.Errorf("--%s has %d bytes, and a key has at most %d", name, len(text), contract.MaxKeyBytes)
		}
	}
	return nil
}
