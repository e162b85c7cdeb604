package update

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/shared/project"
)

// pipelineChange is one stage's pipeline before and after a command. Either is nil if the stage lacks it then.
type pipelineChange struct {
	stage, name   string
	before, after *settings.Pipeline
}

func pipelineChanges(before, after project.Stages) []pipelineChange {
	var changes []pipelineChange
	for _, stage := range union(before, after) {
		earlier, later := before.For(stage), after.For(stage)
		for _, name := range pipelinesOfEither(earlier, later) {
			changes = append(changes, pipelineChange{stage, name, earlier.Find(name), later.Find(name)})
		}
	}
	return changes
}

func pipelinesOfEither(a, b settings.Config) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(a.PipelineNames(), b.PipelineNames()...))))
}

// keepsFunctions reports whether all that picked one of the pipeline's functions is sure to pick the same code afterwards.
func (c pipelineChange) keepsFunctions() bool {
	if c.before == nil || c.after == nil {
		return c.before == nil
	}
	return slices.EqualFunc(c.before.Functions(), c.after.Functions(), func(a, b settings.Function) bool {
		return a.Name() == b.Name() && byName.key(a) == byName.key(b) && a.Code == b.Code &&
			scaffold.EntryPoint(a.Pipeline) == scaffold.EntryPoint(b.Pipeline)
	})
}

// followInStack keeps each grant and variable in the user's CDK code with the code that it was written for, in every stage.
// It rewrites how a function is picked where it must, and fails where no rewrite is sure to be right.
func (p *Project) followInStack(before project.Stages) error {
	changes := pipelineChanges(before, p.Stages)
	if !slices.ContainsFunc(changes, func(c pipelineChange) bool { return !c.keepsFunctions() }) {
		return nil
	}
	code := p.readStack()
	if code.syntaxErr != nil {
		return fmt.Errorf("nothing was written, as the stack's grants cannot be read; correct this first: %w", code.syntaxErr)
	}
	if err := code.checkRemoved(before, p.Stages); err != nil {
		return err
	}

	var moved []reference
	for _, r := range code.references() {
		next, err := p.follow(r, changes)
		if err != nil {
			return err
		}
		if next != r.pick {
			r.pick = next
			moved = append(moved, r)
		}
	}
	// An edit moves what follows it, so the last comes first. A hook that is given twice is found twice.
	slices.SortFunc(moved, func(a, b reference) int {
		return cmp.Or(cmp.Compare(a.file.Name, b.file.Name), b.span.Start-a.span.Start)
	})
	moved = slices.CompactFunc(moved, func(a, b reference) bool { return a.file == b.file && a.span == b.span })
	for _, r := range moved {
		file := p.files.get(r.file.Name)
		file.set(file.text[:r.span.Start]+r.String()+file.text[r.span.End:], Edited)
	}
	return nil
}

// follow returns the pick that keeps a reference with its code.
func (p *Project) follow(r reference, changes []pipelineChange) (pick, error) {
	// checkRemoved has seen to a pipeline that goes.
	changes = slices.DeleteFunc(slices.Clone(changes), func(c pipelineChange) bool {
		return c.before == nil || c.after == nil || r.pipeline != "" && c.name != r.pipeline
	})
	if r.isComputed {
		return r.pick, p.checkComputed(r, changes)
	}
	broken := p.firstBroken(r, r.pick, changes)
	if broken == nil {
		return r.pick, nil
	}
	old := r.from(broken.before)
	heir := p.heirOf(*old, broken.after)
	if heir == nil {
		return r.pick, r.errGone(*old, *broken)
	}
	for _, next := range picksOf(*heir, r.accessor) {
		if r.span.End > 0 && p.firstBroken(r, next, changes) == nil {
			return next, nil
		}
	}
	return r.pick, r.errUnsure(*old, *broken)
}

// checkComputed tries each key that a reference could have.
func (p *Project) checkComputed(r reference, changes []pipelineChange) error {
	for _, change := range changes {
		for _, old := range change.before.Functions() {
			r.key = r.accessor.key(old)
			if p.firstBroken(r, r.pick, []pipelineChange{change}) != nil {
				return r.errUnsure(old, change)
			}
		}
	}
	return nil
}

// firstBroken returns a change after which next does not pick the code that the reference picked before, or nil.
func (p *Project) firstBroken(r reference, next pick, changes []pipelineChange) *pipelineChange {
	isStillPicked := slices.ContainsFunc(changes, func(c pipelineChange) bool { return next.from(c.after) != nil })
	for _, change := range changes {
		old, picked := r.from(change.before), next.from(change.after)
		if old == nil {
			// A rewrite must not reach a function that the user's own line did not.
			if picked != nil && next != r.pick {
				return &change
			}
			continue
		}
		heir := p.heirOf(*old, change.after)
		var isRight bool
		switch {
		case picked != nil:
			isRight = heir != nil && heir.ID == picked.ID
		case heir != nil:
			isRight = slices.Contains(r.alternatives, heir.Name())
		default:
			isRight = r.isOptional || r.isConditional && isStillPicked
		}
		if !isRight {
			return &change
		}
	}
	return nil
}

// heirOf returns the function of after that goes on running the code of old, or nil.
func (p *Project) heirOf(old settings.Function, after *settings.Pipeline) *settings.Function {
	entry := scaffold.EntryPoint(after)
	var heir *settings.Function
	for _, function := range after.Functions() {
		runsSameCode := function.Code == old.Code &&
			(entry == scaffold.EntryPoint(old.Pipeline) || slices.Contains(p.packageIn(old.Code).Declares, entry))
		// An untouched sample gives way to another sample, or to the code that it only called.
		replacesSample := !p.hasOwnCode(old.Code) && (!p.hasOwnCode(function.Code) || p.imports(old.Code, function.Code))
		isNew := !slices.ContainsFunc(old.Pipeline.Functions(), func(f settings.Function) bool { return f.ID == function.ID })
		switch {
		case function.ID == old.ID && (runsSameCode || replacesSample):
			return &function
		case runsSameCode && isNew:
			heir = &function
		}
	}
	return heir
}

// picksOf lists the ways to pick a function that can stand in place of an accessor, the plainest first.
func picksOf(function settings.Function, was accessor) []pick {
	ways := []accessor{byName, byCode}
	switch {
	case was == byCode, was == byHookName:
		ways = []accessor{was}
	case shapeOf(function.Pipeline) == "":
		ways = []accessor{byPosition, byCode}
	}
	var picks []pick
	for _, way := range ways {
		picks = append(picks, pick{way, way.key(function)})
	}
	return picks
}

func (r reference) errGone(old settings.Function, change pipelineChange) error {
	return fmt.Errorf("nothing was written, as %s is meant for %s in %s, which %s would no longer run%s; "+
		"first remove that line, or have it pick the function that should get its grants and variables",
		r.line, scaffold.EntryPoint(old.Pipeline), old.Code, change.name, inStage(change.stage))
}

func (r reference) errUnsure(old settings.Function, change pipelineChange) error {
	remedy := fmt.Sprintf("first write it as pipelines.Get(%q).%s", change.name, pick{byCode, old.Code})
	if r.accessor == byHookName {
		remedy = "first have the hook test for both the old name and the new, with == or in one case of a switch"
	}
	return fmt.Errorf("nothing was written, as %s may be meant for %s, and would not follow its code in %s%s; %s",
		r.line, old.Name(), old.Code, inStage(change.stage), remedy)
}

func inStage(stage string) string {
	if stage == "" {
		return ""
	}
	return " in the stage " + stage
}
