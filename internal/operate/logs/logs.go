// Package logs shows what the functions of a stack's pipelines have logged.
package logs

import (
	"context"
	"strings"
	"time"

	smithytime "github.com/aws/smithy-go/time"

	"github.com/s3lambda/s3lambda/internal/operate/deployed"
)

const (
	pollInterval = 2 * time.Second
	// arrivalLag is how late a line can reach CloudWatch Logs and still be followed.
	arrivalLag = 30 * time.Second
)

// Options says which lines to show.
type Options struct {
	// Key chooses the lines about one object, unless it is empty.
	Key string
	// Failed chooses failures, crashes and other errors.
	Failed bool
	Since  time.Time
	// Limit is the most lines to show at once. They are the newest.
	Limit  int
	Follow bool
}

// Show calls show for each line, oldest first, and warn where lines are left out.
// With Follow it goes on until ctx ends.
func Show(ctx context.Context, stack *deployed.Stack, options Options, show func(Entry) error, warn func(string)) error {
	search := deployed.Search{Selection: options.selection(), Since: options.Since, Limit: options.Limit, Lag: arrivalLag}
	reader := stack.Logs(stack.Functions(), search)
	for {
		lines, partial, err := reader.Read(ctx)
		if err != nil {
			return err
		}
		if partial {
			warn("Older lines are left out here; raise --limit, or choose fewer with --since, --key or --failed.")
		}
		for _, line := range lines {
			if err := show(NewEntry(line)); err != nil {
				return err
			}
		}
		if !options.Follow {
			if len(lines) == 0 && !partial {
				since := options.Since.Local().Format(time.DateTime)
				warn("No such line was logged since " + since + "; --since looks further back.")
			}
			return nil
		}
		if err := smithytime.SleepWithContext(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (o Options) selection() deployed.Selection {
	// Lambda writes several lines of its own for each invocation, of which only a crash is news.
	selection := deployed.Selection{Keep: func(line deployed.Line) bool {
		return line.Text != "" && (!strings.HasPrefix(line.Type, "platform.") || line.IsCrash())
	}}
	if o.Failed {
		selection = deployed.Errors
	}
	if o.Key != "" {
		selection = selection.About(o.Key)
	}
	return selection
}
