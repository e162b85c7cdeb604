package update

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/configfile"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/patterns"
)

// writeSettings edits the config package until running it gives the wanted settings for the stage.
func (p *Project) writeSettings(ctx context.Context, stage string, wanted settings.Config) error {
	if len(p.files.goFilesIn(p.configFolder)) == 0 {
		p.Stages = project.Stages{"": wanted}
		source, err := p.scaffold().ConfigFile(p.configFolder, wanted, nil)
		p.files.get(path.Join(p.configFolder, "config.go")).set(string(source), Added)
		return err
	}

	changes := configfile.Diff(p.Stages.For(stage), wanted)
	_, isDeclared := p.Stages[stage]
	if len(changes) == 0 && isDeclared {
		return nil
	}
	if err := p.checkStackCode(changes); err != nil {
		return err
	}
	edits := []func(*configfile.Package) error{
		func(code *configfile.Package) error { return code.AssignInStage(stage, changes) },
	}
	if stage == "" {
		// A value is best changed where it is written. If later code overrides it, only a last assignment takes effect.
		stages := slices.Collect(maps.Keys(p.Stages))
		edits = []func(*configfile.Package) error{
			func(code *configfile.Package) error {
				return errors.Join(code.EditLiterals(changes), code.DropOrphans(stages, changes))
			},
			func(code *configfile.Package) error {
				return errors.Join(code.AssignInDefault(changes), code.DropOrphans(stages, changes))
			},
		}
	}

	var failure error
	for _, edit := range edits {
		if failure = p.tryEdit(ctx, edit, stage, wanted); failure == nil || ctx.Err() != nil {
			p.noteOverrides(stage, changes)
			return failure
		}
	}
	return fmt.Errorf("nothing was written, as %s could not be changed in the package %s; change it there by hand: %w",
		describe(changes), p.configFolder, failure)
}

// tryEdit keeps an edit only if it takes effect, and changes no other value.
func (p *Project) tryEdit(
	ctx context.Context, edit func(*configfile.Package) error, stage string, wanted settings.Config,
) error {
	code, err := configfile.Parse(p.Module(), p.sourcesOf(func(folder string) bool { return folder == p.configFolder }))
	if err != nil {
		return err
	}
	if err := edit(code); err != nil {
		return err
	}
	edited, err := code.Edited()
	if err != nil {
		return err
	}
	stages, err := p.readSettings(ctx, edited)
	if err != nil {
		return err
	}
	if left := configfile.Diff(stages.For(stage), wanted); len(left) > 0 {
		return fmt.Errorf("other code there sets %s", describe(left))
	}
	for name, source := range edited {
		p.files.get(name).set(source, Edited)
	}
	p.Stages = stages
	return nil
}

func describe(changes []configfile.Change) string {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path().String())
	}
	return strings.Join(paths, ", ")
}

// noteOverrides names each stage that keeps its own value of a default that has changed.
func (p *Project) noteOverrides(changedStage string, changes []configfile.Change) {
	if changedStage != "" {
		return
	}
	for _, stage := range slices.Sorted(maps.Keys(p.Stages)) {
		own := slices.DeleteFunc(configfile.Diff(p.Stages[""], p.Stages[stage]), func(override configfile.Change) bool {
			isSameField := func(change configfile.Change) bool { return slices.Equal(change.Path(), override.Path()) }
			return !slices.ContainsFunc(changes, isSameField)
		})
		if len(own) > 0 {
			p.notef("The stage %s keeps its own %s. To change that too, add --stage %[1]s.", stage, describe(own))
		}
	}
}

// checkStages holds every stage to the one validator, since a change of the defaults reaches them all.
func (p *Project) checkStages() error {
	var errs []error
	for _, stage := range slices.Sorted(maps.Keys(p.Stages)) {
		config := p.Stages[stage]
		for _, problem := range patterns.Validate(config) {
			errs = append(errs, fmt.Errorf("  %s: %w", config.DeployedName(), problem))
		}
		if stage == "" {
			continue
		}
		for _, problem := range config.ValidateSharing(p.Stages[""]) {
			p.notef("Before it can be deployed: %v.", problem)
		}
	}
	if len(errs) > 0 {
		return fmt.Errorf("nothing was written, as these settings in the package %s cannot work:\n%w",
			p.configFolder, errors.Join(errs...))
	}
	return nil
}
