package settings

import (
	"slices"
	"strings"
)

// Bucket identifies a bucket before it is deployed. The zero value is the input bucket that the stack creates.
type Bucket struct {
	// Existing is the name of a bucket that the stack does not create.
	Existing string
	// OutputOf is the name of the pipeline whose own output bucket this is.
	OutputOf string
}

// InputOf is the bucket that a pipeline reads.
func (c Config) InputOf(pipeline *Pipeline) Bucket {
	// The bound ends a circle of From fields, which Validate refuses.
	for range c.Pipelines {
		source := c.Find(pipeline.From)
		if source == nil {
			break
		}
		if source.OutputPrefix == "" {
			return Bucket{OutputOf: source.Name}
		}
		pipeline = source
	}
	if pipeline.Bucket != "" {
		return Bucket{Existing: pipeline.Bucket}
	}
	return Bucket{Existing: c.Bucket}
}

// OutputOf is the bucket that gets a pipeline's results, if it writes any.
func (c Config) OutputOf(pipeline *Pipeline) Bucket {
	if pipeline.OutputPrefix == "" {
		return Bucket{OutputOf: pipeline.Name}
	}
	return c.InputOf(pipeline)
}

// KeyOf is the ARN of the customer managed key that encrypts an existing bucket, or "".
func (c Config) KeyOf(existing string) string {
	if existing == c.Bucket && c.BucketKey != "" {
		return c.BucketKey
	}
	for _, pipeline := range c.Pipelines {
		if pipeline.Bucket == existing && pipeline.BucketKey != "" {
			return pipeline.BucketKey
		}
	}
	return ""
}

// validateRoutes refuses pipelines that would compete for an upload, or trigger each other without end.
func (c Config) validateRoutes() Problems {
	var all Problems
	for i, pipeline := range c.Pipelines {
		problems := slices.Concat(c.validateFrom(pipeline), c.validateLoop(pipeline), c.validateForeign(pipeline))
		for _, earlier := range c.Pipelines[:i] {
			problems = append(problems, c.validateOverlap(earlier, pipeline)...)
			problems = append(problems, c.validateSharedOutput(earlier, pipeline)...)
		}
		all = append(all, problems.of(pipeline)...)
	}
	return append(all, c.validateTriggerCounts()...)
}

func (c Config) validateFrom(pipeline *Pipeline) Problems {
	if pipeline.From == "" {
		return nil
	}
	var problems Problems
	source := c.Find(pipeline.From)
	switch {
	case source == nil:
		problems.Addf("From", "there is no pipeline %q; use one of %s", pipeline.From, strings.Join(c.PipelineNames(), ", "))
	case source == pipeline:
		problems.Addf("From", "a pipeline that read its own results would run without end; name another")
	case !source.WritesResults():
		problems.Addf("From", "pipeline %q stores no results to read; name another", source.Name)
	case source.OutputPrefix != "" && !isUnder(pipeline.Filter(), source.OutputPrefix):
		problems.AddPairf("Prefixes", "From",
			"the results of %q are under %q, beside other objects; use a prefix that starts with that",
			source.Name, source.OutputPrefix)
	}
	return problems
}

func (c Config) validateOverlap(earlier, pipeline *Pipeline) Problems {
	if earlier.Pattern.OnRead() || pipeline.Pattern.OnRead() || c.InputOf(earlier) != c.InputOf(pipeline) {
		return nil
	}
	// EventBridge and a topic can deliver one upload to several pipelines, for those who ask for it.
	if earlier.Via == EventBridge || pipeline.Via == EventBridge || earlier.Topic != "" || pipeline.Topic != "" {
		return nil
	}
	var problems Problems
	if key, overlaps := commonKey(earlier.Filter(), pipeline.Filter()); overlaps {
		problems.AddPairf("Prefixes", "Via",
			"the filter overlaps that of pipeline %[1]q, as both match a key such as %[2]q; give %[1]q or this one "+
				"a narrower prefix or suffix or, to send such uploads to both, feed one via eventbridge", earlier.Name, key)
	}
	return problems
}

// validateSharedOutput keeps two pipelines from replacing or removing each other's results.
func (c Config) validateSharedOutput(earlier, pipeline *Pipeline) Problems {
	if !earlier.WritesResults() || !pipeline.WritesResults() || c.OutputOf(earlier) != c.OutputOf(pipeline) {
		return nil
	}
	var problems Problems
	if pipeline.OutputPrefix != "" && earlier.OutputPrefix != "" && nested(earlier.OutputPrefix, pipeline.OutputPrefix) {
		problems.Addf("OutputPrefix", "results under %q could replace those of pipeline %q under %q; "+
			"use a prefix of its own",
			pipeline.OutputPrefix, earlier.Name, earlier.OutputPrefix)
	}
	return problems
}

// feeds reports whether a result of source could trigger target. Suffixes are no
// guard, as the user's code can write any name.
func (c Config) feeds(source, target *Pipeline) bool {
	triggered := target.Pattern.OnUpload() || target.Glue != nil
	if !triggered || !source.WritesResults() || c.OutputOf(source) != c.InputOf(target) {
		return false
	}
	return slices.ContainsFunc(target.Filter().AllPrefixes(), func(prefix string) bool {
		return nested(prefix, source.OutputPrefix)
	})
}

