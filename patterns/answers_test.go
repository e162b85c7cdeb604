package patterns_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/s3lambda/s3lambda/internal/dev/testanswers"
	"github.com/s3lambda/s3lambda/patterns"
)

func parse(arguments []string) patterns.Given {
	given := patterns.Given{}
	for len(arguments) > 0 {
		name, value, hasValue := strings.Cut(strings.TrimPrefix(arguments[0], "--"), "=")
		arguments = arguments[1:]
		if patterns.FindSetting(name).Kind != "" {
			value, arguments = arguments[0], arguments[1:]
		} else if !hasValue {
			value = "true"
		}
		given[name] = append(given[name], value)
	}
	return given
}

func TestValidAnswersSurviveAnAnswersFileAndTheCommandLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		want, _ := patterns.Resolve(testanswers.Valid(random, 0.5), "project")
		for route, given := range map[string]patterns.Given{"answers file": want.Given(), "command line": parse(want.Arguments(patterns.Defaults("project")))} {
			if got, problems := patterns.Resolve(given, "project"); len(problems) > 0 || !reflect.DeepEqual(got.Given(), want.Given()) {
				t.Fatalf("by the %s, %v became %v (%v)", route, want.Given(), got.Given(), problems)
			}
		}
	}
}

func TestAnInvalidAnswerIsNamedInAnyCompany(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		company := testanswers.Valid(random, 0.5)
		for _, s := range patterns.Settings {
			if len(testanswers.For(s).Invalid) == 0 {
				t.Fatalf("%s has no samples", s.Name)
			}
			for _, value := range append(testanswers.For(s).Invalid, strings.Repeat("x", 9000)) {
				_, problems := patterns.Resolve(company.With(patterns.Given{s.Name: {value}}), "project")
				if !slices.ContainsFunc(problems, func(p patterns.Problem) bool { return p.Setting == s.Name }) {
					t.Fatalf("--%s %.40q with %v gave %v", s.Name, value, company, problems)
				}
			}
		}
	}
}

func TestAnyFolderGivesValidNames(t *testing.T) {
	for folder, want := range map[string]string{
		"web-app":                "example.com/web-app WebApp",
		"temp_urls":              "example.com/temp-urls TempUrls",
		"1example":               "example.com/1example S3Pipeline1example",
		"a.b":                    "example.com/a-b AB",
		"range":                  "example.com/range Range",
		"x_test":                 "example.com/x-test XTest",
		"Café Menü":              "example.com/cafe-menu CafeMenu",
		"日本語":                    "example.com/s3-pipeline S3Pipeline",
		"v2":                     "example.com/s3-pipeline V2",
		"vendor":                 "example.com/s3-pipeline Vendor",
		"aux":                    "example.com/s3-pipeline Aux",
		strings.Repeat("a", 100): "example.com/" + strings.Repeat("a", 60) + " A" + strings.Repeat("a", 59),
	} {
		if a, problems := patterns.Resolve(nil, folder); len(problems) > 0 || a.Module+" "+a.Config.StackName != want {
			t.Errorf("%s gave %s %s, %v", folder, a.Module, a.Config.StackName, problems)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"90": 90 * time.Second, "1m30s": 90 * time.Second, " 1H ": time.Hour, "2d": 48 * time.Hour, "1d 2h": 26 * time.Hour} {
		if got, err := patterns.ParseDuration(text); got != want || err != nil {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "d", "NaN", "1e3", "5 minutes", "99999d"} {
		if got, err := patterns.ParseDuration(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestAnAddedPipelineHasTheFirstOnesArchitecture(t *testing.T) {
	first, _ := patterns.Resolve(patterns.Given{"arch": {"x86_64"}}, "app")

	if added := patterns.Adding(first.Module, first.Config, "other"); added.Pipeline.Arch != "x86_64" {
		t.Errorf("got %s", added.Pipeline.Arch)
	}
}
