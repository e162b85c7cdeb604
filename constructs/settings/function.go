package settings

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/functions/contract"
)

// Arch is a processor architecture, by Lambda's name for it.
type Arch string

// The architectures that Lambda runs.
const (
	ARM64 Arch = "arm64"
	X8664 Arch = "x86_64"
)

// Consumer is one of the programs that each get every upload, with the sns pattern.
type Consumer struct {
	// Name is also the prefix of the consumer's results.
	Name string
	// Language is the pipeline's unless it is set.
	Language Language
	// Code is the folder of its code. By default that is NAME in the pipeline's folder.
	Code string
	// FunctionID is like the pipeline's field of that name.
	FunctionID string
}

// Function is one of a pipeline's Lambda functions, with every value worked out.
type Function struct {
	Pipeline *Pipeline
	// Consumer is empty unless the pattern is sns, and Step unless it is stepfunctions.
	Consumer string
	Step     string
	Language Language
	// Code is the folder of the user's code.
	Code string
	// ID is the construct path, within the pipeline, of the function, its role and its logs.
	ID       string
	Timeout  time.Duration
	MemoryMB int
	// Tries is how often an object that always fails is tried.
	Tries        int
	OutputPrefix string
}

// Name is the pipeline's name, followed by /CONSUMER or /STEP if it has several functions.
func (f Function) Name() string {
	if len(f.Pipeline.Steps) == 0 {
		return path.Join(f.Pipeline.Name, f.Consumer)
	}
	return path.Join(f.Pipeline.Name, f.Step)
}

// CodeFolders lists the folders of the functions' code, in their order and each once.
func CodeFolders(functions []Function) []string {
	var folders []string
	for _, function := range functions {
		if !slices.Contains(folders, function.Code) {
			folders = append(folders, function.Code)
		}
	}
	return folders
}

// Functions lists the pipeline's functions: one for each consumer or Go step, or else just one.
func (p *Pipeline) Functions() []Function {
	only := Function{
		Pipeline:     p,
		Language:     p.Language,
		Code:         p.CodeFolder(),
		ID:           cmp.Or(p.FunctionID, DefaultFunctionID),
		Timeout:      p.Timeout,
		MemoryMB:     p.MemoryMB,
		Tries:        1 + p.Retries,
		OutputPrefix: p.OutputPrefix,
	}
	if p.Pattern.Queued() {
		only.Tries = p.MaxReceiveCount
	}
	switch {
	case p.Pattern.HasConsumers():
		return p.consumerFunctions(only)
	case p.Pattern.HasSteps():
		return p.stepFunctions(only)
	default:
		return []Function{only}
	}
}

// DefaultFunctionID does not name the pattern, so that the function outlives a change of pattern.
const DefaultFunctionID = "Process"

func (p *Pipeline) consumerFunctions(base Function) []Function {
	var functions []Function
	for _, consumer := range p.Consumers {
		function := base
		function.Consumer = consumer.Name
		function.Language = cmp.Or(consumer.Language, base.Language)
		function.Code = cmp.Or(consumer.Code, path.Join(base.Code, consumer.Name))
		function.ID = cmp.Or(consumer.FunctionID, "Sns/"+consumer.Name)
		function.OutputPrefix += consumer.Name + "/"
		functions = append(functions, function)
	}
	return functions
}

func (p *Pipeline) stepFunctions(base Function) []Function {
	var functions []Function
	for _, step := range p.WorkflowSteps() {
		if step.Kind != GoStep {
			continue
		}
		function := base
		function.Step = step.Name
		function.Language = cmp.Or(step.Language, base.Language)
		function.Code = step.Code
		function.ID = step.FunctionID
		function.Timeout = step.Timeout
		function.MemoryMB = step.MemoryMB
		function.Tries = 1 + *step.Retries
		functions = append(functions, function)
	}
	return functions
}

// Variables returns the user's variables, and those of ours that are known before a deploy.
func (f Function) Variables() map[string]string {
	variables := map[string]string{
		contract.PipelineVariable:     f.Pipeline.Name,
		contract.ConsumerVariable:     f.Consumer,
		contract.StepVariable:         f.Step,
		contract.StepsVariable:        strings.Join(f.Pipeline.StepNames(), ","),
		contract.FilterVariable:       f.Pipeline.Filter().String(),
		contract.OutputPrefixVariable: f.OutputPrefix,
	}
	if f.Pipeline.Pattern.OnUpload() {
		variables[contract.TriesVariable] = strconv.Itoa(f.Tries)
	}
	if f.Pipeline.Pattern.BacksOff() {
		variables[contract.RetryForVariable] = FormatDuration(f.Pipeline.RetryFor)
	}
	if f.Pipeline.Mirror {
		variables[contract.MirrorVariable] = "true"
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	maps.Copy(variables, f.Pipeline.Environment)
	return variables
}