func (c Config) validateLoop(pipeline *Pipeline) Problems {
	var problems Problems
	route := c.routeBetween(pipeline, pipeline, map[*Pipeline]bool{})
	switch {
	case route == nil, pipeline.From == pipeline.Name:
	case len(route) == 1:
		problems.AddPairf("OutputPrefix", "Prefixes",
			"results under %q could match the input prefixes %q and trigger the pipeline without end; "+
				`use prefixes of which neither starts with the other, such as "in/" and "out/"`,
			pipeline.OutputPrefix, pipeline.Filter().AllPrefixes())
	case pipeline.OutputPrefix == "":
		problems.Addf("From", "results would go round without end: %s -> %s; have one of them read another bucket",
			pipeline.Name, strings.Join(route, " -> "))
	default:
		problems.AddPairf("OutputPrefix", "Prefixes",
			"results would go round without end: %s -> %s; change one of their prefixes",
			pipeline.Name, strings.Join(route, " -> "))
	}
	return problems
}

// routeBetween names the pipelines through which a result of source reaches target, or returns nil.
func (c Config) routeBetween(source, target *Pipeline, visited map[*Pipeline]bool) []string {
	if c.feeds(source, target) {
		return []string{target.Name}
	}
	visited[source] = true
	for _, next := range c.Pipelines {
		if visited[next] || !c.feeds(source, next) {
			continue
		}
		if rest := c.routeBetween(next, target, visited); rest != nil {
			return append([]string{next.Name}, rest...)
		}
	}
	return nil
}

// validateTriggerCounts holds the whole stack to two quotas that AWS does not raise.
func (c Config) validateTriggerCounts() Problems {
	const maxNotifications, maxWildcardRules = 100, 30
	var all Problems
	notifications := map[Bucket]int{}
	wildcardRules := 0
	for _, pipeline := range c.Pipelines {
		var problems Problems
		filter := pipeline.Filter()
		switch {
		case pipeline.Pattern.OnRead(), pipeline.Topic != "", len(pipeline.validateFilter()) > 0:
		case !pipeline.UsesEventBridge():
			bucket := c.InputOf(pipeline)
			notifications[bucket] += len(filter.Pairs()) * len(pipeline.NotificationEvents())
			if notifications[bucket] > maxNotifications {
				problems.AddPairf("Suffixes", "Prefixes",
					"each prefix needs notifications for each suffix, which makes %d on the bucket, and S3 takes %d; "+
						"use fewer",
					notifications[bucket], maxNotifications)
			}
		case needsWildcards(filter):
			problems = validateComplexity(filter)
			wildcardRules += len(MatchersOf(filter))
			if wildcardRules > maxWildcardRules {
				problems.AddPairf("Suffixes", "Prefixes",
					"the filters need %d rules with wildcards, and an event bus takes %d; use fewer prefixes or suffixes",
					wildcardRules, maxWildcardRules)
			}
		}
		all = append(all, problems.of(pipeline)...)
	}
	return all
}

// NotificationEvents lists the event types that the pipeline takes from a bucket's notifications.
func (p *Pipeline) NotificationEvents() []string {
	if p.Mirror {
		return []string{"s3:ObjectCreated:*", "s3:ObjectRemoved:*", "s3:LifecycleExpiration:*"}
	}
	return []string{"s3:ObjectCreated:*"}
}

// DetailTypes lists the same as EventBridge names them.
func (p *Pipeline) DetailTypes() []string {
	if p.Mirror {
		return []string{"Object Created", "Object Deleted"}
	}
	return []string{"Object Created"}
}

// ValidateSharing refuses a stage that would compete with another deployment for an existing bucket's events.
func (c Config) ValidateSharing(other Config) Problems {
	var problems Problems
	for _, pipeline := range c.Pipelines {
		bucket := c.InputOf(pipeline)
		shared := slices.ContainsFunc(other.Pipelines, func(theirs *Pipeline) bool {
			_, overlaps := commonKey(theirs.Filter(), pipeline.Filter())
			return overlaps && other.InputOf(theirs) == bucket
		})
		if bucket.Existing == "" || pipeline.Topic != "" || !shared {
			continue
		}
		problem := Problem{Field: "Bucket"}
		problem.Message = "stage " + c.Stage + " would share " + bucket.Existing + " with " + other.DeployedName() +
			"; give it a bucket or a prefix of its own in config.Stages"
		if pipeline.Bucket == "" {
			problem.Message += ", or add -c bucket=NAME"
		} else {
			problem.Pipeline = pipeline.Name
		}
		if !slices.Contains(problems, problem) {
			problems = append(problems, problem)
		}
	}
	return problems
}

// BucketOutput is the name of the one stack output that has a bucket's name.
func (c Config) BucketOutput(bucket Bucket) string {
	if bucket.OutputOf != "" {
		return c.Pipeline(bucket.OutputOf).OutputName("OutputBucket")
	}
	firstReader := slices.IndexFunc(c.Pipelines, func(p *Pipeline) bool { return c.InputOf(p) == bucket })
	return c.Pipelines[firstReader].OutputName("InputBucket")
}

// ExistingInputs names the buckets, of those that the stack does not create, whose uploads it takes.
// It maps each to whether the stack puts a trigger on it, which someone else does for a Foreign input.
func (c Config) ExistingInputs() map[string]bool {
	hasTrigger := map[string]bool{}
	for _, pipeline := range c.Pipelines {
		if bucket := c.InputOf(pipeline).Existing; bucket != "" && pipeline.Pattern.OnUpload() {
			hasTrigger[bucket] = hasTrigger[bucket] || c.ForeignInput(pipeline) == Foreign{}
		}
	}
	return hasTrigger
}
