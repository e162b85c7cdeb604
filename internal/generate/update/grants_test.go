package update

import (
	"cmp"
	"math/rand/v2"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/configfile"
	"github.com/s3lambda/s3lambda/internal/generate/record"
	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/shared/project"
)

// The code of each test starts on line 10.
const stackHead = `package main

import ("fmt"; "strings"; "github.com/aws/aws-cdk-go/awscdk/v2/awslambda"; "github.com/aws/jsii-runtime-go"; "example.com/other")
import ("app/kit/pipeline"; "app/kit/settings"; "app/names")

func NewStack(scope other.Construct, cfg settings.Config) {
	stack := pipeline.NewStack(scope, cfg)
	pipelines := pipeline.New(stack, cfg, pipeline.Options{})

`

var kit = sync.OnceValues(scaffold.Project{Module: "app"}.Kit)

// inMemory is a project that needs no Go command. The folder of each function in before has the user's own code.
func inMemory(t *testing.T, code string, before, after project.Stages) *Project {
	t.Helper()
	p := &Project{Stages: after, record: record.Empty("app"), files: newFiles(t.TempDir())}
	ours, err := kit()
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range ours {
		p.files.get(name).set(string(content), Added)
		p.record.Kit[name] = "ours"
	}
	for _, folder := range settings.CodeFolders(before.Functions()) {
		p.files.get(folder+"/process.go").set("package own\nfunc Process() { _ = frame.Function }\n", Added)
	}
	p.files.get("names/names.go").set("package names\nconst Second, Load = \"b\", \"load\"\n", Added)
	p.files.get("stack.go").set(stackHead+code+"\n}\n", Added)
	return p
}

// shaped is a pipeline. A function written as "load=" runs the pipeline's own folder, as one does that took over from direct.
func shaped(name string, pattern settings.Pattern, functions ...string) *settings.Pipeline {
	pipeline := settings.NewPipeline(name)
	pipeline.Pattern = pattern
	for _, function := range functions {
		var code, id string
		function, tookOver := strings.CutSuffix(function, "=")
		if tookOver {
			code, id = pipeline.CodeFolder(), settings.DefaultFunctionID
		}
		if pattern == settings.SNS {
			pipeline.Consumers = append(pipeline.Consumers, settings.Consumer{Name: function, Code: code, FunctionID: id})
		} else {
			pipeline.Steps = append(pipeline.Steps, settings.Step{Name: function, Code: code, FunctionID: id})
		}
	}
	return pipeline
}

func only(pipelines ...*settings.Pipeline) project.Stages {
	return project.Stages{"": {Pipelines: pipelines}}
}

func single(pattern settings.Pattern) project.Stages { return only(shaped("main", pattern)) }
func consumers(names ...string) project.Stages       { return only(shaped("main", settings.SNS, names...)) }
func steps(names ...string) project.Stages {
	return only(shaped("main", settings.StepFunctions, names...))
}

func withProd(usual, prod project.Stages) project.Stages {
	return project.Stages{"": usual[""], "prod": prod[""]}
}

type stackCase struct {
	name          string
	before, after project.Stages
	code          string
	// want is the code afterwards, if it changes. refusal is part of the error, if there is one.
	want, refusal string
}

