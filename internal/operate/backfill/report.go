package backfill

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/patterns"
)

const (
	keptKeys        = 1000
	shownFailedKeys = 10
)

// Report is how the objects stood before anything was sent.
type Report struct {
	Stack  string `json:"stack"`
	DryRun bool   `json:"dry_run"`
	// Force is that of the Options.
	Force     time.Time `json:"force,omitzero"`
	Consumers []Row     `json:"pipelines"`

	// The rest are sums over the rows. Seconds is how long the sending takes.
	Due     int     `json:"to_send"`
	Sent    int     `json:"sent"`
	Seconds float64 `json:"seconds"`
	Cost    Cost    `json:"cost_usd"`

	options Options
}

// Row is one pipeline or, with sns, one consumer.
type Row struct {
	Pipeline string  `json:"pipeline"`
	Consumer string  `json:"consumer,omitempty"`
	Bucket   string  `json:"bucket"`
	Rate     float64 `json:"events_per_second"`
	Counts
	// UnjudgedSteps are the CDK and Glue steps. They have no build, so a change to one outdates nothing.
	UnjudgedSteps []string `json:"unjudged_steps,omitempty"`
	// Unchecked says why some objects that count as never seen may have failed.
	Unchecked []string `json:"unchecked,omitempty"`

	label string
}

// Counts are of the objects that pass the filter. Each is done, running, failed, never seen or archived.
type Counts struct {
	Objects int `json:"objects"`
	Done    int `json:"done"`
	// Outdated counts those of Done that another build did, or whose results went to another place.
	Outdated  int `json:"outdated"`
	Running   int `json:"running"`
	Failed    int `json:"failed"`
	NeverSeen int `json:"never_seen"`
	// Overdue counts those that were never seen, archived ones too, and are older than the pipeline's retries.
	Overdue int `json:"overdue"`
	// Archived objects would be sent if they could be read.
	Archived int `json:"archived"`
	// Unmirrored counts the keys, not among Objects, whose deletion a mirror has not finished.
	Unmirrored int `json:"unmirrored_deletions"`
	Due        int `json:"to_send"`
	Sent       int `json:"sent"`
	// These have the first of those that failed, are outdated, or are overdue.
	FailedKeys   []string `json:"failed_keys,omitempty"`
	OutdatedKeys []string `json:"outdated_keys,omitempty"`
	OverdueKeys  []string `json:"overdue_keys,omitempty"`
	// Builds are in the order in which they first ran.
	Builds []Build `json:"builds,omitempty"`

	// unaccounted counts the objects, archived ones too, that have failed or are overdue.
	unaccounted int
}

func (c *Counts) add(e entry) {
	if e.due && !e.object.Archived {
		c.Due++
	}
	if e.object.Deleted {
		c.Unmirrored++
		return
	}
	c.Objects++
	isOverdue := e.state == deployed.NeverSeen && e.overdue
	if isOverdue {
		c.Overdue++
		c.OverdueKeys = keep(c.OverdueKeys, e.object.Key)
	}
	if isOverdue || e.state == ledger.Failed {
		c.unaccounted++
	}
	if e.due && e.object.Archived {
		c.Archived++
		return
	}
	switch e.state {
	case ledger.Done:
		c.Done++
		c.addBuilds(e.record)
		if e.outdated {
			c.Outdated++
			c.OutdatedKeys = keep(c.OutdatedKeys, e.object.Key)
		}
	case ledger.Running:
		c.Running++
	case ledger.Failed:
		c.Failed++
		c.FailedKeys = keep(c.FailedKeys, e.object.Key)
	default:
		c.NeverSeen++
	}
}

func keep(keys []string, key string) []string {
	if len(keys) == keptKeys {
		return keys
	}
	return append(keys, key)
}

func (r *Report) add(consumer *deployed.Consumer, counts Counts, perSecond float64, unchecked []string) {
	for i, build := range counts.Builds {
		counts.Builds[i].Deployed = slices.Contains(consumer.Builds, build.ID)
	}
	slices.SortFunc(counts.Builds, func(a, b Build) int { return a.First.Compare(b.First) })
	r.Consumers = append(r.Consumers, Row{
		Pipeline:      consumer.Pipeline.Name,
		Consumer:      consumer.Name,
		Bucket:        consumer.InputBucket,
		Rate:          perSecond,
		Counts:        counts,
		UnjudgedSteps: consumer.Pipeline.StepsWithoutFunction(),
		Unchecked:     unchecked,
		label:         consumer.Label(),
	})
	each := costOfOne(consumer)
	r.Due += counts.Due
	r.Sent += counts.Sent
	r.Seconds += float64(counts.Due) / perSecond
	r.Cost.Likely += each.Likely * float64(counts.Due)
	r.Cost.AtTimeout += each.AtTimeout * float64(counts.Due)
}

// Verdict is nil if no object has failed or is overdue.
func (r *Report) Verdict() error {
	unaccounted := 0
	for _, row := range r.Consumers {
		unaccounted += row.unaccounted
	}
	if unaccounted == 0 {
		return nil
	}
	return fmt.Errorf("%s failed, or never seen and older than the retries", english.Plural(unaccounted, "object is", "objects are"))
}

