//go:build unix

package cli_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"
)

const enter, down, ctrlC = "\r", "\x1b[B", "\x03"

// session is s3lambda on a real pty, with a terminal emulator at the other end.
type session struct {
	t       *testing.T
	dir     string
	command *exec.Cmd
	pty     *os.File
	screen  vt10x.Terminal
}

func startIn(t *testing.T, dir, term string, args ...string) *session {
	const columns, rows = 120, 100
	s := &session{t: t, dir: dir, command: exec.CommandContext(t.Context(), "s3lambda", args...)}
	s.command.Dir, s.command.Env = dir, append(os.Environ(), "TERM="+term)
	var err error
	if s.pty, err = pty.StartWithSize(s.command, &pty.Winsize{Cols: columns, Rows: rows}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.pty.Close() })
	s.screen = vt10x.New(vt10x.WithWriter(s.pty), vt10x.WithSize(columns, rows))
	go func() {
		var err error
		for output := bufio.NewReader(s.pty); err == nil; {
			err = s.screen.Parse(output)
		}
	}()
	return s
}

func start(t *testing.T, args ...string) *session {
	return startIn(t, t.TempDir(), "xterm", args...)
}

// expect waits until text is shown and the screen is still: survey drops keys
// that arrive while it asks for the cursor's position.
func (s *session) expect(text string) *session {
	s.t.Helper()
	for deadline, before := time.Now().Add(30*time.Second), ""; ; time.Sleep(100 * time.Millisecond) {
		now := s.screen.String()
		if now == before && strings.Contains(now, text) {
			return s
		}
		if before = now; time.Now().After(deadline) {
			s.t.Fatalf("no %q on the screen:\n%s", text, strings.TrimSpace(now))
		}
	}
}

func (s *session) send(keys string) *session {
	if _, err := s.pty.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
	return s
}

func (s *session) exits(want int) *session {
	s.t.Helper()
	killer := time.AfterFunc(30*time.Second, func() { _ = s.command.Process.Kill() })
	defer killer.Stop()
	if err := s.command.Wait(); s.command.ProcessState.ExitCode() != want {
		s.t.Fatalf("got %v, want exit %d:\n%s", err, want, strings.TrimSpace(s.screen.String()))
	}
	return s
}

func (s *session) wroteNothing() {
	s.t.Helper()
	if entries, _ := os.ReadDir(s.dir); len(entries) > 0 {
		s.t.Errorf("it wrote %v", entries)
	}
}
