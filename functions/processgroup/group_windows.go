package processgroup

import (
	"os/exec"
	"strconv"
)

// Own has a cancelled command take its children with it. Windows can find
// them only while it lives.
func Own(command *exec.Cmd) (kill func()) {
	command.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run()
	}
	return func() {}
}
