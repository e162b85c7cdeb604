package cfn

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// nodeBytes is what each list, object and scalar counts toward the limit on expansion, beside its text.
const nodeBytes = 8

// evaluator works out a template's intrinsic functions, for one variant.
type evaluator struct {
	template *Template
	source   *source
	chooser

	conditions map[string]bool
	// spent counts the bytes that evaluation has made.
	spent int
	// lookups counts the Fn::FindInMap calls under way, each inside the value that the last one found.
	lookups int
	// err is set once a limit is passed, and evaluation then stops.
	err error
	// garbledParts counts the runs of question marks, so that each gets a placeholder of its own.
	garbledParts int
}

func newEvaluator(t *Template, answers []int) *evaluator {
	return &evaluator{
		template:   t,
		source:     t.source,
		chooser:    newChooser(answers),
		conditions: map[string]bool{},
	}
}

// spend reports whether so many more bytes are within the limit.
func (e *evaluator) spend(bytes int) bool {
	e.spent += bytes
	if e.spent > maxExpandedBytes && e.err == nil {
		e.err = errExpansion
	}
	return e.err == nil
}

func (e *evaluator) deferEach(object map[string]any) map[string]any {
	result := make(map[string]any, len(object))
	for key, raw := range object {
		result[key] = &deferred{evaluate: func() any { return e.evaluate(raw) }}
	}
	return result
}

// evaluate returns raw with no intrinsic function left in it. What is AWS::NoValue is left out.
func (e *evaluator) evaluate(raw any) any {
	if !e.spend(nodeBytes) {
		return nil
	}
	switch raw := raw.(type) {
	case string:
		return e.finishText(raw)
	case []any:
		list := make([]any, 0, len(raw))
		for _, item := range raw {
			if result := e.evaluate(item); result != nil {
				list = append(list, result)
			}
		}
		return list
	case map[string]any:
		return e.evaluateObject(raw)
	default:
		return raw
	}
}

func (e *evaluator) evaluateObject(raw map[string]any) any {
	// The order is fixed so that each variant meets its choices in the same order.
	keys := slices.Sorted(maps.Keys(raw))
	if len(keys) == 1 && (keys[0] == "Ref" || strings.HasPrefix(keys[0], "Fn::")) {
		result := e.call(keys[0], raw[keys[0]])
		if text, isText := result.(string); isText {
			return e.finishText(text)
		}
		return result
	}
	object := make(map[string]any, len(raw))
	for _, key := range keys {
		if result := e.evaluate(raw[key]); result != nil {
			object[key] = result
		}
	}
	return object
}

var (
	dynamicReference = regexp.MustCompile(`\{\{resolve:[^}]*\}\}`)
	questionMarks    = regexp.MustCompile(`\?+`)
)

// finishText counts a text toward the limit, and marks the parts of it that are not what they seem.
func (e *evaluator) finishText(text string) string {
	if !e.spend(len(text)) {
		return ""
	}
	if strings.Contains(text, "{{resolve:") {
		text = dynamicReference.ReplaceAllStringFunc(text, unknown)
	}
	if e.source.options.Garbled && strings.Contains(text, "?") {
		text = questionMarks.ReplaceAllStringFunc(text, func(string) string {
			e.garbledParts++
			return unknown(fmt.Sprint("garbled text ", e.garbledParts))
		})
	}
	return text
}

func (e *evaluator) text(raw any) string { return scalarText(e.evaluate(raw)) }

func (e *evaluator) call(function string, argument any) any {
	arguments, _ := argument.([]any)
	switch {
	case function == "Ref":
		return e.reference(e.text(argument))
	case function == "Fn::GetAtt":
		return e.reference(strings.Join(Value{raw: e.evaluate(argument)}.Texts(), "."))
	case function == "Fn::If" && len(arguments) == 3:
		if e.condition(scalarText(arguments[0])) {
			return e.evaluate(arguments[1])
		}
		return e.evaluate(arguments[2])
	case function == "Fn::Sub":
		return e.sub(argument)
	case function == "Fn::Join" && len(arguments) == 2:
		return e.join(e.text(arguments[0]), e.evaluate(arguments[1]))
	case function == "Fn::Split" && len(arguments) == 2:
		return e.split(e.text(arguments[0]), e.text(arguments[1]))
	case function == "Fn::Select" && len(arguments) == 2:
		return e.selectItem(e.text(arguments[0]), e.evaluate(arguments[1]))
	case function == "Fn::FindInMap" && len(arguments) >= 3:
		return e.findInMap(arguments)
	case function == "Fn::ToJsonString":
		return jsonText(e.evaluate(argument))
	case function == "Fn::GetAZs":
		// The argument can only be the stack's own region, however it is written.
		return unknown("GetAZs")
	default:
		return unknownCall(function, e.evaluate(argument))
	}
}

