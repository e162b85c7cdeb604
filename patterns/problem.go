package patterns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// Problem is an answer that cannot work.
type Problem struct {
	// Setting is the flag's name. It is empty for a value that only the Go code sets, which Message then names.
	Setting string
	// With names a second flag when it is the pair that is wrong.
	With    string
	Message string
}

// Involves reports whether another value of the setting could solve the problem.
func (p Problem) Involves(setting string) bool {
	// An overlap has a third remedy besides its two flags, which its message names.
	return setting == p.Setting || setting == p.With || setting == "via" && strings.Contains(p.Message, "via eventbridge")
}

// Problems is everything that is wrong with some answers.
type Problems []Problem

// Addf records a problem with one flag.
func (p *Problems) Addf(setting, format string, args ...any) {
	*p = append(*p, Problem{Setting: setting, Message: fmt.Sprintf(format, args...)})
}

// validate asks the one validator, and names the flag of each Go field that it refuses.
func (a Answers) validate() Problems {
	var problems Problems
	for _, problem := range Validate(a.Config) {
		problems = append(problems, a.byFlag(problem))
	}
	if a.Pipeline.NoOutput && a.Starter != nil && a.Starter.StoresResults {
		message := "the starter " + a.Starter.Name + " stores results; choose another, or keep the output"
		problems = append(problems, Problem{Setting: "starter", With: "no-output", Message: message})
	}
	isPython := func(f settings.Function) bool { return f.Language == settings.Python }
	if a.Starter != nil && a.Starter.PythonFolder == "" && slices.IndexFunc(a.Pipeline.Functions(), isPython) == 0 {
		message := "the starter " + a.Starter.Name + " is in Go; leave it out, or use Go"
		problems = append(problems, Problem{Setting: "language", With: "starter", Message: message})
	}
	return problems
}

func (a Answers) byFlag(problem settings.Problem) Problem {
	setting := SettingOf(problem.Field)
	isOfAnother := problem.Pipeline != "" && problem.Pipeline != a.Pipeline.Name
	if setting == nil || isOfAnother {
		return Problem{Message: problem.Error()}
	}
	named := Problem{Setting: setting.Name, Message: problem.Message}
	if with := SettingOf(problem.With); with != nil {
		named.With = with.Name
	}
	return named
}

// SettingOf returns the setting of a Go field, such as Glue.Workers, or nil.
func SettingOf(field string) *Setting {
	return find(Settings, func(s *Setting) bool { return s.Field == field && field != "" })
}
