package compare

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/patterns"
)

// Input is one number that describes a workload.
type Input struct {
	Name, Kind, About string
	parse             func(string) (float64, error)
	allowed           bounds
	set               func(*patterns.Workload, float64)
}

type bounds struct {
	least, most float64
	text        string
}

// within gives an input the range of the setting that it stands for.
func within(r settings.Range[int]) bounds { return bounds{float64(r.Min), float64(r.Max), r.String()} }

// Inputs lists them all.
var Inputs = []Input{
	{"objects-per-month", "N", "Objects in a month, such as 250000 or 2M. (default 100k)", parseAmount,
		bounds{0, 1e12, "0 to 1e12"}, func(w *patterns.Workload, v float64) { w.ObjectsPerMonth = v }},
	{"duration", "DURATION", "Time for one object, such as 200ms. (default 1s)", parseSeconds,
		bounds{0.001, 86400, "1ms to 24h"}, func(w *patterns.Workload, v float64) { w.Duration = seconds(v) }},
	{"memory", "MB", "The function's memory. (default 256)", parseWhole,
		within(settings.MemoryRange), func(w *patterns.Workload, v float64) { w.MemoryMB = int(v) }},
	{"peak-per-second", "N", "Objects a second at the peak. (default: the average)", parseAmount,
		bounds{0, 1e7, "0 to 10M"}, func(w *patterns.Workload, v float64) { w.PeakPerSecond = v }},
	{"burst", "DURATION", "How long the peak lasts. (default 1m)", parseSeconds,
		bounds{1, 7 * 86400, "1s to 7d"}, func(w *patterns.Workload, v float64) { w.Burst = seconds(v) }},
	{"object-size", "SIZE", "An object's size, such as 500KB. (default 1MB)", parseSize,
		bounds{0, 50e12, "0 to 50TB"}, func(w *patterns.Workload, v float64) { w.ObjectBytes = v }},
	{"consumers", "N", "Independent programs that each need every object. (default 1)", parseWhole,
		within(settings.NamesRange), func(w *patterns.Workload, v float64) { w.Consumers = int(v) }},
	{"batch-size", "N", "Messages in a batch, if you want batches.", parseWhole,
		within(settings.BatchSizeRange), func(w *patterns.Workload, v float64) { w.BatchSize = int(v) }},
	{"max-concurrency", "N", "A cap on invocations at once, if you need one.", parseWhole,
		within(settings.ConcurrencyRange), func(w *patterns.Workload, v float64) { w.MaxConcurrency = int(v) }},
}

// Parse changes w by the inputs given, and reports every one that is wrong.
func Parse(w *patterns.Workload, given patterns.Given) (problems patterns.Problems) {
	for _, input := range Inputs {
		if given[input.Name] == nil {
			continue
		}
		text := given[input.Name][0]
		switch value, err := input.parse(text); {
		case err != nil:
			problems.Addf(input.Name, "%v", err)
		case value >= input.allowed.least && value <= input.allowed.most:
			input.set(w, value)
		default:
			problems.Addf(input.Name, "%s is out of range; use %s", text, input.allowed.text)
		}
	}
	return problems
}

func seconds(count float64) time.Duration {
	return time.Duration(count * float64(time.Second)).Round(time.Microsecond)
}

func parseSeconds(text string) (float64, error) {
	d, err := patterns.ParseDuration(text)
	return d.Seconds(), err
}

func parseWhole(text string) (float64, error) {
	count, err := patterns.ParseCount(text, "mb")
	return float64(count), err
}

func parseAmount(text string) (float64, error) {
	digits := strings.NewReplacer(",", "", "_", "", "k", "e3", "m", "e6", "b", "e9").Replace(strings.ToLower(text))
	amount, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number; write it like 250000, 250k or 2.5M", text)
	}
	return amount, nil
}

func parseSize(text string) (float64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a size; write it like 500KB or 2GiB", text)
	}
	return float64(size), nil
}
