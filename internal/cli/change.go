package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda"
	"github.com/s3lambda/s3lambda/internal/generate/update"
	"github.com/s3lambda/s3lambda/internal/shared/disk"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/internal/shared/prompt"
)

// change is what `update`, `add` and `remove` share: each plans a change of the project, and then writes it.
type change struct {
	stage                string
	yes, dryRun, markers bool
	confirmed            []string

	out io.Writer
	// asker is nil without a terminal, or with --yes.
	asker prompt.Asker
	// folder is nil in a dry run.
	folder *disk.Folder
}

func (c *change) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.stage, "stage", "", "Change only the stage of this `NAME`, and add that stage if it is new.")
	flags.BoolVarP(&c.yes, "yes", "y", false, "Ask nothing. It does not stand in for --confirm.")
	flags.BoolVar(&c.dryRun, "dry-run", false, "Show the diff, and write nothing.")
	flags.BoolVar(&c.markers, "conflict-markers", false, "Write conflicts into the files, to resolve by hand.")
	flags.StringSliceVar(&c.confirmed, "confirm", nil,
		"Agree to give up the bucket, table, key or queue of this `NAME`. Repeatable.")
}

// run calls work with the project's folder, and keeps other commands out of it meanwhile. An empty dir finds the project.
func (c *change) run(command *cobra.Command, dir string, work func(ctx context.Context, dir string) error) (err error) {
	if err := checkStages(c.stage); err != nil {
		return err
	}
	c.out = command.OutOrStdout()
	if !c.yes {
		c.asker = prompt.Open(command.InOrStdin(), c.out)
	}
	found := project.Project{Dir: dir}
	if dir == "" {
		if found, err = project.Find(); err != nil {
			return err
		}
	}
	if moduleDir := found.ModuleDir(); !c.dryRun && moduleDir != "" {
		if c.folder, err = disk.Lock(moduleDir); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.folder.Close()) }()
	}
	return work(command.Context(), found.Dir)
}

// apply plans the request, has the user confirm what it gives up, and writes it. notices are shown if anything changes.
func (c *change) apply(ctx context.Context, p *update.Project, request update.Request, notices []string) error {
	request.Stage = c.stage
	plan, err := p.Plan(ctx, request)
	if err != nil {
		return err
	}
	if c.dryRun {
		fmt.Fprintf(c.out, "%s", plan.Diff())
	}
	conflicts := strings.Join(plan.Conflicts(), "\n  ")
	if conflicts != "" && !c.markers {
		return fmt.Errorf("nothing was written, as your edits conflict with the update in:\n  %s\n"+
			"See them with --dry-run, and add --conflict-markers to resolve them by hand", conflicts)
	}

	warnOfLosses(c.out, plan.Losses)
	if err := c.write(ctx, plan); err != nil {
		return err
	}
	printSteps(c.out, plan.Steps)
	if plan.Changes() == nil {
		fmt.Fprintln(c.out, "Nothing to change.")
	} else {
		c.printNext(p, plan, notices)
	}
	if conflicts != "" && !c.dryRun {
		return fmt.Errorf("resolve the conflict markers in:\n  %s", conflicts)
	}
	return nil
}

func (c *change) write(ctx context.Context, plan *update.Plan) error {
	if c.dryRun || plan.Changes() == nil {
		return nil
	}
	if err := confirmByName(c.asker, plan.Losses, c.confirmed); err != nil {
		return err
	}
	if err := errors.Join(ctx.Err(), plan.CheckCurrent()); err != nil {
		return err
	}
	return c.folder.Apply(plan.Changes())
}

// printSteps names each of the user's files, and only counts ours.
func printSteps(out io.Writer, steps []update.Step) {
	ours := 0
	for _, step := range steps {
		switch {
		case step.IsOurs && step.Action != update.Conflict:
			ours++
		case step.Action == update.Kept:
			fmt.Fprintf(out, "  %-12s %s (it is no longer generated, but has your edits)\n", step.Action, step.Path)
		default:
			fmt.Fprintf(out, "  %-12s %s\n", step.Action, step.Path)
		}
	}
	if ours > 0 {
		fmt.Fprintf(out, "  %-12s %d of s3lambda's own files\n", "updated", ours)
	}
}

func (c *change) printNext(p *update.Project, plan *update.Plan, notices []string) {
	if c.dryRun {
		fmt.Fprintln(c.out, "\nThat was a dry run; nothing was written.")
	}
	for _, notice := range slices.Concat(plan.Notes, notices) {
		fmt.Fprintf(c.out, "\n%s\n", notice)
	}
	if slices.ContainsFunc(plan.Steps, func(step update.Step) bool { return path.Base(step.Path) == "go.mod" }) {
		if p.IsVendored() {
			fmt.Fprintln(c.out, "\nThe requirements have changed. Before you build, run `go mod tidy && go mod vendor`.")
		} else {
			fmt.Fprintln(c.out, "\nThe requirements have changed. Run `go mod tidy`.")
		}
	}
	printTasks(c.out, "before", plan.Advice.Before)
	printTasks(c.out, "after", plan.Advice.After)
	stage := ""
	if c.stage != "" {
		stage = " -c stage=" + c.stage
	}
	fmt.Fprintf(c.out, "\nBefore you deploy, see what will change with `cdk diff`:\n  %s diff%s\n", s3lambda.CDK, stage)
}

// newNotices are those of after that before does not have.
func newNotices(before, after []string) []string {
	return slices.DeleteFunc(after, func(notice string) bool { return slices.Contains(before, notice) })
}
