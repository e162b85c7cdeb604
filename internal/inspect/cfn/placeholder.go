package cfn

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// A placeholder stands, inside a text, for a part that only a deploy can fill in. Equal parts get equal
// placeholders, so that texts can be compared offline. The brackets are from Unicode's private use area,
// so that they cannot be confused with anything in a key.
const (
	// generatedStart opens the name that CloudFormation generates for a resource. It equals no other name.
	generatedStart = "\ue010"
	// pseudoStart opens the stack's region, account, name or id.
	pseudoStart = "\ue011"
	// unknownStart opens a value that could be anything, such as a parameter or an import.
	unknownStart   = "\ue012"
	placeholderEnd = "\ue013"

	placeholderStarts = generatedStart + pseudoStart + unknownStart
)

var (
	generatedPlaceholder = regexp.MustCompile(generatedStart + ".*?" + placeholderEnd)
	openPlaceholder      = regexp.MustCompile("[" + pseudoStart + unknownStart + "].*?" + placeholderEnd)

	placeholderOrCharacter = regexp.MustCompile("(?s)[" + placeholderStarts + "].*?" + placeholderEnd + "|.")

	displayBrackets = strings.NewReplacer(
		generatedStart, "${",
		pseudoStart, "${AWS::",
		unknownStart, "${",
		placeholderEnd, "}",
	)
)

// Known reports whether text is free of parts that could be anything.
func Known(text string) bool { return !strings.Contains(text, unknownStart) }

// IsLiteral reports whether text is just what will be deployed, with no placeholder of any kind.
func IsLiteral(text string) bool { return !strings.Contains(text, placeholderEnd) }

// HasGeneratedName reports whether text holds a name that CloudFormation will generate.
func HasGeneratedName(text string) bool { return strings.Contains(text, generatedStart) }

// HasOpenPart reports whether text holds a placeholder other than a generated name.
func HasOpenPart(text string) bool { return strings.ContainsAny(text, pseudoStart+unknownStart) }

// Display writes each placeholder as ${Name}, for a person to read.
func Display(text string) string { return displayBrackets.Replace(text) }

// ReplaceOpen replaces each placeholder but those of generated names.
func ReplaceOpen(text, replacement string) string {
	if !HasOpenPart(text) {
		return text
	}
	return openPlaceholder.ReplaceAllLiteralString(text, replacement)
}

// ReplaceGenerated replaces the placeholder of each generated name.
func ReplaceGenerated(text, replacement string) string {
	return generatedPlaceholder.ReplaceAllLiteralString(text, replacement)
}

// CommonPrefix returns the longest start that two texts share and that ends inside no placeholder.
func CommonPrefix(a, b string) string {
	length := 0
	for _, part := range placeholderOrCharacter.FindAllString(a, -1) {
		if !strings.HasPrefix(b[length:], part) {
			break
		}
		length += len(part)
	}
	return a[:length]
}

func generated(name string) string { return generatedStart + label(name) + placeholderEnd }

func unknown(expression string) string { return unknownStart + label(expression) + placeholderEnd }

// label makes an expression short, and safe inside an ARN, a policy's pattern, a list of words and JSON text.
func label(expression string) string {
	const maxBytes = 80
	if len(expression) > maxBytes {
		expression = fmt.Sprintf("%s %.4x", expression[:maxBytes], sha256.Sum256([]byte(expression)))
	}
	isSeparator := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	return strings.Join(strings.FieldsFunc(expression, isSeparator), "_")
}
