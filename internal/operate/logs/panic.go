package logs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/shared/project"
)

var (
	// framePattern matches the two lines of a frame in Go's stack trace: the call, and its file and line.
	framePattern = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.+:\d+)`)
	// modulePattern finds the project's module in the name of the function that recovered.
	modulePattern = regexp.MustCompile(`(?m)^(\S+)/` + project.HandlerFolder + `\.`)
)

// PanicFrame is the topmost frame of the user's code in a logged panic or, if there is none,
// the topmost outside Go's runtime. It is empty for any other entry.
func (e Entry) PanicFrame() string {
	trace := e.fields.trace()
	_, panicking, _ := strings.Cut(trace, "\npanic(")
	frames := slices.DeleteFunc(framePattern.FindAllStringSubmatch(panicking, -1), func(frame []string) bool {
		return strings.HasPrefix(frame[1], "runtime.") || frame[1] == "panic"
	})
	if len(frames) == 0 {
		return ""
	}
	top := 0
	if module := modulePattern.FindStringSubmatch(trace); module != nil {
		top = max(0, slices.IndexFunc(frames, func(frame []string) bool { return isUsersCode(frame[1], module[1]) }))
	}
	return frames[top][1] + " (" + frames[top][2] + ")"
}

func isUsersCode(function, module string) bool {
	name, inModule := strings.CutPrefix(function, module+"/")
	isOurs := strings.HasPrefix(name, project.KitFolder+"/") || strings.HasPrefix(name, "functions/object.")
	return inModule && !isOurs || strings.HasPrefix(function, "main.")
}
