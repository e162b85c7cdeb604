package settings

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// checkText reports whether value can go into a template as plain text.
func (p *Problems) checkText(field, value string) bool {
	switch {
	case !utf8.ValidString(value) || strings.ContainsFunc(value, isInvisible):
		p.Addf(field, "%q has an invisible or undecodable character; type it again as plain text", value)
	case strings.Contains(value, "${") || strings.Contains(value, "#{") || strings.Contains(value, "{{"):
		// The CDK, CloudFormation and IAM each expand one of these.
		p.Addf(field, "%q looks like a placeholder; write the literal text, without ${, #{ or {{", value)
	default:
		return true
	}
	return false
}

func checkChoice[T ~string](p *Problems, field string, value T, choices ...T) {
	var words []string
	for _, choice := range choices {
		if value == choice {
			return
		}
		words = append(words, string(choice))
	}
	p.Addf(field, "%q is not a choice; use %s", value, OrList(words))
}

func isInvisible(r rune) bool {
	const byteOrderMark, zeroWidthSpace = '\ufeff', '\u200b'
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) || r == byteOrderMark || r == zeroWidthSpace
}

// OrList writes "a, b or c".
func OrList(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
