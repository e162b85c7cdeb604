// Package compare works out what each pattern would cost for a workload, and which to use.
package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/patterns"
)

// Each invocation logs Lambda's three lines, and each object one of ours.
const logBytesPerInvocation, logBytesPerObject = 750, 250

// Report is the comparison for one workload.
type Report struct {
	Patterns       []Entry        `json:"patterns"`
	Recommendation Recommendation `json:"recommendation"`
	Workload       string         `json:"workload"`
	Prices         string         `json:"prices"`
}

// Entry is one pattern's part of a Report.
type Entry struct {
	Pattern    string     `json:"pattern"`
	MonthlyUSD float64    `json:"monthly_usd"`
	LineItems  []LineItem `json:"line_items"`
	// Cannot says why the pattern cannot do the job, if so.
	Cannot          string `json:"cannot,omitempty"`
	PeakConcurrency int    `json:"peak_concurrency"`
	// BurstWaitSeconds is how long the last object of a burst waits.
	BurstWaitSeconds float64        `json:"burst_wait_seconds"`
	Choose           string         `json:"choose"`
	Facts            patterns.Facts `json:"facts"`
}

// LineItem is one part of a month's cost.
type LineItem struct {
	Item     string  `json:"item"`
	Quantity float64 `json:"quantity"`
	Unit     string  `json:"unit"`
	USD      float64 `json:"usd"`
}

// Recommendation has only a Reason if no pattern can do the job.
type Recommendation struct {
	Pattern string `json:"pattern,omitempty"`
	Reason  string `json:"reason"`
	Command string `json:"command,omitempty"`
}

// Estimate compares the patterns.
func Estimate(w patterns.Workload) Report {
	report := Report{
		Workload: describe(w),
		Prices: fmt.Sprintf("Estimates, from %s list prices of %s, "+
			"without free tiers, storage, data transfer or the uploads themselves.",
			patterns.PriceRegion, patterns.PriceDate),
	}
	var preferred, possible []Recommendation
	for _, p := range patterns.All {
		fit, load := p.Fit(w), w
		load.Duration = max(w.Duration, fit.AtLeast)
		entry := Entry{Pattern: p.Name, Choose: p.When, Facts: p.Facts, LineItems: lineItems(p, fit, load)}
		for _, item := range entry.LineItems {
			entry.MonthlyUSD += item.USD
		}
		entry.MonthlyUSD = math.Round(entry.MonthlyUSD*100) / 100
		entry.PeakConcurrency = int(math.Ceil(load.Peak()*load.Duration.Seconds()/float64(fit.Parallel))) * w.Consumers
		if !p.OnRead() {
			entry.BurstWaitSeconds = math.Ceil(max(load.Peak()/capacity(fit, load)-1, 0) * w.Burst.Seconds())
		}

		command, unfit := commandFor(p, fit, load)
		entry.Cannot = cmp.Or(mismatch(p, w), fit.Obstacle, overload(p, fit, load), unfit)
		report.Patterns = append(report.Patterns, entry)
		if entry.Cannot == "" && fit.Because != "" {
			preferred = append(preferred, Recommendation{p.Name, fit.Because, command})
		} else if entry.Cannot == "" {
			possible = append(possible, Recommendation{p.Name, "it is the simplest that can do the job", command})
		}
	}
	none := Recommendation{Reason: "no pattern can do this as it stands; " +
		"split the work, or ease what rules the patterns out"}
	report.Recommendation = slices.Concat(preferred, possible, []Recommendation{none})[0]
	return report
}

