package patterns

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// binding reads and writes one value of Answers as text.
type binding struct {
	set   func(texts []string) error
	texts func() []string
}

// bindField binds a field by its type. A whole number may be followed by one of units.
func bindField(value reflect.Value, units ...string) binding {
	switch field := value.Addr().Interface().(type) {
	case *time.Duration:
		return scalar(field, ParseDuration, settings.FormatDuration)
	case *int:
		return scalar(field, func(text string) (int, error) { return ParseCount(text, units...) }, strconv.Itoa)
	case *bool:
		return scalar(field, parseSwitch, strconv.FormatBool)
	case *[]string:
		return list(field, verbatim, verbatim)
	default:
		// The field is a string, or a named type such as settings.Arch.
		set := func(texts []string) error {
			value.SetString(texts[0])
			return nil
		}
		return binding{set, func() []string { return []string{value.String()} }}
	}
}

func scalar[T any](field *T, parse func(string) (T, error), format func(T) string) binding {
	return binding{
		set: func(texts []string) error {
			value, err := parse(texts[0])
			if err == nil {
				*field = value
			}
			return err
		},
		texts: func() []string { return []string{format(*field)} },
	}
}

// list takes one empty text for no items, which is how a flag clears a list.
func list[T any](field *[]T, parse func(string) T, format func(T) string) binding {
	return binding{
		set: func(texts []string) error {
			var items []T
			if !slices.Equal(texts, []string{""}) {
				for _, text := range texts {
					items = append(items, parse(text))
				}
			}
			*field = items
			return nil
		},
		texts: func() []string {
			texts := []string{}
			for _, item := range *field {
				texts = append(texts, format(item))
			}
			return texts
		},
	}
}

// orNone binds a field whose zero is spelled "none". A typed zero is refused, as it reads like "stop" or "always".
func orNone(path string) func(*Answers) binding {
	return func(a *Answers) binding {
		field := a.field(path)
		plain := bindField(field)
		set := func(texts []string) error {
			if word := folded(texts[0]); word == "none" || word == "" {
				field.SetZero()
				return nil
			}
			err := plain.set(texts)
			if err == nil && field.IsZero() {
				err = fmt.Errorf("%q is out of range; to go without, use none", texts[0])
			}
			return err
		}
		texts := func() []string {
			if field.IsZero() {
				return []string{"none"}
			}
			return plain.texts()
		}
		return binding{set, texts}
	}
}

func verbatim(text string) string { return text }

func folded(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func parseSwitch(text string) (bool, error) {
	switch folded(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false; use one of those", text)
}

// ParseCount reads a whole number, which may be followed by one of units.
func ParseCount(text string, units ...string) (int, error) {
	digits := folded(text)
	for _, unit := range units {
		digits = strings.TrimSpace(strings.TrimSuffix(digits, unit))
	}
	value, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number in range; use digits only", text)
	}
	return int(value), nil
}

var durationParts = regexp.MustCompile(`^(?:(\d{1,4})d)?(.*)$`)

// ParseDuration reads 90 (seconds), 1m30s or 2d.
func ParseDuration(text string) (time.Duration, error) {
	cleaned := strings.Join(strings.Fields(strings.ToLower(text)), "")
	if _, err := strconv.ParseFloat(cleaned, 64); err == nil {
		cleaned += "s"
	}
	parts := durationParts.FindStringSubmatch(cleaned)
	days, _ := strconv.Atoi(parts[1])
	if parts[1] != "" && parts[2] == "" {
		parts[2] = "0s"
	}
	rest, err := time.ParseDuration(parts[2])
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration; write it like 90 (seconds), 1m30s or 6h", text)
	}
	return time.Duration(days)*24*time.Hour + rest, nil
}
