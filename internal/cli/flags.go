package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// refuseDroppedValues has each flag of a command refuse a value that would replace an earlier one.
func refuseDroppedValues(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		switch flag.Value.(type) {
		case pflag.SliceValue, settingFlag, pairsFlag:
		default:
			flag.Value = &onceFlag{Value: flag.Value, name: "--" + flag.Name, given: map[string]string{}}
		}
	})
}

// setOnce refuses another value for a name. Saying the same again is harmless.
func setOnce(given map[string]string, name, value string) error {
	if earlier, isGiven := given[name]; isGiven && earlier != value {
		return fmt.Errorf("%q was given already; give %s once", earlier, name)
	}
	given[name] = value
	return nil
}

// onceFlag takes one value.
type onceFlag struct {
	pflag.Value
	name  string
	given map[string]string
}

func (f *onceFlag) Set(text string) error {
	return cmp.Or(setOnce(f.given, f.name, text), f.Value.Set(text))
}

// pairsFlag takes NAME=VALUE, once for each name.
type pairsFlag struct {
	pairs map[string]string
	// cleanName, unless it is nil, gives a name its one spelling, or refuses it.
	cleanName func(string) (string, error)
}

func (f pairsFlag) Type() string   { return "NAME=VALUE" }
func (f pairsFlag) String() string { return "" }

func (f pairsFlag) Set(text string) (err error) {
	name, value, hasValue := strings.Cut(text, "=")
	if name == "" || !hasValue {
		return errors.New("write it as NAME=VALUE")
	}
	if f.cleanName != nil {
		name, err = f.cleanName(name)
	}
	return cmp.Or(err, setOnce(f.pairs, name, value))
}
