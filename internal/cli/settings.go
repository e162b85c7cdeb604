package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/internal/generate/answersfile"
	"github.com/s3lambda/s3lambda/internal/generate/wizard"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
	"github.com/s3lambda/s3lambda/patterns"
)

// settingFlags is a flag for each setting, and --answers.
type settingFlags struct {
	given       patterns.Given
	answersPath string
	file        answersfile.File
}

// rawFlag keeps its text for the one validator, which reports every problem at once.
type rawFlag struct {
	name, kind string
	given      patterns.Given
}

func (f rawFlag) String() string { return "" }
func (f rawFlag) Type() string   { return f.kind }
func (f rawFlag) Set(text string) error {
	f.given[f.name] = append(f.given[f.name], text)
	return nil
}

// settingFlag keeps every value. The validator refuses a second one unless the setting is a list.
type settingFlag struct{ rawFlag }

// pipelineKind says whether a command's flags describe a new pipeline, which starts from the defaults.
type pipelineKind bool

const newPipeline, existingPipeline pipelineKind = true, false

func addSettingFlags(command *cobra.Command, kind pipelineKind) *settingFlags {
	f := &settingFlags{given: patterns.Given{}}
	flags := command.Flags()
	flags.SortFlags = false
	command.SetUsageFunc(printGroupedUsage)
	flags.StringVar(&f.answersPath, "answers", "",
		"Read settings from a YAML `FILE` whose keys are these flags' names. Flags win.")
	for _, s := range patterns.Settings {
		if s.Initial && kind == existingPipeline {
			continue
		}
		flag := flags.VarPF(settingFlag{rawFlag{s.Name, s.Kind, f.given}}, s.Name, "", s.Usage())
		if value := s.Default(); value != "" && kind == newPipeline {
			flag.Usage += " (default " + value + ")"
		}
		if s.Kind == "" {
			// Help shows a flag of this type with no value.
			flag.Value, flag.NoOptDefVal = settingFlag{rawFlag{s.Name, "bool", f.given}}, "true"
		}
		var completions []cobra.Completion
		for _, choice := range s.Choices {
			completions = append(completions, cobra.CompletionWithDesc(choice.Value, choice.About))
		}
		complete := cobra.FixedCompletions(completions, cobra.ShellCompDirectiveNoFileComp)
		cobra.CheckErr(command.RegisterFlagCompletionFunc(s.Name, complete))
	}
	return f
}

// read returns what the answers file and the flags say.
func (f *settingFlags) read() (_ patterns.Given, err error) {
	if f.answersPath != "" {
		if f.file, err = answersfile.Read(f.answersPath); err != nil {
			return nil, usage.Errorf("--answers: %w", err)
		}
	}
	return f.file.Given.With(f.given), nil
}

// describe names each wrong flag, and its line if it came from the file.
func (f *settingFlags) describe(problems patterns.Problems) string {
	var text strings.Builder
	for _, p := range problems {
		if p.Setting == "" {
			fmt.Fprintf(&text, "\n  %s", p.Message)
			continue
		}
		fmt.Fprintf(&text, "\n  --%s", p.Setting)
		if _, isFlag := f.given[p.Setting]; !isFlag && f.file.Lines[p.Setting] != 0 {
			fmt.Fprintf(&text, " (%s, line %d)", f.answersPath, f.file.Lines[p.Setting])
		}
		fmt.Fprintf(&text, ": %s", p.Message)
		if p.With != "" && p.With != "pattern" && !strings.Contains(p.Message, "--"+p.With) {
			fmt.Fprintf(&text, " (see --%s)", p.With)
		}
	}
	return text.String()
}

// answer has the wizard ask for what is open, if it has a terminal. It returns the answers, and all that was given for them.
func (f *settingFlags) answer(w wizard.Wizard, given patterns.Given) (answers patterns.Answers, _ patterns.Given, err error) {
	var problems patterns.Problems
	if w.Asker != nil {
		if problems = w.Blocked(given); len(problems) == 0 {
			given, err = w.Run(given)
		}
	}
	if len(problems) == 0 && err == nil {
		answers, problems = w.Resolve(given)
	}
	if len(problems) > 0 {
		err = usage.Errorf("nothing was written, as these settings cannot work:%s", f.describe(problems))
	}
	return answers, given, err
}
