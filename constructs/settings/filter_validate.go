package settings

import (
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/functions/contract"
)

const (
	maxPrefixes = 20
	maxSuffixes = 50
	// maxFilterBytes leaves over a third of a function's 4 kB of variables to the others.
	maxFilterBytes = 2500
)

// validateFilter refuses filters that S3 rejects at deploy or that can never match.
func (p *Pipeline) validateFilter() Problems {
	var problems Problems
	problems.checkAffixes("Prefixes", p.Prefixes, maxPrefixes, problems.checkPrefix, nested)
	problems.checkAffixes("Suffixes", p.Suffixes, maxSuffixes, problems.checkSuffix, suffixesOverlap)
	if len(problems) == 0 {
		problems = p.validateGlobs()
	}
	if len(problems) > 0 {
		return problems
	}
	f := p.Filter()
	for _, pair := range f.Pairs() {
		if len(pair.Prefix)+len(pair.Suffix) > contract.MaxKeyBytes {
			problems.AddPairf("Suffixes", "Prefixes",
				"with the prefix it is longer than any key; keep the two within %d bytes", contract.MaxKeyBytes)
			return problems
		}
	}
	if size := len(f.String()); size > maxFilterBytes {
		field := "Prefixes"
		if len(p.Match)+len(p.Exclude) > 0 {
			field = "Match"
		}
		problems.AddPairf(field, "Suffixes", "the filter takes %d bytes once URL-encoded; keep it within %d", size,
			maxFilterBytes)
	}
	return problems
}

// checkAffixes holds a list of prefixes or of suffixes to its limit, to check, and to S3's rule that no two overlap.
func (p *Problems) checkAffixes(
	field string, affixes []string, limit int, check func(field, affix string), overlap func(a, b string) bool,
) {
	if len(affixes) > limit {
		p.Addf(field, "%d %s are too many; use at most %d, or none to match every key", len(affixes), strings.ToLower(field), limit)
		return
	}
	var valid []string
	for _, affix := range affixes {
		known := len(*p)
		if check(field, affix); len(*p) > known {
			continue
		}
		for _, earlier := range valid {
			if overlap(earlier, affix) {
				shorter := slices.MinFunc([]string{earlier, affix}, func(a, b string) int { return len(a) - len(b) })
				p.Addf(field, "%q and %q overlap, which S3 refuses; keep only one, such as %q", earlier, affix, shorter)
			}
		}
		valid = append(valid, affix)
	}
}

func (p *Problems) checkPrefix(field, prefix string) {
	beforeStar, _, hasStar := strings.Cut(prefix, "*")
	relative := strings.TrimLeft(strings.TrimPrefix(prefix, "./"), "/")
	switch {
	case len(contract.EncodeKey(prefix)) > contract.MaxKeyBytes:
		p.Addf(field, "it is too long; use at most %d bytes once URL-encoded", contract.MaxKeyBytes)
	case !p.checkText(field, prefix):
	case strings.HasPrefix(strings.ToLower(prefix), "s3://"):
		_, key, _ := strings.Cut(prefix[len("s3://"):], "/")
		p.Addf(field, "%q is a URL; give only the start of the key, %q", prefix, key)
	case hasStar:
		p.Addf(field, "%q would never match, as a prefix is literal and * is no wildcard; use %q, or --match for a glob", prefix, beforeStar)
	case relative != prefix:
		p.Addf(field, "%q would never match, as keys do not start with / or ./; use %q", prefix, relative)
	case strings.HasPrefix(prefix, "!"):
		p.Addf(field, "%q looks like an exclusion; give it as a glob to --exclude", prefix)
	case strings.Contains(prefix, "/,") || strings.Contains(prefix, "/|"):
		p.Addf(field, "%q looks like a list; give each prefix on its own", prefix)
	case strings.TrimSpace(prefix) != prefix:
		p.Addf(field, "%q starts or ends with a space; use %q", prefix, strings.TrimSpace(prefix))
	}
}

func (p *Problems) checkSuffix(field, suffix string) {
	switch {
	case suffix == "":
		p.Addf(field, "an empty suffix overlaps every other; give none to match every key")
	case len(contract.EncodeKey(suffix)) > contract.MaxKeyBytes:
		p.Addf(field, "it is too long; use at most %d bytes once URL-encoded", contract.MaxKeyBytes)
	case !p.checkText(field, suffix):
	case strings.Contains(suffix, "*"):
		afterStar := suffix[strings.LastIndex(suffix, "*")+1:]
		p.Addf(field, "%q would never match, as a suffix is literal and * is no wildcard; %s, or --match for a glob", suffix,
			useOrOmit(afterStar))
	case strings.ContainsAny(suffix, ",|") || strings.Contains(suffix, " ."):
		p.Addf(field, "%q looks like a list; give each suffix on its own", suffix)
	case strings.HasPrefix(suffix, "!"):
		p.Addf(field, "%q looks like an exclusion; give it as a glob to --exclude", suffix)
	case strings.HasSuffix(suffix, "/"):
		p.Addf(field, "%q matches only folder markers, which are skipped; choose a folder with the prefix", suffix)
	case strings.TrimSpace(suffix) != suffix:
		p.Addf(field, "%q starts or ends with a space; %s", suffix, useOrOmit(strings.TrimSpace(suffix)))
	}
}

func useOrOmit(suffix string) string {
	if strings.Trim(suffix, ".") == "" {
		return "use no suffix to match every key"
	}
	return `use "` + suffix + `"`
}
