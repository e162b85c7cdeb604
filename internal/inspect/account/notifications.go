package account

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/s3lambda/s3lambda/internal/inspect/wiring"
)

// Notification is one that a real bucket has.
type Notification struct {
	wiring.Trigger
	DestinationARN string
}

// Notifications lists a bucket's, and reports whether it also sends its events to EventBridge.
func (a *Account) Notifications(ctx context.Context, bucket string) (all []Notification, toEventBridge bool, _ error) {
	live, err := a.S3.GetBucketNotificationConfiguration(ctx, &s3.GetBucketNotificationConfigurationInput{Bucket: &bucket})
	if err != nil {
		return nil, false, err
	}
	for _, c := range live.LambdaFunctionConfigurations {
		all = append(all, newNotification(c.LambdaFunctionArn, c.Events, c.Filter))
	}
	for _, c := range live.QueueConfigurations {
		all = append(all, newNotification(c.QueueArn, c.Events, c.Filter))
	}
	for _, c := range live.TopicConfigurations {
		all = append(all, newNotification(c.TopicArn, c.Events, c.Filter))
	}
	return all, live.EventBridgeConfiguration != nil, nil
}

func newNotification(destination *string, events []types.Event, filter *types.NotificationConfigurationFilter) Notification {
	// S3 gives the names back as "Prefix" and "Suffix".
	rules := map[string]string{}
	if filter != nil && filter.Key != nil {
		for _, rule := range filter.Key.FilterRules {
			rules[strings.ToLower(string(rule.Name))] = aws.ToString(rule.Value)
		}
	}

	notification := Notification{DestinationARN: aws.ToString(destination)}
	notification.Filters = []wiring.Filter{wiring.NotificationFilter(rules["prefix"], rules["suffix"])}
	for _, event := range events {
		notification.Events = append(notification.Events, string(event))
	}
	return notification
}
