package why

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

// Advice is something to do next.
type Advice struct {
	When string `json:"when"`
	// Command is a line for sh, bash or zsh.
	Command string `json:"command"`
}

// stackAdvice is an s3lambda command that works on the stack.
func (e *explainer) stackAdvice(when string, args ...string) Advice {
	return Advice{when, layout.ShellCommand(slices.Concat([]string{"s3lambda"}, args, e.stack.Flags)...)}
}

// accountAdvice is a command that needs only the stack's account and region.
func (e *explainer) accountAdvice(when string, words ...string) Advice {
	words = append(words, "--region", e.stack.Config.Region)
	if i := slices.Index(e.stack.Flags, "--profile"); i >= 0 {
		words = append(words, e.stack.Flags[i:i+2]...)
	}
	return Advice{when, layout.ShellCommand(words...)}
}

func (e *explainer) whyAdvice(when, key string) Advice {
	switch {
	case e.bucket != "":
		return e.stackAdvice(when, "why", "s3://"+e.bucket+"/"+key)
	case strings.HasPrefix(key, "-"):
		// What follows the -- is the key.
		return Advice{when, layout.ShellCommand(slices.Concat([]string{"s3lambda", "why"}, e.stack.Flags, []string{"--", key})...)}
	default:
		return e.stackAdvice(when, "why", key)
	}
}

// loadedByAWSCLI matches the values that the AWS CLI replaces with the content of a file or a URL.
var loadedByAWSCLI = regexp.MustCompile(`^(fileb?|https?)://`)

func (e *explainer) restoreAdvice(when, bucket string) Advice {
	words := []string{"aws", "s3api", "restore-object", "--bucket", bucket}
	if loadedByAWSCLI.MatchString(e.key) {
		input, _ := json.Marshal(map[string]string{"Key": e.key}) // Strings always encode.
		words = append(words, "--cli-input-json", string(input))
	} else {
		words = append(words, "--key="+e.key)
	}
	return e.accountAdvice(when, append(words, "--restore-request", "Days=7")...)
}
