package redrive

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/causes"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

// Result is what became of a message.
type Result string

// The results. All but the first three leave the message in its queue.
const (
	Replayed  Result = "replayed"
	Discarded Result = "discarded"
	// Skipped means that it held only events that call for no work, such as tagging.
	Skipped Result = "skipped"
	// Listed is for a dry run.
	Listed Result = "listed"
	// TooNew means that it arrived after the command began, perhaps by failing again.
	TooNew Result = "left for the next run"
	// Refused means that its replay was not accepted, or has nowhere to go.
	Refused      Result = "refused"
	Unrecognised Result = "not recognised"
)

func (r Result) deletes() bool { return r == Replayed || r == Discarded || r == Skipped }

// Report is what a Run did.
type Report struct {
	Counts map[Result]int `json:"counts"`
	// Causes is set for a listing.
	Causes []causes.Group `json:"causes,omitempty"`
	// Unseen is SQS's estimate of the messages that another reader kept hidden.
	Unseen   int       `json:"unseen"`
	Messages []Message `json:"messages"`
}

// IDs is for Options.IDs, to choose these messages again.
func (r *Report) IDs() map[string]bool {
	ids := map[string]bool{}
	for _, message := range r.Messages {
		ids[message.ID] = true
	}
	return ids
}

// Message is one message of a failure queue.
type Message struct {
	Pipeline string `json:"pipeline"`
	Consumer string `json:"consumer,omitempty"`
	Queue    string `json:"queue"`
	ID       string `json:"message_id"`
	Result   Result `json:"result"`
	// Objects have only their bucket, key and version.
	Objects []event.Upload `json:"objects"`
	Error   string         `json:"error,omitempty"`
	// Event is the body of a listed message, which `run --event` can try again.
	Event json.RawMessage `json:"event,omitempty"`

	sent time.Time
}

func (m Message) failure() causes.Failure {
	if len(m.Objects) == 0 {
		return causes.Failure{Error: m.Error}
	}
	return causes.Failure{Bucket: m.Objects[0].Bucket, Key: m.Objects[0].Key, Error: m.Error}
}

// String is a line about the message, and another with its error unless it was replayed.
func (m Message) String() string {
	var addresses []string
	for _, object := range m.Objects {
		addresses = append(addresses, object.Address())
	}
	subject := cmp.Or(strings.Join(addresses, ", "), "message "+m.ID)
	line := fmt.Sprintf("%s: %s %s", m.Queue, m.Result, layout.Printable(subject))
	if m.Result != Replayed && m.Error != "" {
		line += "\n    " + layout.Printable(m.Error)
	}
	return line
}

// Summary counts the results. It tells only what polling returned, as SQS's own counts lag.
func (r *Report) Summary() string {
	var parts []string
	for _, result := range []Result{Replayed, Discarded, Skipped, Listed, TooNew, Refused, Unrecognised} {
		if r.Counts[result] > 0 {
			parts = append(parts, fmt.Sprint(r.Counts[result], " ", result))
		}
	}
	summary := cmp.Or(strings.Join(parts, ", "), "No event was found") + "."
	if r.Counts[TooNew] > 0 {
		summary += "\nThose that are left failed after this run began, perhaps for a second time."
	}
	if r.Unseen > 0 {
		summary += fmt.Sprintf("\nBy SQS's estimate, which can be a minute old, another reader holds about %d. "+
			"If a redrive was killed, run this again in a few minutes.", r.Unseen)
	}
	return summary
}
