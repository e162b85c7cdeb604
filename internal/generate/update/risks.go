package update

import (
	"reflect"
	"slices"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// remedy is what keeps a change from costing an upload its result.
type remedy int

const (
	// drain is for work that no backfill can reach once the deploy is over.
	drain remedy = iota
	// redrive is for work that may fail while CloudFormation updates one resource after another.
	redrive
	backfill
	backfillOutdated
	backfillAll
)

// risk is one way in which a deploy can leave uploads without their results.
type risk struct {
	remedy remedy
	reason string
	isRun  func(before, after *route) bool
}

// risks are those of a pipeline that runs on upload both before and after the deploy.
var risks = []risk{
	{drain, "It can no longer read the old bucket, so the uploads that wait there would be lost.", inputMoves},
	{drain, "It can no longer read the objects that are under the old key.", func(before, after *route) bool {
		return before.inputKey != "" && before.inputKey != after.inputKey && !inputMoves(before, after)
	}},
	{drain, "Its queues change their key, and the messages under the old one become unreadable, so empty the failure queue too.",
		func(before, after *route) bool { return before.companyKey != after.companyKey }},
	{drain, "A consumer goes away, with the uploads that wait for it.", func(before, after *route) bool {
		return after.Pattern.HasConsumers() && hasNew(before.consumers(), after.consumers()) && before.Consumers != nil
	}},
	{drain, "The Glue job's target gets no more rows.", func(before, after *route) bool {
		return before.Glue != nil && before.glueTarget() != after.glueTarget()
	}},

	{redrive, "Executions that are under way keep the old steps, and may fail.", stepsChange},
	{redrive, "Tries may fail until the roles are allowed the new key.", func(before, after *route) bool {
		return before.inputKey != after.inputKey && !inputMoves(before, after) || before.encryption != after.encryption
	}},
	{redrive, "Tries may fail while a function has its new runtime and its old code.", func(before, after *route) bool {
		return slices.ContainsFunc(before.Functions(), func(old settings.Function) bool {
			return slices.ContainsFunc(after.Functions(), func(f settings.Function) bool { return f.ID == old.ID && f.Language != old.Language })
		})
	}},
	{redrive, "Tries may fail while the network changes.", func(before, after *route) bool {
		return !reflect.DeepEqual(before.VPC, after.VPC) || before.hasGlueStep() && after.hasGlueStep() &&
			!reflect.DeepEqual(before.Glue.Network, after.Glue.Network)
	}},

	{backfill, "The new bucket's objects have not been processed.", inputMoves},
	{backfill, "Its trigger changes, and can miss uploads meanwhile.", func(before, after *route) bool {
		return before.Pattern != after.Pattern || before.UsesEventBridge() != after.UsesEventBridge() ||
			before.Filter().String() != after.Filter().String() || before.foreign != after.foreign
	}},
	{backfill, "The bucket's owner must follow the change, so send them what `s3lambda access` prints after the deploy.",
		func(before, after *route) bool {
			return after.foreign.Account != "" && (before.Pattern != after.Pattern || before.Via != after.Via || before.Mirror != after.Mirror ||
				before.Filter().String() != after.Filter().String() || before.foreign != after.foreign)
		}},
	{backfill, "The uploads that wait in a deleted queue go with it.", func(before, after *route) bool {
		if before.Pattern != after.Pattern {
			return before.Pattern.Queued()
		}
		return before.Pattern.Async() && before.Notify && !after.Notify
	}},
	{backfill, "Executions that are under way end with no failure message.", func(before, after *route) bool {
		return before.Pattern.HasSteps() && !after.Pattern.HasSteps()
	}},
	{backfill, "An execution that is under way can end before the new last step.", stepsChange},
	{backfill, "Each consumer has its own records, so every object counts as never seen.", func(before, after *route) bool {
		return hasNew(after.consumers(), before.consumers())
	}},
	{backfillOutdated, "Results go to a new place, so the processed objects count as outdated.", outputMoves},
	{backfillAll, "The processed objects have not been through the new step.", func(before, after *route) bool {
		return after.Pattern.HasSteps() && hasNew(after.work(), before.work())
	}},
	{backfillAll, "The Glue job's new target has no rows of the processed objects.", func(before, after *route) bool {
		// A scheduled job fills a new target by itself.
		return before.hasGlueStep() && after.hasGlueStep() && before.glueTarget() != after.glueTarget()
	}},
	{backfillAll, "The mirror has yet to learn of the uploads from while it was off.", func(before, after *route) bool {
		return after.Mirror && !before.Mirror
	}},
}

// risksOf takes nil for a pipeline that is not there, or that runs on reads.
func risksOf(before, after *route) []risk {
	switch {
	case before == nil && after == nil:
		return nil
	case before == nil:
		return []risk{{remedy: backfillOutdated, reason: "It gets only new uploads. If it once ran under this name, " +
			"with another place for its results, what it did then counts as outdated."}}
	case after == nil:
		return []risk{{remedy: drain, reason: "It stops taking uploads, and those that wait would be lost."}}
	}
	return slices.DeleteFunc(slices.Clone(risks), func(r risk) bool { return !r.isRun(before, after) })
}

// route is a pipeline that runs on upload, with what follows from the rest of its stack.
type route struct {
	*settings.Pipeline
	input, output settings.Bucket
	encryption    settings.Encryption
	companyKey    string
	foreign       settings.Foreign
	// inputKey identifies the customer managed key of the input bucket, if it has one.
	inputKey string
}

func routeOf(config settings.Config, name string) *route {
	pipeline := config.Find(name)
	if pipeline == nil || pipeline.Pattern.OnRead() {
		return nil
	}
	r := &route{Pipeline: pipeline, encryption: config.Encryption, companyKey: config.KMSKey, foreign: config.ForeignInput(pipeline)}
	r.input, r.output = config.InputOf(pipeline), config.OutputOf(pipeline)
	switch {
	case r.input.Existing != "":
		r.inputKey = config.KeyOf(r.input.Existing)
	case config.Encryption == settings.KMS:
		r.inputKey = "DataKey"
	default:
		r.inputKey = config.KMSKey
	}
	return r
}

func inputMoves(before, after *route) bool { return before.input != after.input }

func outputMoves(before, after *route) bool {
	return after.FunctionsWriteResults() &&
		(!before.FunctionsWriteResults() || before.output != after.output || before.OutputPrefix != after.OutputPrefix)
}

func stepsChange(before, after *route) bool {
	return before.Pattern.HasSteps() && after.Pattern.HasSteps() &&
		!slices.Equal(before.StepNames(), after.StepNames())
}

// consumers has the names under which the ledger keeps records. Without sns, the only one is "".
func (r *route) consumers() []string {
	var names []string
	for _, function := range r.Functions() {
		names = append(names, function.Consumer)
	}
	return names
}

// work names what each upload goes through: the folders of the Go code, and the steps of other kinds.
func (r *route) work() []string {
	names := settings.CodeFolders(r.Functions())
	for _, step := range r.WorkflowSteps() {
		if step.Kind != settings.GoStep {
			names = append(names, step.Name)
		}
	}
	return names
}

func (r *route) hasGlueStep() bool { return r.Glue != nil && r.Pattern.HasSteps() }

// glueTarget differs whenever the job's rows go to another place.
func (r *route) glueTarget() any {
	switch {
	case r.Glue == nil:
		return nil
	case r.Glue.Target == settings.GlueJDBC:
		return [2]string{r.Glue.JDBC.URL, r.Glue.JDBC.Table}
	case r.Glue.Target == settings.GlueS3Tables:
		return r.Glue.Table
	default:
		return [2]any{r.output, r.OutputPrefix}
	}
}

func hasNew(names, known []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) })
}
