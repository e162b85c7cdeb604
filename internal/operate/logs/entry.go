package logs

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

// traceField is where the handler logs a panic's stack trace.
const traceField = "stack"

// Entry is a line of a log, and where it came from.
type Entry struct {
	Time     time.Time `json:"time"`
	Pipeline string    `json:"pipeline"`
	Consumer string    `json:"consumer,omitempty"`
	Step     string    `json:"step,omitempty"`
	// Line is the JSON object that was logged, or else the text as a string.
	Line any `json:"line"`

	source deployed.Line
	fields Fields
}

// NewEntry makes a line ready to be shown.
func NewEntry(line deployed.Line) Entry {
	entry := Entry{
		Time:     line.Time.UTC(),
		Pipeline: line.Function.Pipeline.Name,
		Consumer: line.Function.Consumer,
		Step:     line.Step,
		Line:     line.Text,
		source:   line,
	}
	if json.Unmarshal([]byte(line.Text), &entry.fields) == nil && entry.fields != nil {
		entry.Line = json.RawMessage(line.Text)
	}
	return entry
}

// String is the Headline, followed by a panic's stack trace.
func (e Entry) String() string { return e.Headline() + e.fields.IndentedTrace() }

// Headline is one line for a person: the time, the function, the level, the message and the other fields.
func (e Entry) Headline() string {
	start := e.Time.Local().Format(time.DateTime) + " " + e.source.Function.Label() + " "
	switch {
	case e.source.IsCrash():
		return start + "ERROR " + layout.Printable(e.source.Crash())
	case e.fields == nil:
		return start + layout.Printable(strings.ReplaceAll(e.source.Text, "\t", "  "))
	default:
		return start + e.fields.String()
	}
}

// Fields are those of a line in JSON.
type Fields map[string]json.RawMessage

// String has the level, the message, and every other field but the time and a stack trace.
func (f Fields) String() string {
	words := []string{f.text("level"), cmp.Or(f.text("message"), f.text("msg"))}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		isTrace := name == traceField && f.trace() != ""
		if !isTrace && !slices.Contains([]string{"time", "timestamp", "level", "message", "msg"}, name) {
			words = append(words, layout.Printable(name+"="+string(f[name])))
		}
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// IndentedTrace starts a new line for each one of a panic's stack trace.
func (f Fields) IndentedTrace() (text string) {
	for line := range strings.Lines(f.trace()) {
		text += "\n    " + layout.Printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  "))
	}
	return text
}

func (f Fields) trace() (trace string) {
	_ = json.Unmarshal(f[traceField], &trace) // A field of another type is no trace.
	return trace
}

// text is a field's value, with no quotes if it is a string.
func (f Fields) text(name string) string {
	text := string(f[name])
	_ = json.Unmarshal(f[name], &text) // Any other value is shown as it was logged.
	return layout.Printable(text)
}
