package localledger

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

//go:embed reserved_words.txt
var reservedWordList string

// reservedWords are DynamoDB's. An expression cannot name such an attribute as it is.
var reservedWords = slices.Sorted(strings.FieldsSeq(reservedWordList))

var (
	namePattern         = regexp.MustCompile(`^[A-Za-z]\w*$`)
	notExistsPattern    = regexp.MustCompile(`^attribute_not_exists\((\S+)\)$`)
	comparisonPattern   = regexp.MustCompile(`^(\S+) ([=<]) (:\w+)$`)
	keyConditionPattern = regexp.MustCompile(`^(\S+) = (:\w+)(?: AND begins_with\((\S+), (:\w+)\))?$`)
)

// parser reads the expressions of one request. What it returns is valid only if finish then returns no error.
type parser struct {
	values item
	used   map[string]bool
	err    error
}

func newParser(values item) *parser { return &parser{values: values, used: map[string]bool{}} }

func (p *parser) refuse(format string, args ...any) {
	p.err = cmp.Or(p.err, invalid(format, args...))
}

func (p *parser) finish() error {
	if p.values != nil && len(p.values) == 0 {
		p.refuse("ExpressionAttributeValues must not be empty")
	}
	for placeholder := range p.values {
		if !p.used[placeholder] {
			p.refuse("no expression uses %s", placeholder)
		}
	}
	return p.err
}

func (p *parser) name(word string) string {
	_, reserved := slices.BinarySearch(reservedWords, strings.ToUpper(word))
	switch {
	case !namePattern.MatchString(word):
		p.refuse("the local ledger does not understand the attribute name %q", word)
	case reserved:
		p.refuse("the attribute name %s is a reserved word", word)
	}
	return word
}

func (p *parser) value(placeholder string) types.AttributeValue {
	p.used[placeholder] = true
	if scalar(p.values[placeholder]) == nil {
		p.refuse("ExpressionAttributeValues has no string or integer for %s", placeholder)
	}
	return p.values[placeholder]
}

// condition reads terms that are joined by OR.
func (p *parser) condition(expression *string) func(stored item) bool {
	if expression == nil {
		return func(item) bool { return true }
	}
	var terms []func(item) bool
	for term := range strings.SplitSeq(*expression, " OR ") {
		terms = append(terms, p.term(term))
	}
	return func(stored item) bool {
		return slices.ContainsFunc(terms, func(holds func(item) bool) bool { return holds(stored) })
	}
}

func (p *parser) term(term string) func(stored item) bool {
	if match := notExistsPattern.FindStringSubmatch(term); match != nil {
		name := p.name(match[1])
		return func(stored item) bool { return stored[name] == nil }
	}
	match := comparisonPattern.FindStringSubmatch(term)
	if match == nil {
		p.refuse("the local ledger does not understand the condition %q", term)
		return nil
	}
	name, value := p.name(match[1]), scalar(p.value(match[3]))
	if match[2] == "=" {
		return func(stored item) bool { return scalar(stored[name]) == value }
	}
	limit, isNumber := value.(int64)
	if !isNumber {
		p.refuse("the local ledger compares only numbers with <")
	}
	return func(stored item) bool {
		attribute, isNumber := scalar(stored[name]).(int64)
		return isNumber && attribute < limit
	}
}

func (p *parser) keyCondition(expression string) (pk, skPrefix string) {
	match := keyConditionPattern.FindStringSubmatch(expression)
	if match == nil || p.name(match[1]) != "pk" || match[3] != "" && p.name(match[3]) != "sk" {
		p.refuse("the local ledger does not understand the key condition %q", expression)
		return "", ""
	}
	var pkErr, skErr error
	pk, pkErr = keyPart(p.value(match[2]), "pk", maxPartitionKeyBytes)
	if match[4] != "" {
		skPrefix, skErr = keyPart(p.value(match[4]), "the prefix of sk", maxSortKeyBytes)
	}
	p.err = cmp.Or(p.err, pkErr, skErr)
	return pk, skPrefix
}
