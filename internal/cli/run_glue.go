package cli

import (
	"slices"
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
	pipeline, err := chooseGluePipeline(config, options)
	if err != nil {
		return err
	}
	var files []localglue.File
	for _, path := range options.Files {
		files = append(files, localglue.File{Key: localrun.KeyOf(path, options.Key, pipeline), Path: path})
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

// chooseGluePipeline returns the pipeline that is named, the only one with a job, or the one that takes the first file.
func chooseGluePipeline(config settings.Config, options localrun.Options) (*settings.Pipeline, error) {
	lacksJob := func(p *settings.Pipeline) bool { return p.Glue == nil }
	config.Pipelines = slices.DeleteFunc(slices.Clone(config.Pipelines), lacksJob)
	candidates := slices.DeleteFunc(slices.Clone(config.Pipelines), func(p *settings.Pipeline) bool {
		if options.Pipeline != "" {
			return p.Name != options.Pipeline
		}
		return len(config.Pipelines) > 1 && !p.Filter().Matches(localrun.KeyOf(options.Files[0], options.Key, p))
	})
	switch {
	case len(config.Pipelines) == 0:
		return nil, usage.Errorf("--glue: the project has no Glue job; add one with `s3lambda update --glue s3`")
	case len(candidates) != 1:
		return nil, usage.Errorf("--pipeline: name one that has a Glue job: %s", strings.Join(config.PipelineNames(), ", "))
	}
	return candidates[0], nil
}
