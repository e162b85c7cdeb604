//go:build unix

package processgroup

import (
	"os/exec"
	"syscall"
)

// Own has command start a process group, which ends with its context. It returns what ends that group sooner.
func Own(command *exec.Cmd) (kill func()) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	kill = func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) } // It may be empty by now.
	command.Cancel = func() error { kill(); return nil }
	return kill
}
