package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/operate/localglue"
	"github.com/s3lambda/s3lambda/internal/operate/localrun"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// checkGlueFlags refuses the flags of run that mean nothing to a Glue job.
func checkGlueFlags(command *cobra.Command) error {
	for name := range strings.FieldsSeq("event env endpoint stack watch format content-type content-encoding metadata") {
		if command.Flags().Changed(name) {
			return usage.Errorf("--%s: it applies only to the functions; remove it, or remove --glue", name)
		}
	}
	return nil
}

func runGlue(command *cobra.Command, found project.Project, config settings.Config, options localrun.Options) error {
	pipeline, files, err := localrun.PlanGlue(config, options)
	if err != nil {
		return err
	}
	return localglue.Run(command.Context(), localglue.Options{
		ProjectDir: found.Dir,
		Pipeline:   pipeline,
		Files:      files,
		OutDir:     options.OutDir,
		Stdout:     command.OutOrStdout(),
		Stderr:     command.ErrOrStderr(),
	})
}
