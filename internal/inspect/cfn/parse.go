package cfn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Options say what is known about a template beyond its text.
type Options struct {
	// Parameters fixes the values of parameters, and of pseudo parameters such as AWS::Region.
	Parameters map[string]string
	// Deployed says that Parameters has every value that can be known, so that defaults do not count.
	Deployed bool
	// Garbled says that a question mark may stand for another character. CloudFormation's GetTemplate
	// gives one back for each character outside ASCII.
	Garbled bool
}

// source is a template as it is written. All its variants share it.
type source struct {
	stack   string
	root    map[string]any
	size    int
	options Options
}

func (s *source) section(name string) map[string]any {
	section, _ := s.root[name].(map[string]any)
	return section
}

// Parse reads a template in JSON or YAML. A parameter that is not given has its default.
func (o Options) Parse(stack string, content []byte) (*Template, error) {
	root, err := decode(content)
	if err != nil {
		return nil, err
	}
	// This is what `aws cloudformation get-template` prints.
	if body, isWrapped := root["TemplateBody"]; isWrapped {
		o.Garbled = true
		root, _ = body.(map[string]any)
		if text, isText := body.(string); isText {
			root, err = decode([]byte(text))
		}
		if err != nil {
			return nil, err
		}
	}

	source := &source{stack: stack, root: root, size: len(content), options: o}
	resources := source.section("Resources")
	switch {
	case resources == nil && source.section("Parameters") == nil:
		return nil, errors.New("it has no Resources; name a template as `cdk synth` writes or prints it")
	case len(resources) > maxResources:
		return nil, fmt.Errorf("it has %d resources, which is over the limit of %d; split it into stacks",
			len(resources), maxResources)
	case tooDeep(root, 0):
		return nil, errDepth
	}
	t := newTemplate(source, nil)
	if err := t.evaluateAll(); err != nil {
		return nil, err
	}
	return t, nil
}

// decode returns nil for a document that is not an object.
func decode(content []byte) (map[string]any, error) {
	var document any
	jsonErr := json.Unmarshal(content, &document)
	var err error
	if jsonErr != nil {
		document, err = decodeYAML(content)
	}
	syntax, isSyntax := errors.AsType[*json.SyntaxError](jsonErr)
	if err != nil && isSyntax && bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		line := 1 + bytes.Count(content[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("it is not valid JSON: line %d: %w", line, jsonErr)
	}
	root, _ := document.(map[string]any)
	return root, err
}
