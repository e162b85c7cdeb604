package cfn

import (
	"fmt"
	"maps"
	"slices"
)

// The limits are well past CloudFormation's own, which are 1 MB and 500 resources.
const (
	maxFileMiB   = 4
	maxResources = 10_000
	maxDepth     = 200
	// maxExpandedBytes bounds what YAML's aliases, and then the intrinsic functions, make of a template.
	maxExpandedBytes = 16 << 20

	// maxVariants bounds the variants of one template. A large template has fewer, by maxVariantBytes.
	maxVariants     = 256
	maxVariantBytes = 32 << 20
)

var (
	errExpansion = fmt.Errorf("it expands to over the limit of %d MiB; look for a Fn::Sub, a Fn::Join or a YAML alias "+
		"that repeats what is inside it", maxExpandedBytes>>20)
	errDepth = fmt.Errorf("it is nested deeper than the limit of %d levels; is it the right file?", maxDepth)
)

func tooDeep(raw any, depth int) bool {
	inner, _ := raw.([]any)
	if object, isObject := raw.(map[string]any); isObject {
		inner = slices.Collect(maps.Values(object))
	}
	return depth > maxDepth || slices.ContainsFunc(inner, func(item any) bool { return tooDeep(item, depth+1) })
}
