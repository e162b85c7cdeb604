package settings

import (
	"fmt"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/functions/contract"
)

// Range is the values that a setting can have. The validator, the flags' help and the docs all take it from here.
type Range[T int | time.Duration] struct{ Min, Max T }

func (r Range[T]) String() string {
	if least, isDuration := any(r.Min).(time.Duration); isDuration {
		return FormatDuration(least) + " to " + FormatDuration(time.Duration(r.Max))
	}
	return fmt.Sprintf("%d to %d", r.Min, r.Max)
}

const day = 24 * time.Hour

// The ranges of counts and sizes.
var (
	MemoryRange          = Range[int]{128, 10240}
	TmpRange             = Range[int]{512, 10240}
	AsyncRetriesRange    = Range[int]{0, 2}
	WorkflowRetriesRange = Range[int]{0, 10}
	BatchSizeRange       = Range[int]{1, 10000}
	ReceiveCountRange    = Range[int]{1, 1000}
	ConcurrencyRange     = Range[int]{2, 1000}
	GlueWorkersRange     = Range[int]{2, 299}
	GlueRunsRange        = Range[int]{1, 1000}
	// NamesRange bounds the pipelines of a stack, and the consumers or steps of a pipeline.
	NamesRange = Range[int]{1, 20}
	// TableBucketNameRange leaves room for a stage within the limit of 63 characters.
	TableBucketNameRange = Range[int]{3, 50}
)

// The ranges of durations.
var (
	TimeoutRange             = Range[time.Duration]{time.Second, contract.MaxTimeout}
	ObjectLambdaTimeoutRange = Range[time.Duration]{time.Second, time.Minute}
	AsyncEventAgeRange       = Range[time.Duration]{time.Minute, 6 * time.Hour}
	RuleEventAgeRange        = Range[time.Duration]{time.Minute, day}
	// RetryForRange keeps the longest gap, with its jitter, within the 12 hours for which SQS can hide a message.
	RetryForRange    = Range[time.Duration]{time.Second, 8 * time.Hour}
	BatchWindowRange = Range[time.Duration]{0, 5 * time.Minute}
	ExpectEveryRange = Range[time.Duration]{5 * time.Minute, 7 * day}
	GlueTimeoutRange = Range[time.Duration]{5 * time.Minute, 7 * day}
)

// LargestUnwindowedBatch is the largest batch that Lambda takes from SQS without a batch window.
const LargestUnwindowedBatch = 10

// MostLayers is Lambda's limit for one function.
const MostLayers = 5

// FewestScheduleMinutes is the least time between a Glue job's scheduled runs.
const FewestScheduleMinutes = 5

// checkRange reports whether the value is in the range.
func checkRange[T int | time.Duration](p *Problems, field string, value T, allowed Range[T]) bool {
	duration, isDuration := any(value).(time.Duration)
	switch isOutside := value < allowed.Min || value > allowed.Max; {
	case isOutside && isDuration:
		p.Addf(field, "%s is out of range; use %s", FormatDuration(duration), allowed)
	case isOutside:
		p.Addf(field, "%d is out of range; use %s", value, allowed)
	case duration%time.Second != 0:
		p.Addf(field, "%s has a fraction of a second; use whole seconds", duration)
	default:
		return true
	}
	return false
}

// FormatDuration writes 6h rather than 6h0m0s, and 7d rather than 168h.
func FormatDuration(d time.Duration) string {
	if d > day && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	text := strings.Replace(d.String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}
