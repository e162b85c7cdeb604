package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/generate/record"
	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/generate/wizard"
	"github.com/s3lambda/s3lambda/internal/shared/disk"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/internal/shared/prompt"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
	"github.com/s3lambda/s3lambda/patterns"
)

type newOptions struct {
	flags       *settingFlags
	dir         string
	stages      []string
	yes, dryRun bool
}

func newCommand() *cobra.Command {
	var o newOptions
	command := &cobra.Command{
		Use:   "new [DIR]",
		Short: "Write a new project",
		Long: `Write a new project into DIR, or into the current folder.

In a terminal it asks for what the flags leave open. It overwrites nothing, and
needs no network, Node.js or AWS account. A DURATION is 90 (seconds), 1m30s or 2d.`,
		Example: `  s3lambda new uploads
  s3lambda new uploads --yes --pattern sqs --prefix incoming/ --suffix .csv
  s3lambda new photos --yes --starter thumbnail
  s3lambda new uploads --answers answers.yaml --dry-run`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			// A project takes a few megabytes, and collecting them would take an eighth of the time.
			defer debug.SetGCPercent(debug.SetGCPercent(1000))
			o.dir = strings.Join(args, "")
			if err := checkStages(o.stages...); err != nil {
				return err
			}
			answers, err := o.answers(command)
			if err = cmp.Or(err, command.Context().Err()); err != nil {
				return err
			}
			return o.write(command.OutOrStdout(), answers)
		},
	}
	command.Flags().BoolVarP(&o.yes, "yes", "y", false, "Ask nothing; take the default for whatever is left open.")
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "List the files, and write none.")
	command.Flags().StringSliceVar(&o.stages, "stage", nil,
		"Also declare a stage of this `NAME`, which starts with the same settings. Repeatable.")
	o.flags = addSettingFlags(command, newPipeline)
	return command
}

func (o *newOptions) folder() string {
	absolute, _ := filepath.Abs(o.dir)
	return filepath.Base(absolute)
}

func (o *newOptions) resolve(given patterns.Given) (patterns.Answers, patterns.Problems) {
	return patterns.Resolve(given, o.folder())
}

func (o *newOptions) answers(command *cobra.Command) (patterns.Answers, error) {
	given, err := o.flags.read()
	if err != nil {
		return patterns.Answers{}, err
	}
	w := wizard.Wizard{Out: command.OutOrStdout(), Resolve: o.resolve}
	unattended := o.yes || o.flags.answersPath != ""
	if !unattended {
		w.Asker = prompt.Open(command.InOrStdin(), w.Out)
	}
	// Better now than after every question is answered.
	if err := checkVacant(o.dir); err != nil && w.Asker != nil && o.dir != "" {
		return patterns.Answers{}, err
	}
	if here, _ := os.ReadDir("."); o.dir == "" && len(here) > 0 {
		w.AfterPattern = func() error { return o.askFolder(w.Asker) }
	}

	answers, _, err := o.flags.answer(w, given)
	if err == nil && w.Asker == nil && !unattended && !o.dryRun {
		err = usage.Errorf("there is no terminal to ask on; add --yes to take the defaults, or give --answers FILE")
	}
	return answers, err
}

func (o *newOptions) askFolder(asker prompt.Asker) (err error) {
	o.dir, err = asker.Ask(prompt.Question{
		Text: "Folder to write to:", Default: "s3-pipeline", Check: checkVacant,
		Help: "It is created if need be, and gives the module and the stack their names. " +
			"A dot is the current folder.",
	})
	return err
}

func checkVacant(dir string) error {
	dir = cmp.Or(dir, ".")
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return usage.Errorf("%s is a file; name a folder", dir)
	}
	if disk.Exists(filepath.Join(dir, record.Path)) {
		return fmt.Errorf("%s holds a project already (%s); "+
			"change it with `s3lambda update`, or name another folder", dir, record.Path)
	}
	return nil
}

func (o *newOptions) write(out io.Writer, answers patterns.Answers) (err error) {
	dir := cmp.Or(o.dir, ".")
	if err := checkVacant(dir); err != nil {
		return err
	}
	var folder *disk.Folder
	if !o.dryRun {
		if folder, err = disk.Lock(dir); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, folder.Close()) }()
	}
	files, placement, err := placeProject(dir, answers, o.stages)
	if err != nil {
		return err
	}

	if o.dryRun {
		fmt.Fprintf(out, "Would write %d files in %s:\n", len(files), dir)
		for _, change := range files.Changes() {
			fmt.Fprintln(out, " ", change.Path)
		}
		printNotices(out, answers)
		return nil
	}
	// The record goes last, so that a project which was cut off is not taken for a whole one.
	last := disk.Change{Path: record.Path, Content: files[record.Path]}
	delete(files, record.Path)
	if err := folder.Apply(append(files.Changes(), last)); err != nil {
		return err
	}
	printSummary(out, dir, answers, placement)
	printStages(out, answers.Config, o.stages)
	o.printCommand(out, dir, answers)
	return nil
}

func (o *newOptions) printCommand(out io.Writer, dir string, answers patterns.Answers) {
	words := []string{"s3lambda", "new", asArgument(dir), "--yes"}
	words = append(words, answers.Arguments(patterns.Defaults(o.folder()))...)
	for _, stage := range o.stages {
		words = append(words, "--stage", stage)
	}
	fmt.Fprintf(out, "\nThe same project, with no questions:\n  %s\n", layout.ShellCommand(words...))
}

// placeProject makes every file of the project, and fails if dir has anything in their way.
func placeProject(dir string, answers patterns.Answers, stages []string) (scaffold.Files, scaffold.Placement, error) {
	output, err := scaffold.New(answers, stages...)
	if err != nil {
		return nil, nil, err
	}
	placement := scaffold.Place(dir, output.All())
	files := placement.Apply(output.All())
	if files[record.Path], err = record.New(answers.Module, placement, output).Encode(); err != nil {
		return nil, nil, err
	}
	conflicts := scaffold.Conflicts(dir, files)
	if len(conflicts) == 0 {
		return files, placement, nil
	}
	remedy := "Move them, or name a subfolder for the project."
	if slices.Contains(conflicts, "cdk.json") {
		remedy = "To put a pipeline in the CDK app that is there, run `s3lambda add NAME`."
	}
	return nil, nil, fmt.Errorf("nothing was written, as these are in the way:\n  %s\n%s",
		strings.Join(conflicts, "\n  "), remedy)
}