// lineItems bills each object its whole duration, though those of a batch overlap while they wait on S3.
func lineItems(p *patterns.Pattern, fit patterns.Fit, w patterns.Workload) (items []LineItem) {
	runs := w.ObjectsPerMonth * float64(w.Consumers)
	quantities := map[*patterns.Price]float64{
		patterns.LambdaRequest: fit.Invocations,
		patterns.LambdaCompute: runs * w.Duration.Seconds() * float64(w.MemoryMB) / 1024,
		patterns.S3Get:         runs,
		patterns.LogIngestion:  (fit.Invocations*logBytesPerInvocation + runs*logBytesPerObject) / patterns.GB,
		patterns.Key:           1,
	}
	if !p.OnRead() {
		quantities[patterns.S3Put] = runs
		quantities[patterns.LedgerWrite] = runs * patterns.LedgerUnitsPerObject
	}
	for _, usage := range fit.Usage {
		quantities[usage.Price] += usage.Quantity
	}
	for _, price := range patterns.Prices {
		if quantity := quantities[price]; quantity > 0 {
			usd := math.Round(price.Of(quantity)*1e4) / 1e4
			items = append(items, LineItem{price.Item, quantity, price.Unit, usd})
		}
	}
	return items
}

// capacity is how many objects a second each consumer can take.
func capacity(fit patterns.Fit, w patterns.Workload) float64 {
	limit := float64(patterns.AccountConcurrency) / float64(w.Consumers)
	if w.MaxConcurrency != 0 && fit.Given["max-concurrency"] != nil {
		limit = min(limit, float64(w.MaxConcurrency))
	}
	return limit * float64(fit.Parallel) / w.Duration.Seconds()
}

func mismatch(p *patterns.Pattern, w patterns.Workload) string {
	switch {
	case p.OnRead() && !w.OnRead:
		return "it runs on a read, not on an upload"
	case !p.OnRead() && w.OnRead:
		return "it runs on an upload, not on a read"
	case w.SeveralSteps && p.Name != string(settings.StepFunctions):
		return "it runs one step"
	}
	return ""
}

func overload(p *patterns.Pattern, fit patterns.Fit, w patterns.Workload) string {
	limit, needed := cmp.Or(fit.TimeLimit, contract.MaxTimeout), w.Duration*time.Duration(fit.Rounds)
	switch rate := capacity(fit, w); {
	case needed >= limit:
		return fmt.Sprintf("an invocation would take %s, and must end within %s",
			settings.FormatDuration(needed.Round(time.Second)), settings.FormatDuration(limit))
	case w.PerSecond() > rate:
		return fmt.Sprintf("it would never catch up: %.4g objects arrive each second, and its concurrency clears %.4g",
			w.PerSecond(), rate)
	case p.OnRead() && w.Peak() > rate:
		return "at the peak, readers past the account's concurrency would be refused"
	}
	return ""
}

// commandFor gives the function twice the time that it needs, where there is room.
func commandFor(p *patterns.Pattern, fit patterns.Fit, w patterns.Workload) (command, unfit string) {
	needed := (2*w.Duration*time.Duration(fit.Rounds) + time.Second - 1).Truncate(time.Second)
	timeout := min(max(needed, settings.NewPipeline("").Timeout), cmp.Or(fit.TimeLimit, contract.MaxTimeout))
	answers, problems := patterns.Resolve(fit.Given.With(patterns.Given{
		"pattern": {p.Name}, "timeout": {timeout.String()}, "memory": {fmt.Sprint(w.MemoryMB)},
	}), "")
	if len(problems) > 0 {
		return "", problems[0].Message
	}
	return "s3lambda new " + shellescape.QuoteCommand(answers.Arguments(patterns.Defaults(""))), ""
}

func describe(w patterns.Workload) string {
	parts := []string{
		fmt.Sprintf("%s objects a month of %s", humanize.Commaf(w.ObjectsPerMonth), humanize.Bytes(uint64(w.ObjectBytes))),
		fmt.Sprintf("%s each at %d MB", settings.FormatDuration(w.Duration), w.MemoryMB),
		fmt.Sprintf("a peak of %s a second for %s",
			humanize.Commaf(math.Round(w.Peak()*1000)/1000), settings.FormatDuration(w.Burst)),
	}
	if w.Consumers > 1 {
		parts = append(parts, fmt.Sprint(w.Consumers, " consumers"))
	}
	if w.BatchSize != 0 {
		parts = append(parts, fmt.Sprint("batches of ", w.BatchSize))
	}
	if w.MaxConcurrency != 0 {
		parts = append(parts, fmt.Sprint("a cap of ", w.MaxConcurrency))
	}
	return strings.Join(parts, ", ")
}
