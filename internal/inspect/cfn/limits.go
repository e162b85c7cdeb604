package cfn

import "fmt"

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
	if depth > maxDepth {
		return true
	}
	switch raw := raw.(type) {
	case []any:
		for _, item := range raw {
			if tooDeep(item, depth+1) {
				return true
			}
		}
	case map[string]any:
		for _, item := range raw {
			if tooDeep(item, depth+1) {
				return true
			}
		}
	}
	return false
}
