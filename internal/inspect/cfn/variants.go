package cfn

import (
	"maps"
	"slices"
	"strings"
)

// chooser answers the questions that only a deploy can settle, such as whether a condition holds.
// It gives the prepared answers in order, and after those the first answer to each question.
type chooser struct {
	prepared []int
	asked    []choice
	answers  map[string]int
	// assumedValues has the literal that each unknown text is taken to equal.
	assumedValues map[string]string
}

type choice struct {
	answer, count int
	assumption    string
}

func newChooser(prepared []int) chooser {
	return chooser{prepared: prepared, answers: map[string]int{}, assumedValues: map[string]string{}}
}

// choose returns a number below count, and the same one whenever the question is asked again.
func (c *chooser) choose(question string, count int, describe func(answer int) string) int {
	if answer, wasAsked := c.answers[question]; wasAsked || count == 1 {
		return answer
	}
	answer := 0
	if len(c.asked) < len(c.prepared) {
		answer = min(c.prepared[len(c.asked)], count-1)
	}
	c.answers[question] = answer
	c.asked = append(c.asked, choice{answer: answer, count: count, assumption: describe(answer)})
	return answer
}

func (c *chooser) wasAsked(question string) bool {
	_, wasAsked := c.answers[question]
	return wasAsked
}

// alternatives lists up to limit sets of answers, each of which differs from this one in one unprepared answer.
func (c *chooser) alternatives(limit int) [][]int {
	var all [][]int
	var answers []int
	for i, asked := range c.asked {
		for other := 1; i >= len(c.prepared) && other < asked.count && len(all) < limit; other++ {
			all = append(all, append(slices.Clone(answers), other))
		}
		answers = append(answers, asked.answer)
	}
	return all
}

// Variants calls visit with the template as each choice of parameters, conditions and mapping entries would
// deploy it, starting with the defaults. Only the choices that bear on what visit reads make variants, so visit
// must read in a fixed order. Variants reports false if there were too many to visit them all.
func (t *Template) Variants(visit func(*Template) error) (complete bool, err error) {
	pending := [][]int{nil}
	work := 0
	for visited := 0; len(pending) > 0; visited++ {
		if visited == maxVariants || work > maxVariantBytes {
			return false, nil
		}
		variant := newTemplate(t.source, pending[0])
		if err := visit(variant); err != nil {
			return false, err
		}
		if err := variant.evaluator.err; err != nil {
			return false, err
		}
		work += t.source.size + variant.evaluator.spent
		pending = append(pending[1:], variant.evaluator.alternatives(maxVariants+1-len(pending))...)
	}
	return true, nil
}

// Assumptions describes the choices that were made for this variant so far, such as `Stage is "prod"`.
func (t *Template) Assumptions() []string {
	var assumptions []string
	for _, asked := range t.evaluator.asked {
		assumptions = append(assumptions, asked.assumption)
	}
	return assumptions
}

// MayForbid reports whether the template has Rules of its own, or an AllowedPattern on a parameter
// that the assumptions name. Either may forbid the variant that they describe.
func (t *Template) MayForbid(assumptions string) bool {
	for name := range t.source.section("Rules") {
		if name != "CheckBootstrapVersion" {
			return true
		}
	}
	return slices.ContainsFunc(strings.Fields(assumptions), func(word string) bool {
		declaration := Value{raw: t.source.section("Parameters")[word]}
		return declaration.Get("AllowedPattern").Present() && allowedValues(declaration) == nil
	})
}

// Parameter reports whether the template declares a parameter, and lists its values if only some are allowed.
func (t *Template) Parameter(name string) (allowed []string, isDeclared bool) {
	raw, isDeclared := t.source.section("Parameters")[name]
	declaration := Value{raw: raw}
	if strings.Contains(declaration.Get("Type").Text(), "List") {
		return nil, isDeclared
	}
	return allowedValues(declaration), isDeclared
}

// UnexpandedTransform names a transform that would add or change resources at deploy, or returns "".
func (t *Template) UnexpandedTransform() string {
	resources := t.source.section("Resources")
	ids := slices.Sorted(maps.Keys(resources))
	for _, id := range ids {
		body := Value{raw: resources[id]}
		switch {
		case strings.HasPrefix(body.Get("Type").Text(), "AWS::Serverless::"), body.Get("Connectors").Present():
			return "AWS::Serverless"
		case strings.HasPrefix(id, "Fn::ForEach"):
			return "AWS::LanguageExtensions"
		case id == "Fn::Transform", body.Get("Fn::Transform").Present(), body.Get("Properties", "Fn::Transform").Present():
			return "Fn::Transform"
		case strings.HasSuffix(body.Get("Type").Text(), "::MODULE"):
			return body.Get("Type").Text()
		}
	}
	// AWS's own transforms change only what is looked for above. A macro may change anything.
	for _, transform := range (Value{raw: t.source.root["Transform"]}).List() {
		name := transform.Get("Name").Or(transform).Text()
		if !strings.HasPrefix(name, "AWS::") || name == "AWS::Include" {
			return name
		}
	}
	return ""
}
