package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// detailTypes are those of the events that a bucket sends to EventBridge.
var detailTypes = []string{
	wiring.ObjectCreated, "Object Deleted",
	"Object Restore Initiated", "Object Restore Completed", "Object Restore Expired",
	"Object Storage Class Changed", "Object Access Tier Changed",
	"Object ACL Updated", "Object Tags Added", "Object Tags Deleted",
}

// uploadEventFields has the fields of each object in an Object Created event, by its path.
var uploadEventFields = map[string][]string{
	"": {
		"version", "id", "detail-type", "source", "account", "time", "region", "resources", "detail", "replay-name",
	},
	"detail": {
		"version", "event-version", "bucket", "object", "request-id", "requester", "source-ip-address", "reason",
	},
	"detail.bucket": {"name"},
	"detail.object": {"key", "size", "etag", "version-id", "sequencer"},
}

// checkPattern finds the fields and values that no event from S3 has.
func (s *stack) checkPattern(trigger wiring.Trigger) {
	rule := trigger.Owner
	pattern := wiring.EventPattern(rule)
	never := func(cause, remedy string) { s.reportNeverFires(neverMatches, rule, cause, remedy) }
	types := pattern.Get("detail-type")
	isARN := func(text string) bool { return strings.HasPrefix(text, "arn:") }
	isName := func(text string) bool { return text != "" && !isARN(text) && cfn.Known(text) }

	if !wiring.Admits(pattern.Get("source"), wiring.S3Source) {
		never("no event from S3 has its source", fmt.Sprintf("use %q", wiring.S3Source))
	}
	if allAre(wiring.BucketMatchers(pattern), isARN) {
		never("it matches the bucket's name against an ARN", "give the name, which is the bucket's Ref")
	}
	namesNoBucket := func(text string) bool { return strings.ContainsAny(text, "/*") }
	if allAre(wiring.BucketMatchers(pattern), namesNoBucket) {
		never("no bucket has a / or * in its name", "give the bucket's name alone, or a prefix or wildcard matcher")
	}
	if trigger.Kind != wiring.Rule {
		return
	}
	if allAre(pattern.Get("resources"), namesNoBucket) {
		never("an event's resources have only the bucket's own ARN, with no / or *", "give that ARN")
	}
	if allAre(pattern.Get("resources"), isName) {
		never("it matches resources against a name, and events have the bucket's ARN there", "give the ARN")
	}

	switch {
	case allAre(types, isUnknown):
		s.unjudged(neverMatches, rule, "its detail-type is set at deploy")
	case allAre(types, isMisspelledUpload):
		never("no event from S3 has its detail-type", fmt.Sprintf("use %q", wiring.ObjectCreated))
	case !slices.ContainsFunc(detailTypes, func(detailType string) bool { return wiring.Admits(types, detailType) }):
		s.unjudged(neverMatches, rule, "its detail-type is none that S3 is known to send")
	case slices.Equal(types.Texts(), []string{wiring.ObjectCreated}):
		if field := strayField(pattern, ""); field != "" {
			never("no Object Created event has the field "+field, "match detail.bucket.name and detail.object.key")
		}
		if !trigger.OnUpload() {
			never("no Object Created event has its reason",
				"use PutObject, POST Object, CopyObject or CompleteMultipartUpload")
		}
	}
}

// allAre reports whether a list has texts, and each passes a test.
func allAre(list cfn.Value, test func(string) bool) bool {
	texts := list.Texts()
	return len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return !test(text) })
}

func isUnknown(text string) bool { return !cfn.Known(text) }

// isMisspelledUpload is true of "ObjectCreated", "s3:ObjectCreated:*" and "PutObject", which belong to other formats.
func isMisspelledUpload(detailType string) bool {
	letters := wiring.Letters(detailType)
	resemblesUpload := strings.Contains(letters, "objectcreated") || strings.Contains(letters, "putobject")
	return resemblesUpload && detailType != wiring.ObjectCreated && cfn.Known(detailType)
}

// strayField returns the path of a field that the pattern requires and that no Object Created event has, or "".
func strayField(pattern cfn.Value, path string) string {
	for _, key := range pattern.Keys() {
		field := pattern.Get(key)
		fieldPath := strings.TrimPrefix(path+"."+key, ".")
		switch {
		// EventBridge also takes a path that is written with dots.
		case key == "$or", strings.Contains(key, "."), mayBeAbsent(field):
		case !slices.Contains(uploadEventFields[path], key):
			return fieldPath
		case uploadEventFields[fieldPath] != nil && !field.IsObject() && field.Known():
			return fieldPath + " as a text"
		default:
			if stray := strayField(field, fieldPath); stray != "" {
				return stray
			}
		}
	}
	return ""
}

func mayBeAbsent(field cfn.Value) bool {
	return slices.ContainsFunc(field.List(), func(matcher cfn.Value) bool { return matcher.Get("exists").Equals("false") })
}

func (s *stack) checkPrefixAndSuffix(rule *cfn.Resource) {
	var prefix, suffix cfn.Value
	for _, matcher := range wiring.KeyMatchers(rule) {
		if matcher.IsObject() {
			prefix = prefix.Or(matcher.Get("prefix"))
			suffix = suffix.Or(matcher.Get("suffix"))
		}
	}
	if prefix.Present() && suffix.Present() {
		s.report(Warning, problem{
			rule:   prefixOrSuffix,
			at:     rule,
			effect: "the matchers in a list are alternatives, so it fires for the prefix or the suffix alone",
			remedy: fmt.Sprintf(`to require both, use {"wildcard": %q}`, cfn.Display(prefix.Text()+"*"+suffix.Text())),
		})
	}
}
