//go:build e2e

package e2e

import (
	"math/rand/v2"
	"slices"

	"github.com/s3lambda/s3lambda/internal/dev/testanswers"
	"github.com/s3lambda/s3lambda/patterns"
)

// options names the choices in given: each value of a setting that has few,
// and for any other setting that it differs from its default.
func options(given patterns.Given) (names []string) {
	answers, _ := patterns.Resolve(given, "project")
	defaults := patterns.Defaults("project")
	for _, s := range patterns.Settings {
		switch texts := s.Texts(answers); {
		case !s.Used(answers) || s.Field == "" || s.Field == "StackName":
		case s.Choices != nil && !s.List:
			names = append(names, s.Name+"="+texts[0])
		case !slices.Equal(texts, s.Texts(defaults)):
			names = append(names, s.Name)
		}
	}
	return names
}

// optionPair is two options that go together. met is set once a chosen variant has both.
type optionPair struct{ met bool }

// everyPair is each pattern's defaults, and then as few sets of answers as it takes
// for any two options that go together in a large random sample to meet at least once.
func everyPair() (variants []patterns.Given) {
	const sampleSize = 3000
	for _, p := range patterns.All {
		variants = append(variants, patterns.Given{"pattern": {p.Name}})
	}

	type candidate struct {
		given patterns.Given
		unmet []*optionPair
	}
	random := rand.New(rand.NewPCG(7, 8))
	pairs := map[[2]string]*optionPair{}
	candidates := make([]*candidate, sampleSize)
	for i := range candidates {
		c := &candidate{given: testanswers.Valid(random, 0.9)}
		names := options(c.given)
		for j, first := range names {
			for _, second := range names[j+1:] {
				key := [2]string{first, second}
				if pairs[key] == nil {
					pairs[key] = &optionPair{}
				}
				c.unmet = append(c.unmet, pairs[key])
			}
		}
		candidates[i] = c
	}

	for {
		best := slices.MaxFunc(candidates, func(a, b *candidate) int { return len(a.unmet) - len(b.unmet) })
		if len(best.unmet) == 0 {
			return variants
		}
		variants = append(variants, best.given)
		for _, pair := range best.unmet {
			pair.met = true
		}
		for _, c := range candidates {
			c.unmet = slices.DeleteFunc(c.unmet, func(pair *optionPair) bool { return pair.met })
		}
	}
}
