// Package cli is the command line: flags in, text and an exit code out.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// Exit codes.
const (
	exitFailure       = 1
	exitBadInput      = 2
	exitJudgedNothing = 3
	exitInterrupted   = 130
)

// errReported fails a command that has said why already.
var errReported = errors.New("reported")

func rootCommand(version string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "s3lambda",
		Short:         "Write an AWS CDK project, in Go, that processes S3 objects with Lambda",
		Version:       cmp.Or(version, "(devel)"),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newCommand(), addCommand(), updateCommand(), removeCommand(), compareCommand())
	root.AddCommand(runCommand(), checkCommand(), accessCommand())
	root.AddCommand(tryCommand(), statusCommand(), logsCommand(), whyCommand())
	root.AddCommand(pauseCommand(), resumeCommand(), redriveCommand(), backfillCommand())
	for _, command := range root.Commands() {
		refuseDroppedValues(command)
	}
	return root
}

// Main runs one command and returns its exit code. version may be empty.
func Main(ctx context.Context, version string, args []string, in io.Reader, out, errOut io.Writer) int {
	if build, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, build.Main.Version)
	}
	// All output passes through these, so that no key, error or log line can control the terminal.
	escapedOut, escapedErr := &layout.Escaper{Out: out}, &layout.Escaper{Out: errOut}
	defer func() { _, _ = escapedOut.Flush(), escapedErr.Flush() }()
	out, errOut = escapedOut, escapedErr

	parsed := false
	root := rootCommand(version)
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	root.SetArgs(args)
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(errOut)

	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled), ctx.Err() != nil:
		fmt.Fprintln(errOut, "\nInterrupted.")
		return exitInterrupted
	case errors.Is(err, errReported):
		return exitFailure
	case errors.Is(err, errJudgedNothing):
		return exitJudgedNothing
	case !parsed:
		fmt.Fprintf(errOut, "s3lambda: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return exitBadInput
	}
	fmt.Fprintln(errOut, "s3lambda:", err)
	if usage.IsError(err) {
		return exitBadInput
	}
	return exitFailure
}
