package cli

import (
	"fmt"
	"io"

	"github.com/s3lambda/s3lambda/internal/generate/update"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

func printTasks(out io.Writer, when string, tasks []update.Task) {
	if tasks == nil {
		return
	}
	fmt.Fprintf(out, "\nIf the stack is deployed, do this %s the next deploy:\n", when)
	for _, task := range tasks {
		fmt.Fprintf(out, "\n%s\n", layout.Wrap(task.Text))
		for _, words := range task.Commands {
			fmt.Fprintf(out, "  %s\n", layout.ShellCommand(words...))
		}
	}
}
