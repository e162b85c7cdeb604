package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/s3lambda/s3lambda/internal/inspect/account"
	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// compareNotifications compares the template's triggers on one bucket with what the bucket has now.
func (r *Report) compareNotifications(
	ctx context.Context, s *stack, live Live, deployed account.Resources, bucket string, triggers []wiring.Trigger,
) error {
	present, toEventBridge, err := live.Notifications(ctx, bucket)
	if err != nil {
		return err
	}

	// A notification is the stack's own if it leads to one of the stack's destinations. Its id proves
	// nothing, as the CDK's custom resource erases those of other stacks.
	isNamed := map[string]bool{}
	for _, trigger := range triggers {
		isNamed[destinationID(trigger.Destination.Text())] = true
	}
	others := slices.DeleteFunc(slices.Clone(present), func(n account.Notification) bool {
		id := destinationID(n.DestinationARN)
		return isDeployed(deployed, id) || isNamed[id]
	})

	sending := s.findEventSources().sending
	for _, trigger := range triggers {
		switch trigger.Kind {
		case wiring.Notification:
			s.checkNeighbours(trigger, bucket, others)
			if s.IsDeployed() {
				s.checkStillThere(trigger, bucket, deployed, present)
			}
		case wiring.Rule:
			r.settle(s.Stack, eventBridgeOff, trigger.Owner)
			_, isSetByTemplate := sending[trigger.Bucket]
			// The next deploy decides for a bucket whose notifications the template sets.
			if !toEventBridge && (s.IsDeployed() || !isSetByTemplate) {
				s.reportEventBridgeOff(trigger)
			}
		}
	}
	return nil
}

// checkNeighbours finds an overlap with the notifications that others have put on the bucket.
func (s *stack) checkNeighbours(trigger wiring.Trigger, bucket string, others []account.Notification) {
	remedy := "narrow one of the filters, or take the events from EventBridge, where rules may overlap"
	if pipeline := s.pipelineOf[trigger.Destination.Target()]; pipeline != "" {
		remedy += ": s3lambda update --pipeline " + pipeline + " --via eventbridge"
	} else {
		remedy += "; in a generated project, that is --via eventbridge"
	}
	for _, other := range others {
		if overlap(trigger, other.Trigger) {
			s.report(Error, problem{
				rule: overlappingFilters,
				at:   trigger.Owner,
				effect: fmt.Sprintf("%s already sends %q to %s, which overlaps %q, so S3 refuses the deploy",
					bucket, other.Filters[0], other.DestinationARN, trigger.Filters[0]),
				remedy: remedy,
			})
		}
	}
}

// checkStillThere finds a deployed notification that something has since removed from the bucket.
func (s *stack) checkStillThere(trigger wiring.Trigger, bucket string, deployed account.Resources, present []account.Notification) {
	if !trigger.Filters[0].IsLiteral() || !trigger.Destination.Known() {
		return
	}
	wanted := destinationID(trigger.Destination.Text())
	if own := trigger.Destination.Target(); own != nil {
		wanted = deployedDestinationID(own.Type, deployed.PhysicalID(own.ID))
	}
	isThere := slices.ContainsFunc(present, func(n account.Notification) bool {
		return destinationID(n.DestinationARN) == wanted && overlap(trigger, n.Trigger)
	})
	if !isThere {
		s.report(Error, problem{
			rule: triggerMissing,
			at:   trigger.Owner,
			effect: fmt.Sprintf("%s no longer sends %q to %s, so those uploads are not processed",
				bucket, trigger.Filters[0], label(trigger.Destination.Target(), trigger.Destination.Text())),
			remedy: "find what replaced the bucket's notifications, and put this one back",
		})
	}
}
