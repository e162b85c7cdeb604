package status

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/glue/types"

	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

func TestGlueRunsShowTheirQueueAndItsCause(t *testing.T) {
	now := time.Now()
	ended := func(state types.JobRunState, ago time.Duration) types.JobRun {
		return types.JobRun{
			JobRunState:   state,
			StartedOn:     new(now.Add(-ago - 10*time.Minute)),
			CompletedOn:   new(now.Add(-ago)),
			ExecutionTime: 60,
			ErrorMessage:  new("a.csv: line 2\x1b"),
		}
	}
	template, err := cfn.Options{}.Parse("Uploads", []byte(`{"Resources": {"Load": {"Type": "AWS::Glue::Job"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	job := glueJob{&Reader{since: now.Add(-time.Hour)}, template.All("Glue::Job")[0], Work{Name: "Load", Unit: "runs"}}
	work := job.summarise([]types.JobRun{
		{JobRunState: "WAITING"}, {JobRunState: "WAITING"}, {JobRunState: "RUNNING"},
		ended("TIMEOUT", time.Minute), ended("STOPPED", time.Minute), ended("SUCCEEDED", time.Minute),
		ended("FAILED", 2*time.Hour),
	})

	var screen strings.Builder
	report := Report{Work: []Work{work}, Topics: []Topic{{Construct: "Alarms", Pending: 1}}}
	report.Print(layout.Page{Out: &screen})
	teststack.Expect(t, screen.String(), "Load runs 2 1 1 1 1", "Load 9m (9m) 1m (1m)", "its limit of 1 at once",
		`line 2\x1b`, "has no subscriber", "1 must still confirm")
}
