package settings

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// Language is that of a function's own code.
type Language string

// The languages. The handler around the code is Go in both.
const (
	Go     Language = "go"
	Python Language = "python"
)

var layerARN = regexp.MustCompile(`^arn:aws[a-z-]*:lambda:[a-z0-9-]+:\d{12}:layer:[\w-]{1,140}:\d+$`)

// validateCode checks what the pipeline's functions are made of.
func (p *Pipeline) validateCode() Problems {
	var problems Problems
	for _, function := range p.Functions() {
		checkChoice(&problems, "Language", function.Language, Go, Python)
		if function.Language == Python && p.Pattern.OnRead() {
			problems.AddPairf("Language", "Pattern", "a read is transformed only in Go; use that, or a pattern that runs on uploads")
		}
	}
	for _, name := range p.Include {
		top, _, _ := strings.Cut(name, "/")
		switch {
		case !problems.checkText("Include", name):
		case !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, `\:`):
			problems.Addf("Include", "%q is not a path within the project; write it like bin/ffmpeg", name)
		case slices.Contains([]string{"bootstrap", "kit", "cdk.out", ".git"}, top):
			problems.Addf("Include", "%s is not yours to ship; move the files to another folder", top)
		}
	}
	for _, arn := range p.Layers {
		if !layerARN.MatchString(arn) {
			problems.Addf("Layers", "%q is not the ARN of a layer's version; "+
				"write it like arn:aws:lambda:us-east-1:123456789012:layer:NAME:1", arn)
		}
	}
	if len(p.Layers) > MostLayers {
		problems.Addf("Layers", "Lambda takes %d layers, and there are %d; include some as files",
			MostLayers, len(p.Layers))
	}
	return slices.Compact(problems)
}
