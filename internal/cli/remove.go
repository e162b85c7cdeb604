package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/update"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

func removeCommand() *cobra.Command {
	var c change
	command := &cobra.Command{
		Use:   "remove NAME",
		Short: "Take a pipeline out of the project",
		Long: `Take a pipeline out of the project's settings. Code that you wrote stays.

You must confirm, by name, each bucket, table, key or queue that the next deploy gives up.`,
		Example: `  s3lambda remove photos --dry-run
  s3lambda remove photos --confirm PhotosPipeline/Output --confirm PhotosPipeline/Failures`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return c.run(command, "", func(ctx context.Context, dir string) error { return c.remove(ctx, dir, args[0]) })
		},
	}
	c.addFlags(command)
	return command
}

func (c *change) remove(ctx context.Context, dir, name string) error {
	p, err := update.Open(ctx, dir)
	if err != nil {
		return err
	}
	config := p.Stages.For(c.stage)
	removed, err := findPipeline(config, name)
	if err != nil {
		return err
	}
	isRemoved := func(pipeline *settings.Pipeline) bool { return pipeline == removed }
	config.Pipelines = slices.DeleteFunc(slices.Clone(config.Pipelines), isRemoved)
	if len(config.Pipelines) == 0 {
		return usage.Errorf("%s is the only pipeline; "+
			"add another first, or remove the whole stack with `cdk destroy`", removed.Name)
	}
	for _, other := range config.Pipelines {
		if other.From == removed.Name {
			return usage.Errorf("the pipeline %s reads the results of %s; "+
				"remove it first, or change its --from", other.Name, removed.Name)
		}
	}
	return c.apply(ctx, p, update.Request{Module: p.Module(), Config: config}, nil)
}
