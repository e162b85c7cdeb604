package scaffold

import (
	"errors"
	"fmt"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/internal/generate/gosource"
	"github.com/s3lambda/s3lambda/patterns"
)

// ResourcesMark is the comment in stack.go below which the user's own resources go.
const ResourcesMark = "// Add your own resources here."

// Resources is what a starter needs in the stack.
type Resources struct {
	Imports []string
	// Code is empty if the starter needs nothing.
	Code string
}

// StarterResources returns the statements that a pipeline's starter needs. starter may be nil.
func StarterResources(starter *patterns.Starter, pipeline *settings.Pipeline) Resources {
	if starter == nil {
		return Resources{}
	}
	function := fmt.Sprintf("pipelines.Get(%q).FunctionFor(%q)", pipeline.Name, pipeline.Functions()[0].Code)
	code := strings.NewReplacer("${FUNCTION}", function, "${ID}", pipeline.OutputName("")).Replace(starter.Stack)
	return Resources{Imports: starter.StackImports, Code: strings.TrimSpace(code)}
}

// ErrNoMark means that a file has no ResourcesMark, or is not valid Go.
var ErrNoMark = errors.New("there is no place for the starter's resources")

// AddTo puts the statements below the ResourcesMark of a Go file.
func (r Resources) AddTo(name, source string) (string, error) {
	file, err := gosource.Parse(name, source)
	mark := file.Comment(ResourcesMark)
	if err != nil || mark == nil {
		return "", ErrNoMark
	}
	source = file.With(file.SpanOf(mark), mark.Text+"\n\n"+r.Code+"\n")
	return gosource.Tidy(name, source, gosource.Paths(r.Imports...)...)
}
