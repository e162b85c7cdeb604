package deployed

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"golang.org/x/sync/errgroup"
)

const (
	// logCallsPerSecond stays under FilterLogEvents' quota, which is 5 in some regions and is shared by the account.
	logCallsPerSecond = 4
	// longestSearch bounds one read of a log. A count of pages would not do, as any page may be empty.
	longestSearch = 30 * time.Second
)

// earliestSearch is the earliest start with which FilterLogEvents reads newest first.
var earliestSearch = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// Search says which of a function's lines to read.
type Search struct {
	Selection
	Since time.Time
	// Until is the end of the time to search, or zero for no end.
	Until time.Time
	// Limit is the most lines that one read returns. It returns the newest.
	Limit int
	// Lag is how late a line can arrive and still be found by a later read.
	Lag time.Duration
}

// LogReader reads the logs of some functions as one, and returns each line once.
type LogReader struct {
	logs  []*functionLog
	limit int
}

// Logs returns a reader of the lines that search chooses.
func (s *Stack) Logs(functions []*Function, search Search) *LogReader {
	since := max(search.Since.UnixMilli(), earliestSearch.UnixMilli())
	reader := &LogReader{limit: search.Limit}
	for _, function := range functions {
		log := &functionLog{stack: s, function: function, search: search, since: since, seen: map[eventID]bool{}}
		reader.logs = append(reader.logs, log)
	}
	return reader
}

// Read returns the lines that have arrived since the last call, oldest first.
// It is partial if older ones were left out, for their number or for lack of time.
func (r *LogReader) Read(ctx context.Context) (lines []Line, partial bool, err error) {
	found := make([][]Line, len(r.logs))
	partials := make([]bool, len(r.logs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(logCallsPerSecond)
	for i, log := range r.logs {
		group.Go(func() (err error) {
			found[i], partials[i], err = log.read(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, false, err
	}
	lines = slices.Concat(found...)
	slices.SortStableFunc(lines, func(a, b Line) int { return a.Time.Compare(b.Time) })
	excess := max(len(lines)-r.limit, 0)
	return lines[excess:], excess > 0 || slices.Contains(partials, true), nil
}

type functionLog struct {
	stack    *Stack
	function *Function
	search   Search
	// since is where the next read starts, in milliseconds since 1970.
	since int64
	seen  map[eventID]bool
}

type eventID struct {
	milliseconds int64
	id, message  string
}

func (r *functionLog) read(ctx context.Context) (lines []Line, partial bool, err error) {
	deadline := time.Now().Add(longestSearch)
	var began time.Time
	pages := cloudwatchlogs.NewFilterLogEventsPaginator(r.stack.CloudWatchLogs, r.input())
	for pages.HasMorePages() && len(lines) <= r.search.Limit && time.Now().Before(deadline) {
		if err := r.stack.logCalls.Wait(ctx); err != nil {
			return nil, false, err
		}
		page, err := pages.NextPage(ctx)
		if _, neverRan := errors.AsType[*types.ResourceNotFoundException](err); neverRan {
			return nil, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		// AWS's clock stamps the lines, and this machine's may differ.
		serverTime, _ := middleware.GetServerTime(page.ResultMetadata)
		began = cmp.Or(began, serverTime, time.Now())
		for _, event := range page.Events {
			lines = append(lines, r.newLines(event)...)
		}
	}
	r.since = max(r.since, began.Add(-r.search.Lag).UnixMilli())
	maps.DeleteFunc(r.seen, func(id eventID, _ bool) bool { return id.milliseconds < r.since })
	slices.Reverse(lines)
	return lines, pages.HasMorePages(), nil
}

func (r *functionLog) input() *cloudwatchlogs.FilterLogEventsInput {
	input := &cloudwatchlogs.FilterLogEventsInput{
		LogGroupName:  &r.function.LogGroup,
		StartTime:     aws.Int64(r.since),
		StartFromHead: aws.Bool(false),
	}
	if !r.search.Until.IsZero() {
		input.EndTime = aws.Int64(max(r.search.Until.UnixMilli(), r.since))
	}
	if r.search.Pattern != "" {
		input.FilterPattern = &r.search.Pattern
	}
	return input
}

// newLines gives the chosen lines of an event that has not been seen, last first.
func (r *functionLog) newLines(event types.FilteredLogEvent) []Line {
	id := eventID{aws.ToInt64(event.Timestamp), aws.ToString(event.EventId), aws.ToString(event.Message)}
	if r.seen[id] {
		return nil
	}
	var lines []Line
	for text := range strings.Lines(id.message) {
		line := parseLine(r.function, time.UnixMilli(id.milliseconds), strings.TrimRight(text, "\r\n"))
		if r.search.Keep(line) {
			lines = append(lines, line)
			r.seen[id] = true
		}
	}
	slices.Reverse(lines)
	return lines
}
