package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/event"
	"github.com/s3lambda/s3lambda/internal/shared/usage"
)

// projectsStack is the value of a --stack that has no name. No stack can be called that.
const projectsStack = "the project's"

const stackWarning = "With --stack your code runs with your AWS credentials. Its results stay on this machine,\n" +
	"but whatever else it does, such as writing to a table, is real."

// takeStackName returns the arguments that are files. The other commands take --stack NAME with a space, which
// the parser does not allow where the value is optional, so here such a name arrives among the files.
func (f *runFlags) takeStackName(args []string) []string {
	f.useStack = f.stack != ""
	if f.stack != projectsStack {
		return args
	}
	f.stack = ""
	index := slices.IndexFunc(args, func(arg string) bool {
		info, err := os.Stat(arg)
		isFile := err == nil && info.Mode().IsRegular()
		return !isFile && settings.StackNamePattern.MatchString(arg)
	})
	if index < 0 {
		return args
	}
	f.stack = args[index]
	return slices.Delete(args, index, index+1)
}

// splitFiles tells local files from the addresses of objects.
func (f *runFlags) splitFiles(args []string) (files []string, objects []event.Upload, err error) {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "s3://") {
			files = append(files, arg)
			continue
		}
		bucket, key, err := splitAddress(arg)
		switch {
		case err != nil:
			return nil, nil, err
		case !f.useStack:
			return nil, nil, usage.Errorf("%s is downloaded only with --stack; add that flag, or name a copy of it", arg)
		case f.event != "" || f.options.Key != "":
			return nil, nil, usage.Errorf("%s names its own key; remove --event and --key, or the address", arg)
		}
		objects = append(objects, event.Upload{Bucket: bucket, Key: key})
	}
	return files, objects, nil
}
