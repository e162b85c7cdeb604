package localrun

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/s3lambda/s3lambda/internal/operate/logs"
)

// LogPrinter shows a function's JSON lines as text, and anything else as it is.
type LogPrinter struct {
	Out     io.Writer
	pending []byte
}

func (p *LogPrinter) Write(chunk []byte) (int, error) {
	p.pending = append(p.pending, chunk...)
	for {
		line, rest, whole := bytes.Cut(p.pending, []byte("\n"))
		if !whole {
			return len(chunk), nil
		}
		p.pending = rest
		if !repeatsTheAnswer(line) {
			fmt.Fprintf(p.Out, "| %s\n", strings.ReplaceAll(strings.TrimSpace(readable(line)), "\n", "\n| "))
		}
	}
}

// repeatsTheAnswer recognizes the line in which Lambda's runtime logs the error that it returns.
// The report has that error.
func repeatsTheAnswer(line []byte) bool {
	var logged struct{ Message string }
	var answer struct {
		ErrorType  string
		StackTrace []any
	}
	isAnswer := json.Unmarshal(line, &logged) == nil && json.Unmarshal([]byte(logged.Message), &answer) == nil
	return isAnswer && answer.ErrorType != "" && answer.StackTrace == nil
}

func readable(line []byte) string {
	var fields logs.Fields
	if json.Unmarshal(line, &fields) != nil || fields["message"] == nil {
		return string(line)
	}
	// The report shows the outcome, and the id means nothing on this machine.
	delete(fields, "outcome")
	delete(fields, "requestId")
	return fields.String() + fields.IndentedTrace()
}
