package localrun

import (
	"fmt"
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/dev/testfiles"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

func threePipelines() settings.Config {
	consumers := []settings.Consumer{{Name: "first"}, {Name: "second"}}
	return settings.Config{Pipelines: []*settings.Pipeline{
		{Name: "main", Pattern: settings.SQS, Prefixes: []string{"in/"}, Suffixes: []string{".csv", ".txt"}},
		{Name: "notes", Pattern: settings.SNS, Prefixes: []string{"notes/"}, Suffixes: []string{".txt"}, Consumers: consumers},
		{Name: "later", Pattern: settings.Direct, From: "main", Suffixes: []string{".csv", ".json"}},
	}}
}

// planned lists what each function would get, or else gives the error.
func planned(t *testing.T, options Options) string {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, file := range options.Files {
		testfiles.Write(t, file, "content")
	}
	jobs, err := plan(threePipelines(), options, &Report{})
	if usage.IsError(err) {
		return err.Error()
	}
	var entries []string
	for _, job := range jobs {
		for _, function := range job.functions() {
			for _, delivery := range job.deliveriesTo(function) {
				for _, input := range delivery.inputs {
					entries = append(entries, fmt.Sprintf("%s: %s=%s", function.Name(), input.Key, input.file))
				}
			}
		}
	}
	return strings.Join(entries, "; ")
}

func notification(keys ...string) []byte {
	var uploads []event.Upload
	for _, key := range keys {
		uploads = append(uploads, event.Upload{Bucket: "acme", Key: key})
	}
	return event.Notification(uploads...)
}

func TestFilesReachTheirPipelines(t *testing.T) {
	files := strings.Fields
	listing := fmt.Appendf(nil, `{"counts": {}, "messages": [
		{"pipeline": "main", "event": %s}, {"pipeline": "main"}, {"pipeline": "notes", "consumer": "second", "event": %s}]}`,
		event.Failure(event.Upload{Bucket: "acme", Key: "in/a.csv"}, "RetriesExhausted", "boom"), notification("notes/b.txt"))
	testEventFirst := event.Batch([]byte(`{"Event": "s3:TestEvent"}`), notification("in/a.csv"))
	deletion := event.Notification(event.Upload{Bucket: "acme", Key: "in/a.csv", Deleted: true})

	for want, options := range map[string]Options{
		"main: in/a.csv=a.csv; later: b.json=b.json":                        {Files: files("a.csv b.json")},
		"notes/first: notes/x.txt=a; notes/second: notes/x.txt=a":           {Files: files("a"), Key: "notes/x.txt"},
		"main: in/a.txt=a.txt":                                              {Files: files("a.txt"), Pipeline: "main"},
		"a.txt could go to more than one pipeline; use --pipeline with one": {Files: files("a.txt")},
		"no pipeline's filter takes a.gif":                                  {Files: files("a.gif")},
		`--pipeline: there is no pipeline "mian"`:                           {Files: files("a.csv"), Pipeline: "mian"},
		"a/x.csv and b/x.csv would both have the key":                       {Files: files("a/x.csv b/x.csv")},

		"main: in/1/data.csv=a/data.csv; main: in/2/data.csv=b/data.csv": {
			Files: files("a/data.csv b/data.csv"), Event: notification("in/1/data.csv", "in/2/data.csv"),
		},
		"main: in/b/data.csv=b/data.csv; main: in/a/data.csv=a/data.csv": {
			Files: files("a/data.csv b/data.csv"), Event: notification("in/b/data.csv", "in/a/data.csv"),
		},
		"main: in/x.csv=other; main: in/y.csv=y.csv": {Files: files("y.csv other"), Event: notification("in/x.csv", "in/y.csv")},
		`the event names "in/1/data.csv", "in/2/data.csv"; add a FILE`: {
			Files: files("data.csv"), Event: notification("in/1/data.csv", "in/2/data.csv"),
		},

		"main: in/a.csv=a.csv; notes/second: notes/b.txt=b.txt": {Files: files("b.txt a.csv"), Event: listing},
		"notes/second: notes/b.txt=x":                           {Files: files("x"), Event: listing, Pipeline: "notes"},
		"main: in/a.csv=first":                                  {Files: files("first"), Event: testEventFirst},
		"main: in/a.csv=":                                       {Event: deletion},
	} {
		if got := planned(t, options); !strings.HasPrefix(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestAGlueRunTakesTheOnePipelineWithAJobThatItsFilesGoTo(t *testing.T) {
	t.Chdir(t.TempDir())
	testfiles.Write(t, "a.csv", "")
	testfiles.Write(t, "b.json", "")
	glue := settings.NewGlue(settings.GlueS3)
	config := settings.Config{Pipelines: []*settings.Pipeline{
		{Name: "main"},
		{Name: "rows", Prefixes: []string{"rows/"}, Suffixes: []string{".csv"}, Glue: glue},
		{Name: "events", Suffixes: []string{".json"}, Glue: glue},
	}}

	for want, options := range map[string]Options{
		"rows [{rows/a.csv a.csv}]":         {Files: []string{"a.csv"}},
		"events [{a.csv a.csv}]":            {Files: []string{"a.csv"}, Pipeline: "events"},
		"is not a file":                     {Files: []string{"."}},
		"would both have the key":           {Files: []string{"a.csv", "./a.csv"}},
		"name one that has a Glue job":      {Files: []string{"a.csv"}, Pipeline: "main"},
		"that has a Glue job: rows, events": {Files: []string{"a.csv", "b.json"}},
	} {
		pipeline, files, err := PlanGlue(config, options)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(pipeline.Name, " ", files)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
