package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/internal/shared/prompt"
)

// openTerminal returns nil unless out leads to a terminal. A prompt moves the cursor, so its output is not escaped.
func openTerminal(command *cobra.Command, out io.Writer) prompt.Asker {
	if escaper, isEscaped := out.(*layout.Escaper); isEscaped {
		out = escaper.Out
	}
	return prompt.Open(command.InOrStdin(), out)
}
