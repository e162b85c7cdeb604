package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/deployed"
	"github.com/s3lambda/s3lambda/internal/shared/prompt"
)

// answerer answers a question with what the function returns.
type answerer func(question string) string

func (a answerer) Ask(question prompt.Question) (string, error) { return a(question.Text), nil }

func screens(t *testing.T) (command *cobra.Command, stdout, stderr *strings.Builder) {
	command, stdout, stderr = &cobra.Command{}, &strings.Builder{}, &strings.Builder{}
	command.SetContext(t.Context())
	command.SetOut(stdout)
	command.SetErr(stderr)
	return command, stdout, stderr
}

func TestDiscardDeletesOnlyWhatWasShownAndAgreedTo(t *testing.T) {
	for answer, want := range map[string]struct {
		text string
		left int
	}{"no": {"nothing was discarded", 2}, "yes": {"1 discarded.", 1}} {
		teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
			fail := func(key string) {
				body := event.Failure(event.Upload{Bucket: "Input", Key: key}, "", "broken")
				a.Enqueue("Failures", time.Now().Add(-time.Hour), body)
			}
			fail("in/shown")
			command, stdout, _ := screens(t)
			options := redriveOptions{discard: true}
			options.sendingFlags = sending(command, "text", answerer(func(question string) string {
				teststack.Expect(t, stdout.String()+question, "s3://Input/in/shown broken Discard 1 event of Uploads")
				fail("in/not-shown")
				return answer
			}))
			err := options.run(t.Context(), a.Stack)
			teststack.Expect(t, fmt.Sprint(stdout, err), want.text)
			if left, _ := a.Held("Failures"); left != want.left {
				t.Errorf("after %q, %d are left", answer, left)
			}
			a.ExpectSent(t)
		})
	}
}

func TestBackfillShowsTheCostBeforeItSends(t *testing.T) {
	for answer, want := range map[string][]string{"no": nil, "yes": {"in/a to Main"}} {
		teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
			a.Put("in/a", time.Hour)
			command, stdout, stderr := screens(t)
			options := backfillOptions{}
			options.sendingFlags = sending(command, "json", answerer(func(string) string {
				teststack.Expect(t, stderr.String(), "main 0 0 0 1 0 1", "$0.01")
				a.ExpectSent(t)
				return answer
			}))
			err := options.run(t.Context(), a.Stack)
			a.ExpectSent(t, want...)
			var report struct{ Sent int }
			err = cmp.Or(err, json.Unmarshal([]byte(stdout.String()), &report))
			if (err == nil && report.Sent == 1) != (answer == "yes") {
				t.Errorf("after %q, got %v and %s", answer, err, stdout)
			}
		})
	}
}

func TestACommandThatCouldNotLookConcludesNothing(t *testing.T) {
	for _, output := range []string{"text", "json"} {
		for _, name := range []string{"redrive --dry-run", "redrive", "backfill"} {
			teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
				a.Deny("GetQueueAttributes", "ListObjectsV2")
				command, stdout, stderr := screens(t)
				flags := sending(command, output, nil)
				flags.dryRun = strings.HasSuffix(name, "--dry-run")
				err := runSending(name, flags, a.Stack)
				if err == nil || stdout.Len() > 0 || strings.Contains(stderr.String(), "event") {
					t.Errorf("%s: got %v, after:\n%s%s", name, err, stdout, stderr)
				}
			})
		}
	}
}

func TestABackfillThatStopsSaysOnlyWhatItSent(t *testing.T) {
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		a.Put("in/a", time.Hour)
		a.OnSend = func(teststack.Sent) error {
			a.Deny("ListObjectsV2")
			return nil
		}
		command, stdout, _ := screens(t)
		err := runSending("backfill", sending(command, "text", nil), a.Stack)
		teststack.Expect(t, fmt.Sprint(err), "AccessDenied", "stopped after it sent 1")
		if stdout.Len() > 0 {
			t.Errorf("it printed counts that are not complete:\n%s", stdout)
		}
	})
}

func TestEveryKeyAndPrefixIsUsedOnce(t *testing.T) {
	for _, c := range []struct{ keys, prefixes []string }{
		{keys: []string{"in/b", "in/a", "in/ab", "in/a", "elsewhere"}},
		{prefixes: []string{"in/b", "in/a", "in/ab", "elsewhere"}},
	} {
		teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
			for _, key := range []string{"in/a", "in/ab", "in/b", "in/c"} {
				a.Enqueue("Failures", time.Now().Add(-time.Hour), event.Failure(a.Put(key, time.Hour).Upload, "", "broken"))
			}
			for _, name := range []string{"redrive", "backfill"} {
				command, _, _ := screens(t)
				flags := sending(command, "text", nil)
				flags.keys, flags.prefixes = c.keys, c.prefixes
				if err := runSending(name, flags, a.Stack); err != nil {
					t.Error(err)
				}
				a.ExpectSent(t, "in/a to Main", "in/ab to Main", "in/b to Main")
			}
		})
	}
}

func sending(command *cobra.Command, outputFormat string, asker prompt.Asker) sendingFlags {
	flags := &accountFlags{command: command, output: &format{value: outputFormat, command: command}}
	return sendingFlags{accountFlags: flags, asker: asker, yes: asker == nil}
}

func runSending(name string, flags sendingFlags, stack *deployed.Stack) error {
	if name == "backfill" {
		return (&backfillOptions{sendingFlags: flags}).run(flags.command.Context(), stack)
	}
	return (&redriveOptions{sendingFlags: flags}).run(flags.command.Context(), stack)
}
