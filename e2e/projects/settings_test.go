//go:build e2e

package projects

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/dev/testanswers"
	"github.com/s3lambda/s3lambda/internal/dev/testproject"
	"github.com/s3lambda/s3lambda/patterns"
)

func TestAnyUpdateGivesTheSettingsThatNewWould(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 10 {
		first := testanswers.Valid(random, 0.5)
		delete(first, "starter")
		from, _ := patterns.Resolve(first, "my project")
		to, _ := patterns.Resolve(testanswers.Valid(random, 0.5), "my project")
		p := testproject.New(t, testanswers.Flags(first)...)
		arguments := append([]string{"update"}, testanswers.Flags(to.Given())...)
		for _, store := range patterns.Abandoned(from.Config, to.Config) {
			arguments = append(arguments, "--confirm", store.Name)
		}

		run(t, p, 0, arguments...)

		config := stagesOf(t, p)[""]
		got := patterns.Answers{Module: to.Module, Config: config, Pipeline: config.Pipelines[0]}
		for name, want := range to.Given() {
			if !slices.Equal(got.Given()[name], want) {
				t.Fatalf("from %v to %v, %s is %q:\n%s", first, to.Given(), name, got.Given()[name], p.Read(configFile))
			}
		}
		for _, function := range got.Pipeline.Functions() {
			isThere := func(name string) bool { return exists(p, path.Join(function.Code, name)) }
			if !slices.ContainsFunc([]string{"process.go", "transform.go", "process.py"}, isThere) {
				t.Fatalf("from %v to %v, %s has no code", first, to.Given(), function.Code)
			}
		}
		expect(t, succeed(t, p, "update"), "Nothing to change")
	}
}

func TestThereAndBackLeavesTheProjectAsItWas(t *testing.T) {
	p := testproject.New(t)
	before := snapshot(p)

	expect(t, succeed(t, p, "update --pattern sqs --glue s3"), "no longer apply: --retries", "A Glue run costs")
	succeed(t, p, "update --pattern direct --glue none --confirm Sqs/Queue,Glue/Work,Glue/Load/Start/Undelivered")

	if changed := differences(before, snapshot(p)); changed != nil {
		t.Errorf("these differ: %v\n%s", changed, p.Read(configFile))
	}
}

func TestItStartsFromTheValuesInTheCode(t *testing.T) {
	p := testproject.New(t, "--prefix", "public/")
	p.Edit(configFile, `[]string{"public/"}`, "nil")
	p.Edit(configFile, "MemoryMB: 256,", "// Ours.\nMemoryMB: 1024, // Measured.")
	p.Edit(configFile, "30 * time.Second", "limit()")
	p.Write("config/limit.go", "package config\n\nimport \"time\"\n\nfunc limit() time.Duration { return 5 * time.Minute }\n")

	refuse(t, p, 1, "update --memory 512", "do not compile", `"time" imported and not used`)
	p.Edit(configFile, "\t\"time\"\n", "")
	refuse(t, p, 2, "update --pattern object-lambda", "--timeout", "not 5m")
	succeed(t, p, "update --prefix public/ --memory 512")

	if got := mainOf(t, p); got.MemoryMB != 512 || !slices.Equal(got.Prefixes, []string{"public/"}) {
		t.Errorf("got %+v", got)
	}
	expect(t, p.Read(configFile), "// Ours.\n", "MemoryMB: 512, // Measured.", "Timeout: limit(),")

	succeed(t, p, "update --timeout 2m")
	expect(t, p.Read(configFile), "Timeout: 2 * time.Minute", "\t\"time\"\n\n")
}

func TestAFlagTakesEffectHoweverTheSettingsAreWritten(t *testing.T) {
	const header = "package config\n\nimport \"example.com/my-project/kit/settings\"\n\nvar Stages settings.Stages\n\n"
	for name, c := range map[string]struct{ source, want string }{
		"in a function": {`func Default() settings.Config {
			return settings.Config{StackName: "A", Pipelines: []*settings.Pipeline{first()}}
		}
		func first() *settings.Pipeline { return &settings.Pipeline{Name: "main"} }`, `{Name: "main", MemoryMB: 512}`},
		"overridden later": {`func Default() settings.Config {
			c := settings.Config{StackName: "A", Pipelines: []*settings.Pipeline{{Name: "main", MemoryMB: 128}}}
			for _, p := range c.Pipelines { p.MemoryMB = 2048 }
			return c
		}`, "c.Pipeline(\"main\").MemoryMB = 512\n\treturn c"},
		"with no literal": {`func Default() settings.Config {
			return settings.Config{StackName: "A", Pipelines: []*settings.Pipeline{settings.NewPipeline("main")}}
		}`, `defaults.Pipeline("main").MemoryMB = 512`},
	} {
		t.Run(name, func(t *testing.T) {
			p := testproject.New(t)
			p.Write(configFile, header+c.source)

			succeed(t, p, "update --memory 512")
			succeed(t, p, "update --stage prod --memory 1024")

			expect(t, p.Read(configFile), c.want)
			if stages := stagesOf(t, p); stages[""].Pipelines[0].MemoryMB != 512 || stages["prod"].Pipelines[0].MemoryMB != 1024 {
				t.Errorf("got %s", p.Read(configFile))
			}
		})
	}
}

