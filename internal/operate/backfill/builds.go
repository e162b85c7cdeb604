package backfill

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

// PastWork describes work by its build and its time. A field that is left out matches any.
type PastWork struct {
	// Build is a build's id, or the start of one.
	Build        string
	Since, Until time.Time
}

// IsSet reports whether it describes anything.
func (p PastWork) IsSet() bool { return p != PastWork{} }

func (p PastWork) matches(record ledger.Summary) bool {
	isOfBuild := slices.ContainsFunc(buildsOf(record), func(id string) bool { return strings.HasPrefix(id, p.Build) })
	return isOfBuild && !record.Processed.Before(p.Since) && (p.Until.IsZero() || !record.Processed.After(p.Until))
}

// buildsOf has one build for each Go step that is finished, unless steps share their code.
func buildsOf(record ledger.Summary) []string {
	return sortedSet(slices.Collect(maps.Values(record.Builds)))
}

// Build is what one build did, of the objects that are done.
type Build struct {
	ID       string    `json:"id"`
	Deployed bool      `json:"deployed"`
	Objects  int       `json:"objects"`
	First    time.Time `json:"first"`
	Last     time.Time `json:"last"`
}

func (c *Counts) addBuilds(record ledger.Summary) {
	for _, id := range buildsOf(record) {
		i := slices.IndexFunc(c.Builds, func(b Build) bool { return b.ID == id })
		if i < 0 {
			i, c.Builds = len(c.Builds), append(c.Builds, Build{ID: id, First: record.Processed})
		}
		build := &c.Builds[i]
		build.Objects++
		if record.Processed.Before(build.First) {
			build.First = record.Processed
		}
		if record.Processed.After(build.Last) {
			build.Last = record.Processed
		}
	}
}

func (r *Report) printBuilds(page layout.Page) {
	table := layout.Table{Header: []string{"Build", "objects", "first", "last"}, Numbers: true}
	for _, row := range r.Consumers {
		for _, build := range row.Builds {
			name := fmt.Sprintf("%s %.*s", row.label, deployed.ShownBuild, build.ID)
			if build.Deployed {
				name += " (deployed)"
			}
			table.Rows = append(table.Rows, []string{
				name, comma(build.Objects), build.First.Local().Format(time.DateTime), build.Last.Local().Format(time.DateTime),
			})
		}
	}
	if table.Rows != nil {
		page.Table(table)
	}
}
