package update

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/shared/project"
	"github.com/s3lambda/s3lambda/patterns"
)

// Task is something to do around a deploy, so that no upload goes without its result.
type Task struct {
	// Text says why, and what to do by hand.
	Text string
	// Commands has the words of each command to run.
	Commands [][]string
}

// Advice is what to do, in order, before and after the next deploy.
type Advice struct{ Before, After []Task }

// Advise compares each stage with what it was. In an app of the user's own, the stack's
// name, account and region only describe where that app deploys, and so move nothing.
func Advise(before, after project.Stages, isUsersApp bool) Advice {
	var advice Advice
	for _, stage := range union(before, after) {
		from, to := before.For(stage), after.For(stage)
		if patterns.MovesStack(from, to) && !isUsersApp {
			advice.moveStack(from, to)
			continue
		}
		// Only AWS knows where a stack is whose settings left that to the profile.
		if (from.Region != to.Region || from.Account != to.Account) && !isUsersApp {
			advice.Before = withTask(advice.Before, "If the stack is now in another account or region than the next deploy's, "+
				"it stays there and goes on billing. Let it finish, and delete it there.")
		}
		names := pipelinesOfEither(from, to)
		for _, name := range names {
			var flags []string
			if len(names) > 1 {
				flags = []string{"--pipeline", name}
			}
			advice.changePipeline(name, routeOf(from, name), routeOf(to, name), append(flags, stageFlags(to)...))
		}
	}
	return advice
}

// changePipeline adds the tasks of each risk that the change runs. flags make a command choose that pipeline.
func (a *Advice) changePipeline(name string, before, after *route, flags []string) {
	reasons := map[remedy][]string{}
	var widest remedy
	for _, risk := range risksOf(before, after) {
		kind := risk.remedy
		// One backfill serves every reason, since each kind sends all that the one before it sends.
		if kind >= backfill {
			kind, widest = backfill, max(widest, kind)
		}
		reasons[kind] = append(reasons[kind], risk.reason)
	}
	add := func(tasks *[]Task, kind remedy, instruction string, words ...string) {
		if reasons[kind] != nil {
			text := fmt.Sprintf("Pipeline %s: %s %s", name, strings.Join(reasons[kind], " "), instruction)
			*tasks = withTask(*tasks, text, command(words, flags))
		}
	}
	drainIt := "Pause its uploads, and let it finish:"
	if before != nil && before.Glue != nil && !before.Pattern.HasSteps() {
		drainIt = "Pause its uploads, wait until the Glue job's next run has started, and let it finish:"
	}
	add(&a.Before, drain, drainIt, "status", "--wait")
	add(&a.After, redrive, "Replay what is in the failure queue:", "redrive")
	add(&a.After, backfill, "Wait five minutes for S3 to follow the deploy, and backfill. "+
		"If that counts any object as running, repeat it later:", backfillWords[widest]...)
}

var backfillWords = map[remedy][]string{
	backfill:         {"backfill"},
	backfillOutdated: {"backfill", "--outdated"},
	backfillAll:      {"backfill", "--force"},
}

// moveStack retires a stack that CloudFormation will not touch, as the next deploy makes another.
func (a *Advice) moveStack(before, after settings.Config) {
	old := before.DeployedName()
	text := fmt.Sprintf("The deploy makes a new stack. The old one, %s, stays and goes on billing.", old)
	var place []string
	if before.Region != "" {
		place = []string{"--region", before.Region}
	}
	if before.Account != "" && before.Account != after.Account {
		// Under the new account's credentials, the same command would delete the new stack.
		place = append(place, "--profile", "OLD_PROFILE")
		text += fmt.Sprintf(" For OLD_PROFILE, put your profile for account %s.", before.Account)
	}
	cloudFormation := func(words ...string) []string {
		return slices.Concat([]string{"aws", "cloudformation"}, words, []string{"--stack-name", old}, place)
	}
	retire := [][]string{
		command([]string{"status", "--wait", "--stack", old}, place),
		cloudFormation("delete-stack"),
		cloudFormation("wait", "stack-delete-complete"),
	}

	buckets := slices.Collect(maps.Keys(after.ExistingInputs()))
	isShared := func(bucket string) bool { return slices.Contains(buckets, bucket) }
	if slices.ContainsFunc(slices.Collect(maps.Keys(before.ExistingInputs())), isShared) {
		a.Before = withTask(a.Before, text+" Both read one bucket, where their triggers would clash or process each "+
			"upload twice. Pause the uploads, let the old stack finish, and delete it with its triggers:", retire...)
	} else {
		a.After = withTask(a.After, text+" Send the uploads to the new stack, let the old one finish, and delete it:",
			retire...)
	}
	if buckets != nil {
		a.After = withTask(a.After, "The new ledger is empty, so a backfill sends every object unless you add --since. "+
			"Wait five minutes for S3 to follow the deploy, and send what the new stack has missed:",
			command([]string{"backfill"}, stageFlags(after)))
	}
}

func command(words, flags []string) []string {
	return slices.Concat([]string{"s3lambda"}, words, flags)
}

func stageFlags(config settings.Config) []string {
	if config.Stage == "" {
		return nil
	}
	return []string{"--stage", config.Stage}
}

// withTask lets stages that need the same share one text.
func withTask(tasks []Task, text string, commands ...[]string) []Task {
	if i := slices.IndexFunc(tasks, func(task Task) bool { return task.Text == text }); i >= 0 {
		tasks[i].Commands = append(tasks[i].Commands, commands...)
		return tasks
	}
	return append(tasks, Task{text, commands})
}
