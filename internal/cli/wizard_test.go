//go:build unix

package cli_test

import (
	"strings"
	"testing"

	"github.com/s3lambda/s3lambda/internal/dev/testproject"
)

var newcomerQuestions = []string{
	"What should happen", "Which language", "How should your code be run?", "Existing bucket", "Key prefix", "Key suffixes", "E-mail address",
	"Change the defaults",
}

func TestANewcomerGetsHelpChecksAndTheCommandLine(t *testing.T) {
	t.Parallel()
	start(t, "new", "app").
		expect("What should happen to each object?").send(enter).
		expect("Which language").send(down + enter).
		expect("Simplest: one quick step").expect("2025-11-07").send(down + enter).
		expect("Existing bucket").send("Bad_Name" + enter).expect("is no bucket's name").send(enter).
		expect("Key prefix").send("?" + enter).expect("there are no wildcards").send("my files/, b/" + enter).
		expect("Key suffixes").send("*.csv" + enter).expect(`use ".csv"`).send(".csv, .tsv" + enter).
		expect("E-mail address").send(enter).
		expect("Change the defaults").send(enter).
		exits(0).
		expect("go test ./...").expect(" bootstrap").expect("s3lambda try README.md").
		expect("s3lambda new app --yes --pattern sqs --language python --prefix 'my files/' --prefix b/")
}

func TestItAsksOnlyWhatFlagsLeftOpen(t *testing.T) {
	t.Parallel()
	s := start(t, "new", "app", "--bucket", "", "--prefix", "", "--suffix", "", "--alarm-email", "", "--batch-size", "50",
		"--starter", "none", "--language", "go").
		expect("How should your code be run?").send(enter).expect("--batch-size: it applies only").send(down + enter).
		expect("Change the defaults").send(enter).
		expect("wait for a batch").send(enter).expect("needs a window").send("5" + enter).
		exits(0).expect("--batch-size 50 --batch-window 5s")
	if screen := s.screen.String(); strings.Contains(screen, "Key prefix") || strings.Contains(screen, "Function timeout") {
		t.Errorf("it asked too much:\n%s", screen)
	}
}

func TestItAsksWhoseAnExistingBucketIsBeforeTheDefaults(t *testing.T) {
	t.Parallel()
	start(t, "new", "app", "--pattern", "sqs", "--starter", "none", "--language", "go", "--bucket", "acme-uploads").
		expect("customer managed key").send(enter).
		expect("Account that owns the bucket").send("111122223333" + enter).
		expect("SNS topic that already gets").send(enter).
		expect("Key prefixes").send(enter).
		expect("Key suffixes").send(enter).
		expect("E-mail address").send(enter).
		expect("Change the defaults").send(enter).
		exits(0).expect("--bucket-account 111122223333")
}

func TestCtrlCAtAnyQuestionWritesNothing(t *testing.T) {
	t.Parallel()
	for i, last := range newcomerQuestions {
		s := start(t, "new", "app")
		for _, question := range newcomerQuestions[:i] {
			s.expect(question).send(enter)
		}
		s.expect(last).send(ctrlC).exits(130).expect("Interrupted").wroteNothing()
		if !s.screen.CursorVisible() {
			t.Errorf("the cursor stayed hidden after %q", last)
		}
	}
}

func TestABadFlagOrADumbTerminalGetsNoQuestion(t *testing.T) {
	t.Parallel()
	start(t, "new", "app", "--memory", "1").exits(2).expect("--memory").wroteNothing()
	startIn(t, t.TempDir(), "dumb", "new", "app").exits(2).expect("--yes").wroteNothing()
}

func TestHelpMeChooseFollowsCompare(t *testing.T) {
	t.Parallel()
	start(t, "new", "app", "--starter", "unzip").
		expect("Help me choose").send("Help" + enter).
		expect("several independent programs").send("y" + enter).
		expect("Use sns: each consumer").
		expect("Names of the consumers").send(ctrlC).exits(130)
}

func TestObjectLambdaComesWithAnAlternative(t *testing.T) {
	t.Parallel()
	start(t, "new", "app", "--bucket", "", "--prefix", "", "--alarm-email", "").
		expect("What should happen").send("read" + enter).
		expect("How should your code be run?").send("object" + enter).
		expect("Does your account use it already?").send(enter).
		expect("Change the defaults").send(enter).
		exits(0).expect("--pattern function-url")
}

func TestGlueIsOfferedBesideTheStartersWithItsCosts(t *testing.T) {
	t.Parallel()
	start(t, "new", "app", "--pattern", "direct", "--bucket", "", "--prefix", "", "--suffix", "", "--alarm-email", "").
		expect("thumbnail").expect("Load it with Glue (from $0.015 a run)").send("glue" + enter).
		expect("Which language").send(enter).
		expect("Where should Glue load the rows?").send(enter).
		expect("What do the objects hold").send(enter).
		expect("Columns, such as").send(enter).
		expect("Change the defaults").send(enter).
		expect("$7.30 a month").send("existing" + enter).
		expect("VPC id").send(enter).expect("an id is needed").send(ctrlC).exits(130)
}

func TestAddAsksWhatNewDoesAndSettlesAnOverlap(t *testing.T) {
	t.Parallel()
	dir := start(t, "new", "--yes", "--prefix", "orders/").exits(0).dir
	s := startIn(t, dir, "xterm", "add", "photos").
		expect("What should happen").send("thumb" + enter).
		expect("How should your code be run?").send(enter).
		expect("Existing bucket").send(enter).
		expect("Key prefixes").send("orders/photos/" + enter).
		expect("(.jpg .jpeg").send(enter).
		expect("Change the defaults").send(enter).
		expect(`overlaps that of pipeline "main"`).expect("hear of uploads").send(down + enter).
		exits(0).expect("functions/process/photos")
	if screen := s.screen.String(); strings.Contains(screen, "E-mail") {
		t.Errorf("it asked about the whole stack:\n%s", screen)
	}
}

func TestUpdateAsksAgainWithTodaysAnswers(t *testing.T) {
	t.Parallel()
	dir := start(t, "new", "--yes", "--pattern", "sqs", "--prefix", "in/", "--suffix", ".csv").exits(0).dir
	startIn(t, dir, "xterm", "update", "--interactive").
		expect("Which language").send(enter).
		expect("> sqs").send("direct" + enter).
		expect("Existing bucket").send(enter).
		expect("(in/)").send(enter).
		expect("(- for all)").send("-" + enter).
		expect("E-mail address").send(enter).
		expect("Change the defaults").send(enter).
		expect("goes away").expect("type Sqs/Queue").send("Sqs/Queue" + enter).
		exits(0).expect("cdk diff")
	if stack := testproject.At(t, dir).Read("config/config.go"); !strings.Contains(stack, `{"in/"}`) || !strings.Contains(stack, "Suffixes: nil") {
		t.Errorf("got %s", stack)
	}
}

func TestItAsksForAFolderRatherThanLitterThisOne(t *testing.T) {
	t.Parallel()
	busy := testproject.At(t, t.TempDir())
	busy.Write("notes.txt", "mine")
	startIn(t, busy.Dir, "xterm", "new", "--pattern", "direct", "--bucket", "", "--prefix", "", "--suffix", "", "--alarm-email", "").
		expect("What should happen").send("unzip" + enter).
		expect("Folder to write to").send("notes.txt" + enter).expect("is a file").send("my app" + enter).
		expect("Change the defaults").send(enter).
		exits(0).expect("Wrote MyApp in my app")
}
