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

	words []string
	// usesStack and usesProfile say which of the flags that chose the stack the command also needs: all, or --profile.
	usesStack, usesProfile bool
}

func (a Advice) with(words []string) Advice {
	a.words, a.Command = words, layout.ShellCommand(words...)
	return a
}

// stackAdvice is an s3lambda command that works on the stack.
func stackAdvice(when string, args ...string) Advice {
	return Advice{When: when, usesStack: true}.with(slices.Concat([]string{"s3lambda"}, args))
}

// accountAdvice is a command that needs only the stack's account and region.
func (e *explainer) accountAdvice(when string, words ...string) Advice {
	return Advice{When: when, usesProfile: true}.with(slices.Concat(words, []string{"--region", e.stack.Config.Region}))
}

// AddFlags takes the flags that chose the stack, each followed by its value, and has each command reach that stack.
func (s *Story) AddFlags(flags []string) {
	for i, advice := range s.Next {
		var added []string
		for flag := range slices.Chunk(flags, 2) {
			if advice.usesStack || advice.usesProfile && flag[0] == "--profile" {
				added = append(added, flag...)
			}
		}
		// What follows the -- of a why is the key.
		end := len(advice.words)
		if advice.words[1] == "why" && advice.words[2] == "--" {
			end = 2
		}
		s.Next[i] = advice.with(slices.Concat(advice.words[:end], added, advice.words[end:]))
	}
}

func whyAdvice(when, bucket, key string) Advice {
	switch {
	case bucket != "":
		return stackAdvice(when, "why", "s3://"+bucket+"/"+key)
	case strings.HasPrefix(key, "-"):
		return stackAdvice(when, "why", "--", key)
	default:
		return stackAdvice(when, "why", key)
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
