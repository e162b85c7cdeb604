package why

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

const shownResults = 20

// printer writes indented lines. It wraps none, so that keys and commands can be copied.
type printer struct{ out io.Writer }

func (p printer) line(depth int, format string, args ...any) {
	for i, arg := range args {
		if text, isText := arg.(string); isText {
			args[i] = layout.Printable(text)
		}
	}
	fmt.Fprintln(p.out, strings.Repeat("  ", depth)+fmt.Sprintf(format, args...))
}

// Print writes the story for a person, with the answer first.
func (s *Story) Print(out io.Writer) {
	p := printer{out}
	involved := slices.DeleteFunc(slices.Clone(s.Pipelines), PipelineReport.isUninvolved)
	if len(involved) == 0 {
		p.notTaken(s.Pipelines)
	}
	for i, report := range involved {
		if i > 0 {
			fmt.Fprintln(out)
		}
		p.pipeline(s.Key, report)
	}
	for _, advice := range s.Next {
		fmt.Fprintf(out, "\n%s:\n", advice.When)
		p.line(1, "%s", advice.Command)
	}
	var others []string
	for _, report := range s.Pipelines {
		if !slices.ContainsFunc(involved, func(r PipelineReport) bool { return r.Pipeline == report.Pipeline }) {
			others = append(others, report.Pipeline)
		}
	}
	if len(involved) > 0 && len(others) > 0 {
		fmt.Fprintf(out, "\nNot taken by %s.\n", english.WordSeries(slices.Compact(others), "or"))
	}
}

func (r PipelineReport) isUninvolved() bool { return r.State == NotTaken && len(r.Uploads) == 0 }

// notTaken gives each pipeline's reason, since those are then the answer.
func (p printer) notTaken(reports []PipelineReport) {
	if len(reports) > 1 {
		p.line(0, "No pipeline takes it.")
	}
	for _, report := range reports {
		p.line(0, "%s does not take it: %s.", report.label, report.Filter)
	}
}

func (p printer) pipeline(key string, report PipelineReport) {
	p.line(0, "%s: %s", report.label, report.State)
	for _, line := range slices.Concat(report.Causes, report.Unchecked) {
		p.line(1, "%s", line)
	}
	if report.Taken {
		p.line(1, "It is taken, as %s.", report.Filter)
	} else {
		p.line(1, "It is no longer taken: %s.", report.Filter)
	}
	address := "s3://" + report.Bucket + "/" + key
	if object := report.Object; object == nil {
		p.line(1, "There is no %s now.", address)
	} else {
		size := humanize.Bytes(uint64(object.Size))
		p.line(1, "%s has %s, and was uploaded at %s.", address, size, local(object.LastModified))
	}
	for _, upload := range report.Uploads {
		p.upload(upload)
	}
	if report.EarlierUploads > 0 {
		p.line(1, "The ledger has %s.", english.Plural(report.EarlierUploads, "earlier upload", ""))
	}
	if len(report.Log) > 0 {
		p.line(1, "Log:")
	}
	for _, entry := range report.Log {
		p.line(2, "%s", entry.Headline())
		if frame := entry.PanicFrame(); frame != "" {
			p.line(3, "at %s", frame)
		}
	}
	if report.LogNote != "" {
		p.line(1, "%s", report.LogNote)
	}
}

func (p printer) upload(upload Upload) {
	title := "Earlier upload"
	switch {
	case upload.Deleted:
		title = "Deletion"
	case upload.Current:
		title = "This upload"
	}
	state := string(upload.State)
	if upload.Moved {
		state += ", before the results were given another place"
	} else if upload.Outdated {
		state += ", by an older build"
	}
	if upload.Reason != "" {
		state += " (skipped: " + upload.Reason + ")"
	}
	p.line(1, "%s, of %s: %s", title, local(upload.Time), state)

	for _, step := range upload.Steps {
		p.line(2, "Step %s: %s", step.Name, step.State)
	}
	forgotten := upload.TryCount - len(upload.Tries)
	for i, try := range upload.Tries {
		title := fmt.Sprint("Try ", forgotten+i+1)
		if try.Step != "" {
			title = "Try of step " + try.Step
		}
		p.line(2, "%s, %s", title, describeTry(try))
		if try.Error != "" {
			p.line(3, "%s", try.Error)
		}
		if i == len(upload.Tries)-1 && !try.RetryAt.IsZero() {
			p.line(2, "The next try is due at %s.", local(try.RetryAt))
		}
	}
	if len(upload.Tries) > 0 && upload.Error != "" && upload.Error != upload.Tries[len(upload.Tries)-1].Error {
		p.line(2, "Error: %s", upload.Error)
	}
	for _, result := range upload.Results[:min(len(upload.Results), shownResults)] {
		p.line(2, "Wrote %s", result)
	}
	if more := len(upload.Results) - shownResults; more > 0 {
		p.line(2, "Wrote %d more, which --format json lists.", more)
	}
	for _, former := range upload.FormerResults[:min(len(upload.FormerResults), shownResults)] {
		p.line(2, "%s now holds %s", former.Address, former.Holds)
	}
	if more := len(upload.FormerResults) - shownResults; more > 0 {
		p.line(2, "%d more of its results are no longer stored, which --format json lists.", more)
	}
}

func describeTry(try Try) string {
	text := fmt.Sprintf("at %s: %s", local(try.Started), try.Outcome)
	if try.Ended != nil {
		text += " after " + try.Ended.Sub(try.Started).Round(time.Millisecond).String()
	}
	if try.Build != "" {
		text += fmt.Sprintf(" (build %.*s)", deployed.ShownBuild, try.Build)
	}
	return text
}

func local(t time.Time) string { return t.Local().Format(time.DateTime) }
