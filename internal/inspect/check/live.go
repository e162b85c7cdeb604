package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/internal/inspect/account"
	"github.com/s3lambda/s3lambda/internal/inspect/cfn"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// Live compares templates with the real buckets.
type Live struct {
	*account.Account
	// Stack is the name under which the template is or will be deployed, if that is not its own.
	Stack string
	// Limit bounds each listing, in keys.
	Limit int
}

// TryLive tries the filters on the keys of their buckets, and on the notifications that those have now.
func (r *Report) TryLive(ctx context.Context, live Live) error {
	for _, s := range r.defaults {
		if err := r.tryLive(ctx, s, live); err != nil {
			return err
		}
	}
	r.noteIfNoKeysTried()
	return nil
}

func (r *Report) tryLive(ctx context.Context, s *stack, live Live) error {
	triggers := map[string][]wiring.Trigger{}
	for _, trigger := range s.triggers {
		if trigger.Kind != wiring.Schedule {
			triggers[trigger.Bucket] = append(triggers[trigger.Bucket], trigger)
		}
	}
	if len(triggers) == 0 {
		return nil
	}
	deployed, stackErr := live.ListResources(ctx, cmp.Or(live.Stack, s.Stack))
	if stackErr != nil && !errors.Is(stackErr, account.ErrNoStack) {
		return stackErr
	}

	live.AddForeign(s.manifest)
	realNames := map[string]string{}
	awaitsDeploy := false
	for _, bucket := range slices.Sorted(maps.Keys(triggers)) {
		owner := triggers[bucket][0].Owner
		own := s.Named("arn:aws:s3:::" + bucket)
		switch {
		case own != nil && deployed.PhysicalID(own.ID) == "":
			awaitsDeploy = true
			s.unjudged(matchesNothing, owner, "%s is not deployed yet, so it has no keys to try", own.Path)
			continue
		case own != nil:
			realNames[bucket] = deployed.PhysicalID(own.ID)
		case bucket == wiring.AnyBucket || !cfn.IsLiteral(bucket):
			s.unjudged(matchesNothing, owner, "the template does not name its bucket; use --keys or --parameter")
			continue
		default:
			realNames[bucket] = bucket
		}
		// Only its owner may read a bucket's notifications.
		if _, isForeign := live.Foreign[bucket]; isForeign {
			continue
		}
		if err := r.compareNotifications(ctx, s, live, deployed, realNames[bucket], triggers[bucket]); err != nil {
			return fmt.Errorf("the bucket %s: %w", realNames[bucket], err)
		}
	}
	// The wrong region or profile must not look like a pass.
	if awaitsDeploy && stackErr != nil && len(realNames) == 0 {
		return stackErr
	}

	matches := slices.DeleteFunc(s.keyMatches(), func(m *KeyMatch) bool { return realNames[m.bucket] == "" })
	for _, m := range matches {
		if err := m.tryBucket(ctx, live, realNames[m.bucket]); err != nil {
			return fmt.Errorf("the bucket %s: %w", realNames[m.bucket], err)
		}
	}
	r.concludeKeys(s, matches)
	return nil
}

// tryBucket lists under each prefix, which a bounded listing of the whole bucket might never
// reach. If nothing matches there, it looks elsewhere for the reason.
func (m *KeyMatch) tryBucket(ctx context.Context, live Live, bucket string) error {
	prefixes := m.prefixesToList()
	for _, prefix := range prefixes {
		partial, err := live.list(ctx, bucket, prefix, m.try)
		if err != nil {
			return err
		}
		m.Partial = m.Partial || partial
	}
	// Another account lets only the prefixes be listed.
	if m.Matched > 0 || prefixes[0] == "" || live.Foreign[bucket].Account != "" {
		return nil
	}
	// No key out there can match, so it does not matter if this listing is cut short.
	_, err := live.list(ctx, bucket, "", func(key string) {
		if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			m.try(key)
		}
	})
	return err
}

// prefixesToList covers every key that could match, and none of them twice.
func (m *KeyMatch) prefixesToList() []string {
	var prefixes []string
	for _, filter := range m.filters {
		if filter.IgnoreCase {
			return []string{""}
		}
		prefixes = append(prefixes, filter.Prefix())
	}
	return account.Outermost(prefixes)
}

// list visits up to Limit keys, and reports whether there are more.
func (l Live) list(ctx context.Context, bucket, prefix string, visit func(key string)) (partial bool, err error) {
	const maxPageKeys = 1000
	count := 0
	for page, err := range l.List(ctx, bucket, prefix, min(l.Limit+1, maxPageKeys)) {
		if err != nil {
			return false, err
		}
		for _, object := range page {
			if count++; count > l.Limit {
				return true, nil
			}
			visit(object.Key)
		}
	}
	return false, nil
}