func unknownCall(function string, arguments ...any) string {
	return unknown(strings.TrimPrefix(function, "Fn::") + " " + fmt.Sprintln(arguments...))
}

func jsonText(raw any) string {
	encoded, _ := json.Marshal(raw) // What evaluate returns always encodes.
	return string(encoded)
}

// reference evaluates a Ref, or a Fn::GetAtt that is written as Resource.Attribute.
func (e *evaluator) reference(name string) any {
	if pseudo, isPseudo := strings.CutPrefix(name, "AWS::"); isPseudo {
		return e.pseudoParameter(pseudo)
	}
	if declaration, isParameter := e.source.section("Parameters")[name]; isParameter {
		return e.parameter(name, Value{raw: declaration})
	}
	id, attribute, _ := strings.Cut(name, ".")
	if r := e.template.byID[id]; r != nil {
		return r.Attribute(attribute)
	}
	return unknown(name)
}

func (e *evaluator) sub(argument any) string {
	var variables map[string]any
	if arguments, isList := argument.([]any); isList && len(arguments) == 2 {
		argument = arguments[0]
		variables, _ = e.evaluate(arguments[1]).(map[string]any)
	}
	pattern, isText := argument.(string)
	if !isText {
		pattern = e.text(argument)
	}
	return e.substitute(pattern, func(name string) string {
		if literal, isEscaped := strings.CutPrefix(name, "!"); isEscaped {
			return "${" + literal + "}"
		}
		if variable, isGiven := variables[name]; isGiven {
			return scalarText(variable)
		}
		return scalarText(e.reference(strings.TrimSpace(name)))
	})
}

// substitute replaces each ${name} in text.
func (e *evaluator) substitute(text string, valueOf func(name string) string) string {
	var result strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return result.String() + text
		}
		value := valueOf(name)
		if !e.spend(len(value)) {
			return ""
		}
		result.WriteString(before)
		result.WriteString(value)
		text = after
	}
}

func (e *evaluator) join(separator string, list any) string {
	if _, isList := list.([]any); !isList {
		return unknownCall("Join", separator, list)
	}
	parts := Value{raw: list}.Texts()
	if !e.spend(len(separator) * len(parts)) {
		return ""
	}
	return strings.Join(parts, separator)
}

func (e *evaluator) split(separator, text string) any {
	// An unknown part may hold the separator any number of times.
	if !Known(text) || separator == "" {
		return unknownCall("Split", separator, text)
	}
	if !e.spend(nodeBytes * strings.Count(text, separator)) {
		return nil
	}
	var parts []any
	for part := range strings.SplitSeq(text, separator) {
		parts = append(parts, part)
	}
	return parts
}

func (e *evaluator) selectItem(index string, list any) any {
	items, _ := list.([]any)
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(items) {
		return unknownCall("Select", index, list)
	}
	return items[i]
}

// definition returns a state machine's definition as an object, with its substitutions made.
// It is unknown if it is in a file of its own, or is not JSON before it is deployed.
func (e *evaluator) definition(properties map[string]any) any {
	text := e.text(properties["DefinitionString"])
	if properties["Definition"] != nil {
		text = jsonText(e.evaluate(properties["Definition"]))
	}
	substitutions, _ := e.evaluate(properties["DefinitionSubstitutions"]).(map[string]any)
	text = e.substitute(text, func(name string) string {
		if value, isGiven := substitutions[name]; isGiven {
			return scalarText(value)
		}
		return "${" + name + "}"
	})
	var definition map[string]any
	if json.Unmarshal([]byte(text), &definition) != nil {
		return unknown("Definition")
	}
	return definition
}
