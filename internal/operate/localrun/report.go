package localrun

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/operate/results"
)

// Report is what happened.
type Report struct {
	// Pattern is empty if several pipelines ran.
	Pattern settings.Pattern `json:"pattern,omitempty"`
	Results []Result         `json:"results"`
	Written results.List     `json:"written"`
	Notes   []string         `json:"notes,omitempty"`
	Logs    []string         `json:"logs"`
}

// Result is how one function dealt with one file.
type Result struct {
	Pipeline string `json:"pipeline"`
	Consumer string `json:"consumer,omitempty"`
	event.OutcomeLine
	// State is what the steps of a workflow share, as this step left it.
	State json.RawMessage `json:"state,omitempty"`

	// unsettled says that the object did not get a whole turn in its batch.
	unsettled bool
}

func (r Result) failed() bool {
	return r.Error != "" || r.Failed()
}

// note adds a remark, unless the report has it already.
func (r *Report) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// Err says how many of the results are failures. It is nil if none is.
func (r *Report) Err() error {
	failures, tried := 0, 0
	for _, result := range r.Results {
		if result.failed() {
			failures++
		}
		if result.Outcome != notRun {
			tried++
		}
	}
	if failures == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d runs of your code failed", failures, tried)
}

// SavedFiles lists the copies that were saved.
func (r *Report) SavedFiles() []string {
	var files []string
	for _, written := range r.Written {
		if written.File != "" {
			files = append(files, written.File)
		}
	}
	return files
}