// Progress is how far the backfill of one pipeline has come.
type Progress struct {
	Pipeline      string
	Objects, Sent int
	Key           string
	// Rate is zero in an audit.
	Rate float64
}

func (p Progress) String() string {
	text := fmt.Sprintf("%s: %s compared", p.Pipeline, comma(p.Objects))
	if p.Rate > 0 {
		text += fmt.Sprintf(", %s sent at up to %s a second", comma(p.Sent), humanize.FtoaWithDigits(p.Rate, 3))
	}
	return text + "; now at " + layout.Printable(p.Key)
}

// Print writes the report for a person.
func (r *Report) Print(page layout.Page) {
	table := layout.Table{
		Header:  []string{"", "done", "running", "failed", "never seen", "archived", "to send"},
		Numbers: true,
	}
	var notes []string
	for _, row := range r.Consumers {
		table.Rows = append(table.Rows, []string{
			row.label, comma(row.Done), comma(row.Running), comma(row.Failed),
			comma(row.NeverSeen), comma(row.Archived), comma(row.Due),
		})
		notes = append(notes, row.notes()...)
		if steps := row.UnjudgedSteps; r.options.Outdated && len(steps) > 0 {
			notes = append(notes, fmt.Sprintf("%s: --outdated cannot judge the %s %s, as CDK and Glue steps have no build. "+
				"After a change to one, use --force.",
				row.label, english.PluralWord(len(steps), "step", ""), english.WordSeries(steps, "and")))
		}
	}
	page.Table(table)
	r.printBuilds(page)
	if slices.ContainsFunc(r.Consumers, func(row Row) bool { return row.Failed > 0 }) {
		notes = append(notes, page.Suggest("why", "KEY")+" explains a failure.")
	}
	if slices.ContainsFunc(r.Consumers, func(row Row) bool { return row.NeverSeen > 0 }) {
		notes = append(notes, "The ledger knows nothing of what was processed before the stack had one, so those "+
			"objects count as never seen. --since leaves them out.")
	}
	if len(notes) > 0 {
		page.List(notes)
	}
	fmt.Fprintln(page.Out, layout.Wrap(r.conclusion(page)))
}

func (row Row) notes() []string {
	var notes []string
	if row.Objects == 0 {
		notes = append(notes, fmt.Sprintf("%s: no object in s3://%s passes its filter and the flags.",
			row.label, row.Bucket))
	}
	for _, key := range row.FailedKeys[:min(len(row.FailedKeys), shownFailedKeys)] {
		notes = append(notes, fmt.Sprintf("%s failed on %s", row.label, layout.Printable(key)))
	}
	if more := row.Failed - shownFailedKeys; more > 0 {
		notes = append(notes, fmt.Sprintf("%s failed on %s more; --format json lists the first %s.",
			row.label, comma(more), comma(keptKeys)))
	}
	if row.Overdue > 0 {
		notes = append(notes, fmt.Sprintf("%s: %s that it never saw are older than its retries, such as %s",
			row.label, comma(row.Overdue), layout.Printable(row.OverdueKeys[0])))
	}
	for _, gap := range row.Unchecked {
		notes = append(notes, row.label+": some that count as never seen may have failed. "+gap)
	}
	if row.Outdated > 0 {
		notes = append(notes, fmt.Sprintf("%s: an older build did %s of the done ones, or their results went to "+
			"an earlier place. --outdated sends them.", row.label, comma(row.Outdated)))
	}
	if row.Unmirrored > 0 {
		notes = append(notes, fmt.Sprintf("%s: the mirror has missed or not finished %s, whose results backfill removes.",
			row.label, english.Plural(row.Unmirrored, "deletion", "")))
	}
	if row.Archived > 0 {
		notes = append(notes, row.label+": archived objects are not sent; restore them, and run this again.")
	}
	return notes
}

func (r *Report) conclusion(page layout.Page) string {
	switch {
	case r.Due == 0 && r.options.Past.IsSet():
		return "There is nothing to send: no object was last processed by that build, or in that period. " +
			page.Suggest("backfill", "--dry-run") + " lists the builds and their times."
	case r.Due == 0:
		return "There is nothing to send."
	case r.DryRun:
		duration := time.Duration(math.Ceil(r.Seconds)) * time.Second
		return fmt.Sprintf("Sending %s would take about %s, which --rate changes. It would cost about %s if your code "+
			"takes a second for each, and %s if it takes its whole timeout (list prices in %s).",
			comma(r.Due), settings.FormatDuration(duration), dollars(r.Cost.Likely), dollars(r.Cost.AtTimeout),
			patterns.PriceRegion)
	default:
		return fmt.Sprintf("%s sent. %s follows their processing.", comma(r.Sent), page.Suggest("status", "--wait"))
	}
}

func comma(n int) string { return humanize.Comma(int64(n)) }

// dollars rounds up to a cent, so that no cost reads as nothing.
func dollars(amount float64) string {
	return "$" + humanize.FormatFloat("#,###.##", math.Ceil(amount*100)/100)
}
