package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/update"
	"github.com/s3lambda/s3lambda/internal/generate/wizard"
	"github.com/s3lambda/s3lambda/internal/shared/prompt"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
	"github.com/s3lambda/s3lambda/patterns"
)

type updateOptions struct {
	change
	flags       *settingFlags
	pipeline    string
	keep        []string
	interactive bool
}

func updateCommand() *cobra.Command {
	var o updateOptions
	command := &cobra.Command{
		Use:   "update [DIR]",
		Short: "Change the project's settings, or bring it up to this release",
		Long: `Change the project's settings, and bring its generated code up to this release.

It starts from the values in your config package, and edits only those that you
give. Your other edits stay, and your code in functions/process is not rewritten.`,
		Example: `  s3lambda update --pattern sqs
  s3lambda update --pipeline photos --timeout 2m --dry-run
  s3lambda update --stage prod --memory 1024
  s3lambda update --pattern direct --confirm Sqs/Queue`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return o.run(command, strings.Join(args, ""), o.update)
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.pipeline, "pipeline", "", "The `NAME` of the pipeline to change, if the project has several.")
	flags.StringSliceVar(&o.keep, "keep", nil,
		"When the pattern changes, the `NAME` of the consumer or step that goes on running your code.")
	flags.BoolVar(&o.interactive, "interactive", false, "Ask again, with today's values as the defaults.")
	o.addFlags(command)
	o.flags = addSettingFlags(command, existingPipeline)
	return command
}

func (o *updateOptions) update(ctx context.Context, dir string) error {
	given, err := o.flags.read()
	if err != nil {
		return err
	}
	// The answers file that made the project may name a starter, whose work is done.
	delete(given, "starter")
	p, err := update.Open(ctx, dir)
	if err != nil {
		return err
	}
	before := patterns.Answers{Module: p.Module(), Config: p.Stages.For(o.stage)}
	if before.Pipeline, err = o.pipelineToChange(before.Config, given); err != nil {
		return err
	}
	w := wizard.Wizard{Out: o.out, Resolve: before.With, Skips: func(s *patterns.Setting) bool { return s.Initial }}
	if o.interactive {
		if w.Asker = o.asker; w.Asker == nil {
			return usage.Errorf("--interactive needs a terminal, and no --yes; give the changes as flags instead")
		}
	}
	after, given, err := o.flags.answer(w, given)
	if err != nil {
		return err
	}
	if err := o.handOver(p, before.Pipeline, after.Pipeline, given); err != nil {
		return err
	}
	if dropped := after.Dropped(before); dropped != nil {
		fmt.Fprintf(o.out, "Dropped, as they no longer apply: --%s\n", strings.Join(dropped, ", --"))
	}
	notices := newNotices(before.Notices(), after.Notices())
	return o.apply(ctx, p, update.Request{Module: after.Module, Config: after.Config}, notices)
}

// pipelineToChange needs no --pipeline if the flags are all for the whole stack.
func (o *updateOptions) pipelineToChange(config settings.Config, given patterns.Given) (*settings.Pipeline, error) {
	isForOnePipeline := o.interactive || o.pipeline != ""
	for name := range given {
		isForOnePipeline = isForOnePipeline || !patterns.FindSetting(name).IsShared()
	}
	if !isForOnePipeline && len(config.Pipelines) > 0 {
		return config.Pipelines[0], nil
	}
	return choosePipeline(config, o.pipeline)
}

// choosePipeline needs no name if there is only one.
func choosePipeline(config settings.Config, name string) (*settings.Pipeline, error) {
	switch {
	case len(config.Pipelines) == 0:
		return nil, usage.Errorf("the settings have no pipeline; add one with `s3lambda add NAME`")
	case name != "":
		return findPipeline(config, name)
	case len(config.Pipelines) > 1:
		return nil, usage.Errorf("the project has several pipelines; add --pipeline with %s",
			settings.OrList(config.PipelineNames()))
	default:
		return config.Pipelines[0], nil
	}
}

func findPipeline(config settings.Config, name string) (*settings.Pipeline, error) {
	pipeline := config.Find(strings.ToLower(name))
	if pipeline == nil {
		return nil, usage.Errorf("there is no pipeline %q; name %s", name, settings.OrList(config.PipelineNames()))
	}
	return pipeline, nil
}

func (o *updateOptions) handOver(p *update.Project, before, after *settings.Pipeline, given patterns.Given) error {
	functions := slices.Concat(before.Functions(), after.Functions())
	for _, name := range o.keep {
		if !slices.ContainsFunc(functions, func(f settings.Function) bool { return f.Consumer+f.Step == name }) {
			return usage.Errorf("--keep: the pipeline has no consumer or step %q, before the change or after it", name)
		}
	}
	handover := update.Handover{Before: before, After: after, Keep: o.keep, Ask: o.askWhich}
	// The default consumers' names mean nothing yet, so the first will do.
	if after.Pattern.HasConsumers() && given["consumer"] == nil && o.keep == nil {
		handover.Keep = []string{after.Consumers[0].Name}
	}
	return p.HandOver(handover)
}

func (o *updateOptions) askWhich(question string, names []string) (string, error) {
	if o.asker == nil {
		return "", usage.Errorf("nothing was written. %s Add --keep with %s", question, settings.OrList(names))
	}
	menu := prompt.Question{Text: question, Help: "It also keeps the function, its role and its logs.", Default: names[0]}
	for _, name := range names {
		menu.Options = append(menu.Options, prompt.Option{Value: name})
	}
	return o.asker.Ask(menu)
}