func (c stackCase) run(t *testing.T) {
	p := inMemory(t, c.code, c.before, c.after)
	err := p.followInStack(c.before)
	if c.refusal != "" {
		if err == nil || !strings.Contains(err.Error(), c.refusal) {
			t.Fatalf("got %v, want an error with %q", err, c.refusal)
		}
		return
	}
	got := strings.TrimSuffix(strings.TrimPrefix(p.files.get("stack.go").text, stackHead), "\n}\n")
	if want := cmp.Or(c.want, c.code); err != nil || got != want {
		t.Fatalf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestAGrantStaysWithItsCodeOrTheLineIsNamed(t *testing.T) {
	const (
		main  = `pipelines.Get("main")`
		first = `grant(` + main + `.Function)`
		load  = `grant(` + main + `.Functions["load"])`
		loop  = `for _, f := range ` + main + `.Functions { grant(f) }`
		gone  = "stack.go:10 is meant for Process in functions/process"
		vague = "stack.go:10 may be meant for main"
	)
	direct, loadFirst, loadLast := single(settings.Direct), steps("load", "tell"), steps("check", "load")
	for _, c := range []stackCase{
		{"a step in front", loadFirst, loadLast, first, load, ""},
		{"a step behind", steps("load"), loadFirst, first, "", ""},
		{"another order", loadFirst, steps("tell", "load"), first, load, ""},
		{"a consumer in front", consumers("load"), consumers("audit", "load"), first, load, ""},
		{"consumers become steps", consumers("load=", "tell"), steps("tell", "load="), first, load, ""},
		{"the first step goes", loadFirst, steps("tell"), first, "", gone},
		{"a step is renamed", loadFirst, steps("ingest", "tell"), load, "", gone},
		{"a line for a step to come", steps("tell"), loadFirst, load, "", ""},
		{"the steps go", steps("check", "load="), direct, load, first, ""},
		{"the unnamed step goes", steps(), direct, `grant(` + main + `.Functions["process"])`, first, ""},
		{"a sample would run on reads", direct, single(settings.FunctionURL), first, "", gone},
		{"by folder", loadFirst, loadLast, `grant(` + main + `.FunctionFor("functions/process/load"))`, "", ""},
		{"by a folder that goes", loadFirst, steps("tell"), `grant(` + main + `.FunctionFor("functions/process/load"))`, "", gone},

		{"a stage's step in front", loadFirst, withProd(loadFirst, loadLast), first, load, ""},
		{
			"only a stage has steps", direct, withProd(direct, steps("check", "load=")), first,
			`grant(` + main + `.FunctionFor("functions/process"))`, "",
		},
		{"a stage drops the step", loadFirst, withProd(loadFirst, steps("tell")), load, "", "no longer run in the stage prod"},
		{"a line for one stage", loadFirst, withProd(loadFirst, steps("tell")), `if cfg.Stage == "" { ` + load + ` }`, "", ""},
		{"stages differ in their first", withProd(loadFirst, steps("tell")), withProd(loadLast, steps("tell")), first, "", vague},

		{"comments and strings", loadFirst, steps("tell"), "// " + first + "\n_ = `" + first + "`", "", ""},
		{"other fields and types", loadFirst, steps("tell"), `var f awslambda.Function; _ = struct{ Function int }{}.Function`, "", ""},
		{"another pipeline", loadFirst, steps("tell"), `grant(pipelines.Get(names.Second).Function)`, "", ""},
		{
			"variables", loadFirst, loadLast, "all := pipelines\nvar p = all.Get(`main`)\ngrant(p.\nFunction, p.Function)",
			"all := pipelines\nvar p = all.Get(`main`)\ngrant(p.\nFunctions[\"load\"], p.Functions[\"load\"])", "",
		},
		{
			"a parameter", loadFirst, loadLast, `_ = func(p *pipeline.Pipeline) { grant(p.Function) }`,
			`_ = func(p *pipeline.Pipeline) { grant(p.Functions["load"]) }`, "",
		},
		{
			"a parameter that could be either pipeline", only(loadFirst[""].Pipelines[0], shaped("b", settings.SQS)),
			only(loadLast[""].Pipelines[0], shaped("b", settings.SQS)), `_ = func(p *pipeline.Pipeline) { grant(p.Function) }`, "", vague,
		},
		{"a value of unknown type", loadFirst, loadLast, `grant(other.Must(` + main + `).Function)`, "", vague},
		{"a constant key", loadFirst, steps("tell"), `grant(` + main + `.Functions[names.Load])`, "", gone},
		{"a computed key", loadFirst, steps("tell"), `grant(` + main + `.Functions[other.Name])`, "", vague},
		{"a test for the step", loadFirst, steps("tell"), `if f, ok := ` + main + `.Functions["load"]; ok { grant(f) }`, "", ""},
		{"a loop", loadFirst, loadLast, loop, "", ""},
		{"a loop that would be empty", steps("load="), direct, loop, "", vague},
		{"a mistake", loadFirst, loadLast, `grant(]`, "", "stack.go:10"},
	} {
		t.Run(c.name, c.run)
	}
}

func TestTheFunctionHookFollowsARenamedFunction(t *testing.T) {
	hook := func(body string) string {
		return `_ = pipeline.Options{Function: func(name string, props *awslambda.FunctionProps) { ` + body + ` }}`
	}
	named := func(name string) string {
		return `var o pipeline.Options; o.Function = tune }; func tune(n string, _ any) { switch n { case "b", "` + name + `": }`
	}
	const vague = "stack.go:10 may be meant for main"
	direct, workflow := single(settings.Direct), steps("check", "load=")
	for _, c := range []stackCase{
		{"a test", direct, workflow, hook(`if name == "main" {}`), hook(`if name == "main/load" {}`), ""},
		{"and back", workflow, direct, hook(`if "main/load" != name {}`), hook(`if "main" != name {}`), ""},
		{"a switch in a named function", direct, workflow, named("main"), named("main/load"), ""},
		{"a step that goes", workflow, steps("load="), hook(`if name == "main/check" {}`), "", ""},
		{"a text", direct, workflow, hook(`props.Description = jsii.String("Of " + name); props.X = &name; fmt.Println(name)`), "", ""},
		{"a table", direct, workflow, hook(`props.Environment = variables[name]`), "", vague},
		{"a table by a longer key", direct, workflow, hook(`props.Environment = variables["app/"+name]`), "", vague},
		{"a table, with no new name", workflow, steps("load=", "tell"), hook(`props.Environment = variables[name]`), "", ""},
		{"a hook from elsewhere", direct, workflow, `_ = pipeline.Options{Function: other.Hook}`, "", vague},
		{"in one stage", direct, withProd(direct, workflow), hook(`if name == "main" {}`), "", "both the old name and the new"},
		{"both names", direct, withProd(direct, workflow), hook(`if name == "main" || name == "main/load" {}`), "", ""},
	} {
		t.Run(c.name, c.run)
	}
}

func TestAPipelineIsRemovedOnlyIfTheStackDoesNotAskForIt(t *testing.T) {
	const asks, mayAsk = "stack.go:10 still asks for the pipeline b", "stack.go:10 may ask for the pipeline b"
	one, both := single(settings.Direct), only(shaped("main", settings.Direct), shaped("b", settings.SQS))
	for _, c := range []stackCase{
		{"a literal", both, one, `pipelines.Get("b")`, "", asks},
		{"a comment", both, one, `// pipelines.Get("b")`, "", ""},
		{"a constant", both, one, `const second = "b"; pipelines.Get(second)`, "", asks},
		{"another package's constant", both, one, `all := pipelines; all.Get(names.Second)`, "", asks},
		{"the settings", both, one, `_ = cfg.Pipeline("b").MemoryMB`, "", asks},
		{"a value of unknown type", both, one, `other.Must(pipelines).Get("b")`, "", asks},
		{"another pipeline", both, one, `name := "main"; pipelines.Get(name)`, "", ""},
		{"another Get", both, one, `other.Get("b"); other.Header.Get(other.Key)`, "", ""},
		{"a variable that changes", both, one, `name := "main"; name = "b"; pipelines.Get(name)`, "", mayAsk},
		{"a computed name", both, one, `pipelines.Get(strings.ToLower("B"))`, "", mayAsk},
		{"a loop over names", both, one, `for _, name := range cfg.PipelineNames() { grant(pipelines.Get(name).Function) }`, "", ""},
		{"a loop over pipelines", both, one, `for _, p := range cfg.Pipelines { pipelines.Get(p.Name) }`, "", ""},
		{"from one stage", both, withProd(both, one), `pipelines.Get("b")`, "", `if cfg.Find("b") != nil`},
		{"from one stage, with a test", both, withProd(both, one), `if cfg.Find("b") != nil { pipelines.Get("b") }`, "", ""},
	} {
		t.Run(c.name, c.run)
	}
}

func TestNoOrderOfStepsInAnyStageMovesAGrant(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	someSteps := func() project.Stages {
		var names []string
		for _, i := range random.Perm(3)[:2+random.IntN(2)] {
			names = append(names, string(rune('a'+i)))
		}
		return steps(names...)
	}
	accepted := 0
	for range 40 {
		usual := someSteps()
		after := withProd(someSteps(), someSteps())
		p := inMemory(t, `grant(pipelines.Get("main").Function)`, usual, after)
		if err := p.followInStack(usual); err != nil {
			continue
		}
		accepted++
		granted := path.Base(usual[""].Pipelines[0].Functions()[0].Code)
		isByName := strings.Contains(p.files.get("stack.go").text, `.Functions["`+granted+`"])`)
		for stage, config := range after {
			names := config.Pipelines[0].StepNames()
			if !strings.Contains(strings.Join(names, ""), granted) || !isByName && names[0] != granted {
				t.Fatalf("the grant of %s misses it among %v in stage %q:\n%s", granted, names, stage, p.files.get("stack.go").text)
			}
		}
	}
	if accepted < 10 {
		t.Errorf("only %d changes were accepted", accepted)
	}
}

func TestAChangeThatTheStackWouldUndoIsRefused(t *testing.T) {
	before, after := single(settings.Direct), single(settings.Direct)
	after[""].Pipelines[0].MemoryMB = 1024
	for code, isRefused := range map[string]bool{
		`cfg.Pipeline("main").MemoryMB = 512`:                          true,
		`c := cfg; main := c.Pipeline("ma" + "in"); main.MemoryMB = 1`: true,
		`// cfg.Pipeline("main").MemoryMB = 512`:                       false,
		`cfg.Pipeline("main").TmpMB = 512`:                             false,
		`cfg.Pipeline("b").MemoryMB = 512`:                             false,
	} {
		err := inMemory(t, code, before, after).checkStackCode(configfile.Diff(before[""], after[""]))
		if (err != nil) != isRefused || isRefused && !strings.Contains(err.Error(), "stack.go:10") {
			t.Errorf("%s gave %v", code, err)
		}
	}
}