func TestAChangeThatCannotTakeEffectIsNotWritten(t *testing.T) {
	p := testproject.New(t)
	p.Edit(configFile, "settings.Stages{}", `settings.Stages{"prod": func(c *settings.Config) {
		defer func() { c.Pipeline("main").MemoryMB = 128 }()
	}}`)
	p.Edit("stack.go", "\tpipelines :=", "\tcfg.Pipeline(\"main\").TmpMB = 600\n\tpipelines :=")

	refuse(t, p, 1, "update --stage prod --memory 512", `other code there sets Pipeline("main").MemoryMB`)
	refuse(t, p, 1, "update --tmp 1024", "stack.go:", `sets cfg.Pipeline("main").TmpMB`)
}

func TestAStageHasItsOwnValues(t *testing.T) {
	p := testproject.New(t, "--pattern", "sqs", "--glue", "s3")

	succeed(t, p, "update --stage prod --memory 1024 --region eu-west-1 --glue-workers 4 --max-concurrency 5")
	succeed(t, p, "update --stage prod --memory 2048")
	expect(t, succeed(t, p, "update --memory 512 --timeout 1m"), `The stage prod keeps its own Pipeline("main").MemoryMB.`)

	stages := stagesOf(t, p)
	prod, usual := stages["prod"].Pipelines[0], stages[""].Pipelines[0]
	if prod.MemoryMB != 2048 || prod.Timeout != time.Minute || usual.MemoryMB != 512 || stages[""].Region != "" {
		t.Errorf("got %+v and %+v", prod, usual)
	}
	if count := strings.Count(p.Read(configFile), `c.Pipeline("main").MemoryMB = 2048`); count != 1 {
		t.Errorf("the stage sets the memory %d times", count)
	}

	refuse(t, p, 2, "update --stage prod --region us-east-1", "In MyProject-prod, the bucket Input", "--confirm Input")
	refuse(t, p, 2, "update --glue none", "In MyProject and MyProject-prod, the bucket Glue/Work")
	refuse(t, p, 1, "update --pattern direct", `MyProject-prod: MaxConcurrency of pipeline "main"`)
	refuse(t, p, 2, "update --stage Prod!", "--stage")

	succeed(t, p, "update --glue none --confirm Glue/Work,Glue/Load/Start/Undelivered")
	if glue := stagesOf(t, p)["prod"].Pipelines[0].Glue; glue != nil {
		t.Errorf("prod still has %+v", glue)
	}
}

func TestStepsThatStayKeepWhatWasWrittenAboutThem(t *testing.T) {
	p := testproject.New(t, "--pattern", "stepfunctions", "--step", "check", "--step", "convert", "--step", "publish")
	p.Edit(configFile, `{Name: "publish"},`, "// It is slow.\n{Name: \"publish\", MemoryMB: 2 * 512},\n// More will come.")
	writeOwnCode(p, "functions/process/check")

	expect(t, succeed(t, p, "update --step publish --step notify"), "Your code in functions/process/check stays")

	expect(t, p.Read(configFile), "// It is slow.", "MemoryMB: 2 * 512", "// More will come.")
	if got := mainOf(t, p).StepNames(); !slices.Equal(got, []string{"publish", "notify"}) {
		t.Errorf("the steps are %v", got)
	}
	if exists(p, "functions/process/convert") || !exists(p, "functions/process/check/process.go") {
		t.Error("an unused sample stayed, or the user's code went")
	}
	expect(t, p.Read("README.md"), `step1["publish"] --> step2["notify"]`)
	p.Run("go", "test", "./functions/...")
}

func TestMovedFilesAreFollowed(t *testing.T) {
	p := testproject.New(t)
	p.Edit("stack.go", mark, mark+"\tpipelines.Get(\"main\").Function.AddEnvironment(new(\"AB\"), new(\"c\"), nil)\n")
	move(p, "stack.go", "pipeline.go")
	move(p, configFile, "config/values.go")
	move(p, "config", "deployment")
	for _, name := range []string{"main.go", "stack_test.go"} {
		p.Edit(name, `"example.com/my-project/config"`, `config "example.com/my-project/deployment"`)
	}
	stack := p.Read("pipeline.go")

	succeed(t, p, "update --pattern sqs")

	if mainOf(t, p).Pattern != settings.SQS || exists(p, "stack.go") || exists(p, "config") || p.Read("pipeline.go") != stack {
		t.Errorf("got %s", p.Read("deployment/values.go"))
	}
	p.Run("go", "vet", ".")
}
