package patterns

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

// maxValueBytes is far beyond any valid value.
const maxValueBytes = 8 << 10

// Setting is one flag, answers-file key, question and row of the docs.
type Setting struct {
	Name string
	// Group is one of Groups.
	Group string
	// Kind names the value in help, such as DURATION. It is empty for a switch, which takes none.
	Kind string
	// About is one line. It also stands above the value in config.go.
	About string
	// Limits gives the range or the form, for help and the docs.
	Limits string
	// Question is empty for a setting that the wizard never asks for.
	Question string
	// Basic settings are always asked for, and the others only if the user wants to change the defaults.
	Basic   bool
	List    bool
	Choices []Choice
	// Field is the path of the Go field in settings.Pipeline or settings.Config, such as Glue.Workers.
	Field string
	// Shown settings are written to config.go even when they have their default.
	Shown bool
	// Initial settings matter only when a pipeline is first written, so `update` does not take them.
	Initial bool

	// bind reads and writes the value. Nil binds Field by its type.
	bind func(*Answers) binding
	// noun, if set, has a value that is not among the Choices refused at once, as not being such a thing.
	noun string
	// units may follow a whole number.
	units []string
	// clean, if set, turns a text as typed into the one to store.
	clean func(string) string
	// needs says when the setting applies. Nil means always.
	needs *need
	// start is the value that the setting gets when it comes to apply and has none.
	start []string
	// derive sets a default that depends on what else is given.
	derive func(before Answers, a *Answers, given Given)
}

// Choice is one value of a setting that has few.
type Choice struct{ Value, About string }

// need ties a setting to the value of an earlier one.
type need struct {
	setting string
	// condition completes "it applies only ...".
	condition string
	met       func(Answers) bool
}

func forPatterns(trait func(settings.Pattern) bool) *need {
	return &need{"pattern", "with --pattern " + settings.PatternNames(trait), func(a Answers) bool { return trait(a.Pipeline.Pattern) }}
}

func (n *need) problem(setting string) Problem {
	return Problem{Setting: setting, With: n.setting, Message: "it applies only " + n.condition + "; remove it"}
}

// isUndecided reports whether the need rests on a choice that was mistyped, and that may yet meet it.
func (n *need) isUndecided(a Answers, unread map[string]bool) bool {
	earlier := FindSetting(n.setting)
	return unread[earlier.Name] && earlier.Choices != nil && earlier.Used(a)
}

// FindSetting returns the setting of that name, or nil.
func FindSetting(name string) *Setting {
	return find(Settings, func(s *Setting) bool { return s.Name == name })
}

// Used reports whether the setting has any effect under a.
func (s *Setting) Used(a Answers) bool {
	return s.needs == nil || s.needs.met(a)
}

// Applies says when the setting is used, or "" for always.
func (s *Setting) Applies() string {
	if s.needs == nil {
		return ""
	}
	return s.needs.condition
}

// Help is the long form of About.
func (s *Setting) Help() string {
	return strings.TrimSpace(s.About + " " + s.Limits)
}

// Texts is the setting's value in a, as a user would give it.
func (s *Setting) Texts(a Answers) []string {
	return s.binding(&a).texts()
}

// IsSet reports whether the setting has a value in a that switches something on or sizes it.
func (s *Setting) IsSet(a Answers) bool {
	return !slices.Contains([]string{"", "none", "false"}, strings.Join(s.Texts(a), " "))
}

// Flags spells a value as command-line arguments.
func (s *Setting) Flags(texts []string) []string {
	flag := "--" + s.Name
	switch {
	case len(texts) == 0:
		return []string{flag, ""}
	case s.Kind == "" && texts[0] == "true":
		return []string{flag}
	case s.Kind == "":
		return []string{flag + "=" + texts[0]}
	}
	var flags []string
	for _, text := range texts {
		flags = append(flags, flag, text)
	}
	return flags
}

func (s *Setting) binding(a *Answers) binding {
	if s.bind != nil {
		return s.bind(a)
	}
	return bindField(a.field(s.Field), s.units...)
}

// follow gives the setting the value that follows from the earlier settings, before its own flag is read.
func (s *Setting) follow(before Answers, a *Answers, given Given) {
	wasUsed, isUsed := s.Used(before), s.Used(*a)
	var texts []string
	switch {
	case wasUsed && !isUsed && s.Field != "":
		a.reset(s.Field)
	case isUsed && a.Starter != nil && a.Starter.Given[s.Name] != nil:
		texts = a.Starter.Given[s.Name]
	case isUsed && !wasUsed && s.start != nil && a.field(s.Field).IsZero():
		texts = s.start
	}
	if texts != nil {
		// These texts are the catalogue's own, and its tests resolve each of them.
		_ = s.set(a, texts)
	}
	if isUsed && s.derive != nil {
		s.derive(before, a, given)
	}
}

func (s *Setting) set(a *Answers, texts []string) error {
	if size := len(strings.Join(texts, "")); size > maxValueBytes {
		return fmt.Errorf("%d bytes is too long; use at most %d", size, maxValueBytes)
	}
	if !s.List && len(texts) != 1 {
		return fmt.Errorf("it takes one value, not %d; give it once", len(texts))
	}
	texts = slices.Clone(texts)
	for i, text := range texts {
		if s.clean != nil {
			texts[i] = s.clean(text)
		} else if s.Choices != nil {
			texts[i] = folded(text)
		}
	}
	if s.noun != "" && !slices.ContainsFunc(s.Choices, func(c Choice) bool { return c.Value == texts[0] }) {
		return fmt.Errorf("%q is not a %s; use %s", texts[0], s.noun, s.Values())
	}
	return s.binding(a).set(texts)
}

// Default is the value that a pipeline gets unasked, or "" if that is empty or follows the folder's name.
func (s *Setting) Default() string {
	one, another := defaultsOfTwoFolders()
	texts := s.Texts(one)
	switch {
	case s.start != nil:
		return strings.Join(s.start, " ")
	case s.Kind == "", !slices.Equal(texts, s.Texts(another)):
		return ""
	}
	return strings.Join(texts, " ")
}

// defaultsOfTwoFolders is worked out once, as every start of the command asks for the default of each flag.
var defaultsOfTwoFolders = sync.OnceValues(func() (Answers, Answers) { return Defaults("one"), Defaults("another") })

// Values lists the Choices, or is "".
func (s *Setting) Values() string {
	var values []string
	for _, choice := range s.Choices {
		values = append(values, choice.Value)
	}
	return settings.OrList(values)
}

// Usage is the flag's line of help, without its default.
func (s *Setting) Usage() string {
	// The flag package would take a word in backticks for the name of the value.
	usage := strings.ReplaceAll(s.About, "`", "'")
	if s.Choices != nil {
		usage += " One of " + s.Values() + "."
	}
	if s.List {
		usage += " Repeatable."
	}
	return usage
}
