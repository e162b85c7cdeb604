package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

// format is the --format flag. Its first choice is the default.
type format struct {
	value   string
	choices []string
	command *cobra.Command
}

func addFormatFlag(command *cobra.Command, choices ...string) *format {
	f := &format{value: choices[0], choices: choices, command: command}
	command.Flags().Var(f, "format", "One of "+strings.Join(choices, ", ")+".")
	completions := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("format", completions))
	return f
}

func (f *format) String() string { return f.value }
func (f *format) Type() string   { return "NAME" }
func (f *format) Set(text string) error {
	if f.value = strings.ToLower(text); !slices.Contains(f.choices, f.value) {
		return fmt.Errorf("use one of %s", strings.Join(f.choices, ", "))
	}
	return nil
}

func (f *format) isJSON() bool { return f.value == "json" }

// progress is where to tell a person what is going on, without spoiling the JSON.
func (f *format) progress() io.Writer {
	if f.isJSON() {
		return f.command.ErrOrStderr()
	}
	return f.command.OutOrStdout()
}

// print writes value as JSON, or else calls forPeople.
func (f *format) print(value any, forPeople func()) error {
	if !f.isJSON() {
		forPeople()
		return nil
	}
	return layout.WriteJSON(f.command.OutOrStdout(), value)
}
