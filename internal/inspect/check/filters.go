package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/functions/contract"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/policy"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// maxNotifications is the most that S3 takes on one bucket.
const maxNotifications = 100

// checkKeyFilters finds the filters that no key passes.
func (s *stack) checkKeyFilters() {
	for _, trigger := range s.triggers {
		for _, filter := range trigger.Filters {
			s.checkKeyFilter(trigger, filter)
		}
		s.checkEncoding(trigger, trigger.Prefix)
		s.checkEncoding(trigger, trigger.Suffix)
	}
}

func (s *stack) checkKeyFilter(trigger wiring.Trigger, filter wiring.Filter) {
	// In a notification, %2A is the way to mean a real star.
	written := trigger.Prefix + trigger.Suffix
	if trigger.Kind != wiring.Notification {
		written = strings.Join(filter.Parts, "")
	}
	switch {
	case strings.HasPrefix(filter.Prefix(), "s3://"):
		s.reportNeverFires(neverMatches, trigger.Owner,
			fmt.Sprintf("the filter %q is an address, and is compared with keys", filter),
			"remove s3:// and the bucket's name")
	case strings.Contains(written, "*"):
		s.reportNeverFires(wildcardFilter, trigger.Owner,
			fmt.Sprintf("the * in the filter %q is taken literally", filter),
			"remove the *")
	case strings.HasPrefix(filter.Prefix(), "/"):
		s.reportNeverFires(leadingSlash, trigger.Owner,
			fmt.Sprintf("the filter %q starts with a slash and keys do not", filter),
			"remove the slash")
	case filter.Unread:
		s.unjudged(unreadFilter, trigger.Owner,
			"its key filter has an operator that is not read, such as anything-but or $or")
	case !filter.Known():
		s.unjudged(unreadFilter, trigger.Owner, "part of its key filter %q is set at deploy", filter)
	}
}

func (s *stack) checkEncoding(trigger wiring.Trigger, written string) {
	// A star and an address have findings of their own, and a placeholder stands for letters here.
	plain := cfn.ReplaceGenerated(cfn.ReplaceOpen(written, "NAME"), "NAME")
	encoded := contract.EncodeKey(wiring.Decode(plain))
	if strings.Contains(plain, "*") || strings.HasPrefix(plain, "s3://") || strings.EqualFold(plain, encoded) {
		return
	}
	s.reportNeverFires(unencodedFilter, trigger.Owner,
		fmt.Sprintf("S3 compares the filter %q with URL-encoded keys", cfn.Display(written)),
		fmt.Sprintf("write it as %q", encoded))
}

func (s *stack) reportNeverFires(rule Rule, at *cfn.Resource, cause, remedy string) {
	s.report(Error, problem{rule: rule, at: at, effect: cause + ", so it never fires", remedy: remedy})
}

// checkNotifications compares the notifications of each bucket with one another.
func (s *stack) checkNotifications() {
	// The other pipelines' notifications count too, even if they are not being checked.
	byBucket := map[string][]wiring.Trigger{}
	for _, trigger := range wiring.Triggers(s.Template) {
		if trigger.Kind == wiring.Notification {
			byBucket[trigger.Bucket] = append(byBucket[trigger.Bucket], trigger)
		}
	}
	for _, trigger := range s.triggers {
		if trigger.Kind != wiring.Notification {
			continue
		}
		onBucket := byBucket[trigger.Bucket]
		if len(onBucket) > maxNotifications {
			s.report(Error, problem{
				rule: overlappingFilters,
				at:   trigger.Owner,
				effect: fmt.Sprintf("the bucket has %d notifications and S3 takes %d, so the deploy fails",
					len(onBucket), maxNotifications),
				remedy: "use fewer, or send the bucket's events to EventBridge",
			})
			continue
		}
		s.checkOverlap(trigger, onBucket)
		s.checkMultipart(trigger, onBucket)
	}
}

// checkOverlap takes a list that holds the trigger itself.
func (s *stack) checkOverlap(trigger wiring.Trigger, onBucket []wiring.Trigger) {
	passedItself := false
	for _, other := range onBucket {
		if !passedItself && sameNotification(trigger, other) {
			passedItself = true
			continue
		}
		if overlap(trigger, other) {
			filters := sortedSet([]string{trigger.Filters[0].String(), other.Filters[0].String()})
			s.report(Error, problem{
				rule: overlappingFilters,
				at:   trigger.Owner,
				effect: fmt.Sprintf("the filters %q and %q overlap for the same events, so S3 refuses them at deploy",
					filters[0], filters[len(filters)-1]),
				remedy: "narrow one of them, or send one notification to a topic and subscribe both",
			})
		}
	}
}

func sameNotification(a, b wiring.Trigger) bool {
	return a.Prefix == b.Prefix && a.Suffix == b.Suffix && a.Destination.Text() == b.Destination.Text() &&
		slices.Equal(a.Events, b.Events)
}

// overlap follows S3, for two notifications on one bucket: event types, prefixes and suffixes must all overlap.
func overlap(a, b wiring.Trigger) bool {
	first, second := a.Filters[0], b.Filters[0]
	return eitherWay(strings.HasPrefix, first.Prefix(), second.Prefix()) &&
		eitherWay(strings.HasSuffix, first.Suffix(), second.Suffix()) &&
		slices.ContainsFunc(a.Events, func(event string) bool { return firesOn(b, event) })
}

func eitherWay(test func(a, b string) bool, a, b string) bool { return test(a, b) || test(b, a) }

func firesOn(trigger wiring.Trigger, event string) bool {
	return slices.ContainsFunc(trigger.Events, func(own string) bool { return policy.Intersect(own, event) })
}

// checkMultipart lets another of the bucket's notifications take the uploads that this one leaves.
func (s *stack) checkMultipart(trigger wiring.Trigger, onBucket []wiring.Trigger) {
	if slices.ContainsFunc(trigger.Events, isUnknown) {
		s.unjudged(missesMultipart, trigger.Owner, "the events that fire it are set at deploy")
		return
	}
	takesMultipart := func(other wiring.Trigger) bool {
		return firesOn(other, wiring.MultipartUpload) &&
			strings.HasPrefix(trigger.Prefix, other.Prefix) && strings.HasSuffix(trigger.Suffix, other.Suffix)
	}
	if !firesOn(trigger, wiring.PutUpload) || slices.ContainsFunc(onBucket, takesMultipart) {
		return
	}
	remedy := "use the event " + wiring.AnyUpload
	if trigger.Kind != wiring.Notification {
		remedy = "match CompleteMultipartUpload too"
	}
	s.report(Warning, problem{
		rule: missesMultipart,
		at:   trigger.Owner,
		effect: "it does not fire for multipart uploads, which the AWS CLI makes of every file from 8 MiB, " +
			"so those are never processed",
		remedy: remedy,
	})
}
