package cli

import (
	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/generate/compare"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
	"github.com/s3lambda/s3lambda/patterns"
)

type compareOptions struct {
	given           patterns.Given
	workload        patterns.Workload
	stage, pipeline string
	output          *format
}

func compareCommand() *cobra.Command {
	o := compareOptions{given: patterns.Given{}, workload: patterns.DefaultWorkload()}
	command := &cobra.Command{
		Use:   "compare",
		Short: "Set the patterns side by side, and price them for a workload",
		Example: `  s3lambda compare
  s3lambda compare --objects-per-month 5M --duration 300ms --peak-per-second 200 --max-concurrency 5
  s3lambda compare --objects-per-month 5M --stage prod`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return o.run(command) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	for _, input := range compare.Inputs {
		flags.Var(rawFlag{input.Name, input.Kind, o.given}, input.Name, input.About)
	}
	flags.BoolVar(&o.workload.SeveralSteps, "several-steps", false, "More follows the function, with retries of its own.")
	flags.BoolVar(&o.workload.OnRead, "on-read", false, "The code runs when an object is read, not when it is uploaded.")
	flags.BoolVar(&o.workload.HasObjectLambda, "has-object-lambda", false,
		"The account used S3 Object Lambda before 2025-11-07.")
	flags.StringVar(&o.pipeline, "pipeline", "", "Start from the settings of the project's pipeline of this `NAME`.")
	flags.StringVar(&o.stage, "stage", "", "Start from the settings of the project's stage of this `NAME`.")
	o.output = addFormatFlag(command, "table", "markdown", "json")
	return command
}

func (o *compareOptions) run(command *cobra.Command) error {
	isOfProject := o.stage != "" || o.pipeline != ""
	if isOfProject {
		if err := o.startFromProject(command); err != nil {
			return err
		}
	}
	if problems := compare.Parse(&o.workload, o.given); len(problems) > 0 {
		return usage.Errorf("that is not a workload:%s", new(settingFlags).describe(problems))
	}

	report := compare.Estimate(o.workload)
	page := layout.Page{Out: command.OutOrStdout(), Markdown: o.output.value == "markdown"}
	return o.output.print(report, func() {
		if !isOfProject && len(o.given) == 0 && o.workload == patterns.DefaultWorkload() {
			compare.PrintFacts(page)
			page.Paragraph("For costs and a recommendation, describe a workload; see `s3lambda compare --help`.")
			return
		}
		report.Print(page)
		page.Paragraph("%s", report.Prices)
	})
}

func (o *compareOptions) startFromProject(command *cobra.Command) error {
	config, err := readSettings(command, o.stage)
	if err != nil {
		return err
	}
	if err := config.Validate().Err(); err != nil {
		return err
	}
	pipeline, err := choosePipeline(config, o.pipeline)
	if err != nil {
		return err
	}
	o.workload = o.workload.Like(pipeline)
	return nil
}
