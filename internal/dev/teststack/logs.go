package teststack

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"github.com/s3lambda/s3lambda/functions/event"
)

type logEvent = types.FilteredLogEvent

// LogSearch is one call to FilterLogEvents.
type LogSearch struct{ At, From time.Time }

// Log adds a line to a function's log. Anything but a string is logged as JSON.
func (a *Account) Log(function string, at time.Time, line any) {
	text, isText := line.(string)
	if !isText {
		encoded, _ := json.Marshal(line) // Tests log plain values.
		text = string(encoded)
	}
	group := "/aws/lambda/" + function
	for _, ours := range a.Stack.Functions() {
		if ours.ID == function {
			group = ours.LogGroup
		}
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	a.lastID++
	a.logs[group] = append(a.logs[group], logEvent{
		EventId:   aws.String(strconv.Itoa(a.lastID)),
		Timestamp: aws.Int64(at.UnixMilli()),
		Message:   &text,
	})
}

// Failed is the line of a try that failed.
func Failed(key, cause string) event.OutcomeLine {
	return event.OutcomeLine{Key: key, Outcome: event.Failed, Error: cause}
}

// Processed is the line of a try that succeeded.
func Processed(key string) event.OutcomeLine {
	return event.OutcomeLine{Key: key, Outcome: event.Processed}
}

// LogSearches lists the calls so far.
func (a *Account) LogSearches() []LogSearch {
	a.lock.Lock()
	defer a.lock.Unlock()
	return slices.Clone(a.searches)
}

// filterLog applies a pattern that is one quoted term. Any other lets every line through.
func (a *Account) filterLog(in *cloudwatchlogs.FilterLogEventsInput) *cloudwatchlogs.FilterLogEventsOutput {
	a.searches = append(a.searches, LogSearch{At: time.Now(), From: time.UnixMilli(*in.StartTime)})
	events := slices.DeleteFunc(slices.Clone(a.logs[*in.LogGroupName]), func(e logEvent) bool {
		return *e.Timestamp < *in.StartTime
	})
	slices.SortStableFunc(events, func(x, y logEvent) int { return int(*x.Timestamp - *y.Timestamp) })
	if in.StartFromHead != nil && !*in.StartFromHead {
		slices.Reverse(events)
	}

	out := &cloudwatchlogs.FilterLogEventsOutput{}
	start, _ := strconv.Atoi(aws.ToString(in.NextToken)) // No token means the start.
	end := min(start+a.LogPageSize, len(events))
	if end < len(events) {
		out.NextToken = aws.String(strconv.Itoa(end))
	}
	term, _ := strconv.Unquote(aws.ToString(in.FilterPattern)) // Every line has the empty term.
	out.Events = slices.DeleteFunc(events[start:end], func(e logEvent) bool { return !strings.Contains(*e.Message, term) })
	return out
}
