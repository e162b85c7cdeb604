package why_test

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/functions/ledger"
	"github.com/s3lambda/s3lambda/internal/dev/teststack"
	"github.com/s3lambda/s3lambda/internal/operate/why"
)

var awkwardNames = []string{
	"report\t$(touch x).csv", "a\nb", "ends\n\n", "\r\x1b[2J`touch x`", "wow!! !$\t!x", `it's "so" \n %s`, "'\t'!x", "=ls",
	"\xff\xfe", "\u202egpj.exe", "\u2066\u061c\u2028", "\u009b2J\x7f", "~ * ? [a] {a,b} ; & | # 受信", "-rf", "--help",
}

// shells has each way to paste. The interactive bash also expands history and edits the line.
var shells = [][]string{{"sh"}, {"bash", "--norc", "-i"}}

// paste types a line into a shell, and returns the arguments that s3lambda or aws got.
func paste(t *testing.T, shell []string, line string) []string {
	t.Helper()
	bin, work := t.TempDir(), t.TempDir()
	for _, name := range []string{"s3lambda", "aws"} {
		stub := "#!/bin/sh\nprintf '%s\\000' \"$@\"\n"
		if err := os.WriteFile(filepath.Join(bin, name), []byte(stub), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.Command(shell[0], shell[1:]...)
	command.Dir = work
	command.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + bin, "LC_ALL=C.UTF-8"}
	command.Stdin = strings.NewReader(line + "\n")
	out, err := command.Output()
	if left, _ := os.ReadDir(work); err != nil || len(left) > 0 {
		t.Errorf("%s: %s gave %v, and made %v", shell[0], line, err, left)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

// expectCommand fails unless the text about a key is harmless, and a line of it runs with these arguments.
func expectCommand(t *testing.T, key string, prepare func(*teststack.Account), want ...string) {
	t.Helper()
	var out strings.Builder
	teststack.Run(t, "Uploads", func(t *testing.T, a *teststack.Account) {
		prepare(a)
		a.Stack.Flags = []string{"--profile", "on call"}
		story, err := why.Tell(t.Context(), a.Stack, "", key)
		if err != nil {
			t.Fatal(err)
		}
		story.Print(&out)
	})
	isRaw := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl) }
	if strings.ContainsFunc(out.String(), isRaw) || !utf8.ValidString(out.String()) {
		t.Errorf("raw characters in %q", out.String())
	}
	lines := strings.Split(out.String(), "\n")
	index := slices.IndexFunc(lines, func(line string) bool {
		return strings.Contains(line, "s3lambda "+want[0]) || strings.Contains(line, "aws "+want[0])
	})
	if index < 0 {
		t.Fatalf("no %s command in:\n%s", want[0], out.String())
	}
	for _, shell := range shells {
		if got := paste(t, shell, lines[index]); !slices.Equal(got, want) {
			t.Errorf("%s: %s gave %q, want %q", shell[0], lines[index], got, want)
		}
	}
}

func TestASuggestedCommandIsSafeToPasteAndNamesTheKey(t *testing.T) {
	for _, name := range awkwardNames {
		key := "in/" + name
		expectCommand(t, key, func(a *teststack.Account) {
			upload := a.Put(key, time.Hour).Upload
			a.Record(t, "main", ledger.Summary{Upload: upload, State: ledger.Failed},
				ledger.Details{TryCount: 1, Tries: []ledger.Try{try(upload, "", event.Failed, "bad "+name)}})
			a.Log("Main", upload.Time, teststack.Failed(key, "bad "+name))
		}, "redrive", "--key", key, "--pipeline", "main", "--profile", "on call")
	}
}

func TestADecodedKeyIsNeverTakenForAFlag(t *testing.T) {
	for _, name := range awkwardNames {
		want := []string{"why", name + " ", "--profile", "on call"}
		if name[0] == '-' {
			want = []string{"why", "--profile", "on call", "--", name + " "}
		}
		expectCommand(t, url.QueryEscape(name+" "), func(*teststack.Account) {}, want...)
	}
}

func TestTheAWSCLIIsNotToldToReadAKeyFromAFile(t *testing.T) {
	const key = "file://secret"
	expectCommand(t, key, func(a *teststack.Account) {
		a.Choose(t, "main")
		a.Stack.Pipelines[0].Filter.Prefixes = nil
		a.Put(key, day).StorageClass = "GLACIER"
	}, "s3api", "restore-object", "--bucket", "Input", "--cli-input-json", `{"Key":"file://secret"}`,
		"--restore-request", "Days=7", "--region", "us-east-1", "--profile", "on call")
}
