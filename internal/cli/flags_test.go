package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/s3lambda/s3lambda/patterns"
)

// twoValues gives two different values that the flag takes.
func twoValues(flag *pflag.Flag) (first, second string) {
	switch kind := flag.Value.Type(); {
	case kind == "NAME=VALUE":
		return "name=first", "name=second"
	case flag.Name == "format":
		return flag.DefValue, "json"
	case kind == "bool":
		return "true", "false"
	case kind == "WHEN" || kind == "DURATION":
		return "11m", "22m"
	default:
		return "111", "222"
	}
}

func TestNoFlagDropsARepeatedValue(t *testing.T) {
	refusal := regexp.MustCompile("give it once|applies only with")
	walked := 0
	for _, command := range rootCommand("").Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			walked++
			name := command.Name() + " --" + flag.Name
			first, second := twoValues(flag)
			if err := flag.Value.Set(first); err != nil {
				t.Fatalf("%s %s: %v", name, first, err)
			}
			err := flag.Value.Set(second)
			kept := flag.Value.String()
			if setting, isSetting := flag.Value.(settingFlag); isSetting {
				_, problems := patterns.Defaults("").With(patterns.Given{flag.Name: setting.given[flag.Name]})
				kept = fmt.Sprint(setting.given[flag.Name])
				if !isList(flag.Name) && !refusal.MatchString(fmt.Sprint(problems)) {
					t.Errorf("%s: got %v", name, problems)
				}
			}
			isRefused := err != nil && strings.Contains(err.Error(), "once")
			if !isRefused && (!strings.Contains(kept, first) || !strings.Contains(kept, second)) {
				t.Errorf("%s: %s and %s gave %s and %v", name, first, second, kept, err)
			}
		})
	}
	if walked < 100 {
		t.Errorf("only %d flags were tried", walked)
	}
}

func isList(name string) bool {
	for _, setting := range patterns.Settings {
		if setting.Name == name {
			return setting.List
		}
	}
	return false
}

func TestWhichRepeatsAreAccepted(t *testing.T) {
	for line, isAccepted := range map[string]bool{
		"redrive --key a,b --key c":                  true,
		"backfill --prefix a --prefix b":             true,
		"redrive --yes -y --stage prod --stage prod": true,
		"run --env A=1 --env a=2 --env B=1,A=3":      true,
		"check -c a=1 -c b=2":                        true,
		"check -c b=2 -c b=3":                        false,
		"run --metadata A=1 --metadata a=2":          false,
		"redrive --stage dev --stage prod":           false,
	} {
		command, args, err := rootCommand("").Find(strings.Fields(line))
		if err == nil {
			err = command.ParseFlags(args)
		}
		if (err == nil) != isAccepted {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestEachRepeatedKeyIsChecked(t *testing.T) {
	for _, name := range []string{"redrive", "backfill"} {
		var stderr strings.Builder
		code := Main(t.Context(), "", []string{name, "--key", "", "--key", "a"}, nil, &stderr, &stderr)
		if code != exitBadInput || !strings.Contains(stderr.String(), "--key is empty") {
			t.Errorf("%s exited %d: %s", name, code, stderr.String())
		}
	}
}
