package pause_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/operate/pause"
	"github.com/s3lambda/s3lambda/internal/operate/status"
	"github.com/s3lambda/s3lambda/internal/operate/why"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

func TestAPauseShowsInStatusAndWhyUntilItIsEnded(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Choose(t, "orders")
		a.Put("orders/a.csv", time.Minute)
		a.SetDepth("OrdersQueue", deployed.Depth{Waiting: 1})
		set := func(paused bool) string {
			functions, err := pause.Choose(a.Stack, "", paused)
			states, setErr := pause.Set(t.Context(), a.Stack, functions, paused, func() {})
			return fmt.Sprint(states, errors.Join(err, setErr))
		}

		teststack.Expect(t, set(true)+set(true), "[orders is paused.] <nil>[orders is paused already.] <nil>")
		var out strings.Builder
		report, err := status.NewReader(a.Stack, time.Now()).Wait(t.Context(), time.Minute, time.Hour)
		report.Print(layout.Page{Out: &out})
		story, whyErr := why.Tell(t.Context(), a.Stack, "", "orders/a.csv")
		story.Print(&out)
		teststack.Expect(t, fmt.Sprint(&out, err, whyErr), "orders is paused, so uploads wait", "The pipeline is paused",
			"s3lambda resume --pipeline orders", "resume it first <nil>")

		teststack.Expect(t, set(false), "[orders is running.] <nil>")
	})
}

func TestAPipelineWithNoQueueIsRefused(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		_, err := pause.Choose(a.Stack, "", true)
		teststack.Expect(t, fmt.Sprint(err), "has no queue", "--pipeline orders")
		a.Choose(t, "main")
		_, err = pause.Choose(a.Stack, "", false)
		teststack.Expect(t, fmt.Sprint(err), "main uses direct", "only sqs or sns can be paused")
	})
}
