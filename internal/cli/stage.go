package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// checkStages refuses a --stage that cannot be part of a stack's name.
func checkStages(names ...string) error {
	for _, name := range names {
		if problems := settings.ValidateStage(name); len(problems) > 0 {
			return usage.Errorf("--stage: %s", problems[0].Message)
		}
	}
	return nil
}

// readSettings returns those of a stage of the project, and says so if its name may be mistyped.
func readSettings(command *cobra.Command, stage string) (settings.Config, error) {
	found, err := project.Find()
	if err != nil {
		return settings.Config{}, usage.Errorf("%w", err)
	}
	if err := checkStages(stage); err != nil {
		return settings.Config{}, err
	}
	stages, err := found.Settings(command.Context())
	if note := settings.UndeclaredStageNote(stage, slices.Collect(maps.Keys(stages))); note != "" {
		fmt.Fprintln(command.ErrOrStderr(), note)
	}
	return stages.For(stage), err
}
