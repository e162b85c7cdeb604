package cfn

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Value is any part of a template, with its intrinsic functions evaluated.
// Asking for what is not there gives an absent Value.
type Value struct {
	raw      any
	template *Template
}

// ValueOf is a Value that belongs to no template. raw has the types that JSON decodes to.
func ValueOf(raw any) Value { return Value{raw: raw} }

// deferred is a part of a template that is evaluated when it is first read. A parameter or
// a condition then makes variants of the template only if something reads what depends on it.
type deferred struct {
	evaluate func() any
	result   any
}

func force(raw any) any {
	d, isDeferred := raw.(*deferred)
	if !isDeferred {
		return raw
	}
	if evaluate := d.evaluate; evaluate != nil {
		// A value that refers to itself then reads as absent, and the recursion ends.
		d.evaluate = nil
		d.result = evaluate()
	}
	return d.result
}

// Present reports whether the value is there at all.
func (v Value) Present() bool { return v.raw != nil }

// Known reports whether the value is anything but a text with a part that could be anything.
func (v Value) Known() bool { return Known(v.Text()) }

// Get follows a path of keys. Whatever is inside an unknown value is unknown too.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		if !v.Known() {
			break
		}
		object, _ := v.raw.(map[string]any)
		v.raw = force(object[key])
	}
	return v
}

// Or returns v if that is present, and otherwise other.
func (v Value) Or(other Value) Value {
	if v.Present() {
		return v
	}
	return other
}

// Keys lists an object's keys, sorted.
func (v Value) Keys() []string {
	object, _ := v.raw.(map[string]any)
	return slices.Sorted(maps.Keys(object))
}

// IsObject reports whether the value is an object, even an empty one.
func (v Value) IsObject() bool {
	_, isObject := v.raw.(map[string]any)
	return isObject
}

// List returns a list's items. It takes a single value for a list of one, as policies do.
func (v Value) List() []Value {
	list, isList := v.raw.([]any)
	if !isList && v.Present() {
		return []Value{v}
	}
	var items []Value
	for _, item := range list {
		items = append(items, Value{item, v.template})
	}
	return items
}

// Text returns a scalar as text, which may hold placeholders. It is empty for a list or an object.
func (v Value) Text() string { return scalarText(v.raw) }

func scalarText(raw any) string {
	switch raw := raw.(type) {
	case string:
		return raw
	case bool:
		return strconv.FormatBool(raw)
	case float64:
		return strconv.FormatFloat(raw, 'f', -1, 64)
	default:
		return ""
	}
}

// Texts returns the Text of each item.
func (v Value) Texts() []string {
	var texts []string
	for _, item := range v.List() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Equals reports whether the value's text is the given one, in any letter case.
func (v Value) Equals(text string) bool { return strings.EqualFold(v.Text(), text) }

// Number returns fallback for an absent value. A value that is set at deploy is not known.
func (v Value) Number(fallback float64) (number float64, known bool) {
	if !v.Present() {
		return fallback, true
	}
	number, err := strconv.ParseFloat(v.Text(), 64)
	return number, err == nil
}

// Document reads a value that may be given as JSON text, such as a policy.
func (v Value) Document() Value {
	text, isText := v.raw.(string)
	var parsed any
	if isText && json.Unmarshal([]byte(text), &parsed) == nil {
		v.raw = parsed
	}
	return v
}

// Decode stores a part of the template's Metadata in a Go value, as json.Unmarshal would.
func (v Value) Decode(into any) error {
	encoded, err := json.Marshal(v.raw)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// Target returns the resource of this template whose Ref or ARN the value is, or nil.
func (v Value) Target() *Resource {
	if v.template == nil {
		return nil
	}
	return v.template.Named(v.Text())
}

// TargetOf is Target for a value that may be a bare name, which resources of several types can share.
func (v Value) TargetOf(resourceType string) *Resource {
	if v.template == nil {
		return nil
	}
	if named := v.template.byTypeAndName[typeAndName{resourceType, v.Text()}]; named != nil {
		return named
	}
	if target := v.Target(); target.Is(resourceType) {
		return target
	}
	return nil
}
