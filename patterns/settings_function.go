package patterns

import (
	"fmt"
	"path"
	"path/filepath"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/functions/contract"
)

var functionSettings = []*Setting{
	{
		Name: "timeout", Kind: "DURATION", Field: "Timeout", Shown: true,
		Question: "Function timeout:",
		About:    "How long one invocation may run. The timeouts of queues and workflows follow from it.",
		Limits:   fmt.Sprintf("%s, and %s with object-lambda.", settings.TimeoutRange, settings.ObjectLambdaTimeoutRange),
	},
	{
		Name: "memory", Kind: "MB", Field: "MemoryMB", Shown: true,
		Question: "Function memory, in MB:",
		About:    "Memory in MB. CPU and network speed grow with it.",
		Limits:   fmt.Sprintf("%s.", settings.MemoryRange),
		units:    []string{"mb"},
	},
	{
		Name: "tmp", Kind: "MB", Field: "TmpMB",
		About:  "The size of the function's /tmp in MB, which Lambda calls ephemeral storage.",
		Limits: fmt.Sprintf("%s.", settings.TmpRange),
		units:  []string{"mb"},
	},
	{
		Name: "arch", Kind: "NAME", Field: "Arch",
		Choices:  []Choice{{"arm64", "A fifth cheaper"}, {"x86_64", "For code that needs it"}},
		Question: "Processor:",
		About:    "The function's processor. Any machine can build for either.",
	},
	{
		Name: "include", Kind: "PATH", List: true, Field: "Include",
		About: "A file or folder of the project to ship with the function, at the same relative path.",
		Limits: fmt.Sprintf("With the code and the layers, at most %d MiB. "+
			"A program must be built for Linux, and for --arch.", gobuild.LargestPackage>>20),
		clean: func(name string) string {
			if name == "" {
				return ""
			}
			return path.Clean(filepath.ToSlash(name))
		},
	},
	{
		Name: "layer", Kind: "ARN", List: true, Field: "Layers",
		About:  "A version of a Lambda layer to add to the function.",
		Limits: fmt.Sprintf("Up to %d, in the stack's region.", settings.MostLayers),
	},
	{
		Name: "log-retention", Kind: "DAYS", Field: "LogRetentionDays",
		Question: "Days to keep logs:",
		About:    "How many days CloudWatch keeps the logs.",
		Limits:   "One of CloudWatch's periods, such as 7, 14, 30, 90 or 365.",
		units:    []string{"days", "d"},
	},
}

var (
	forQueues   = forPatterns(settings.Pattern.Queued)
	forDelivery = &need{"pattern", "with --pattern direct or stepfunctions, or with --via eventbridge",
		func(a Answers) bool { return a.Pipeline.Pattern.Async() || a.Pipeline.UsesEventBridge() }}
)

var deliverySettings = []*Setting{
	{
		Name: "via", Kind: "NAME", Field: "Via", needs: forUploads,
		Choices: []Choice{
			{"notification", "A bucket notification"},
			{"eventbridge", "An EventBridge rule, for uploads that another trigger takes already"},
		},
		Question: "How should the pipeline hear of uploads?",
		About:    "How the pipeline hears of uploads.",
		Limits:   "Use eventbridge when another trigger takes the same uploads. A workflow always uses it.",
	},
	{
		Name: "retries", Kind: "N", Field: "Retries", Shown: true,
		needs:    forPatterns(func(p settings.Pattern) bool { return p.Async() || p.HasSteps() }),
		Question: "Retries after the function fails:",
		About:    "How often a failed object is tried again before it goes to the failure queue.",
		Limits: fmt.Sprintf("%s with direct, and %s with stepfunctions, where the default is %d.",
			settings.AsyncRetriesRange, settings.WorkflowRetriesRange, settings.StepFunctions.DefaultRetries()),
		derive: func(before Answers, a *Answers, _ Given) {
			was := before.Pipeline
			// A value of the user's own outlives a change of pattern, and a default does not.
			if was.Pattern.Queued() || was.Pattern.OnRead() || was.Retries == was.Pattern.DefaultRetries() {
				a.Pipeline.Retries = a.Pipeline.Pattern.DefaultRetries()
			}
		},
	},
	{
		Name: "retry-for", Kind: "DURATION", Field: "RetryFor", Shown: true, needs: forPatterns(settings.Pattern.BacksOff),
		Question: "Longest outage to ride out:",
		About:    "The time over which the tries back off. A shorter outage sends nothing to the failure queue.",
		Limits:   fmt.Sprintf("%s. It takes three tries to fill it, since the second comes within 30 seconds.", settings.RetryForRange),
	},
	{
		Name: "max-event-age", Kind: "DURATION", Field: "MaxEventAge", needs: forDelivery,
		Question: "Longest wait for delivery:",
		About:    "An event that is still undelivered after this long goes to the failure queue.",
		Limits:   fmt.Sprintf("%s with direct, and %s otherwise.", settings.AsyncEventAgeRange, settings.RuleEventAgeRange),
	},
	{
		Name: "batch-size", Kind: "N", Field: "BatchSize", Shown: true, needs: forQueues,
		Question: "Messages in a batch:",
		About:    "The most messages in one invocation. They share its timeout and memory.",
		Limits:   fmt.Sprintf("%s. More than %d need a batch window.", settings.BatchSizeRange, settings.LargestUnwindowedBatch),
	},
	{
		Name: "batch-window", Kind: "DURATION", Field: "BatchWindow", needs: forQueues,
		Question: "Time to wait for a batch to fill:",
		About:    "How long Lambda waits for a batch to fill.",
		Limits:   fmt.Sprintf("%s.", settings.BatchWindowRange),
	},
	{
		Name: "max-receive-count", Kind: "N", Field: "MaxReceiveCount", Shown: true, needs: forQueues,
		Question: "Tries before a message goes to the failure queue:",
		About:    "How often a message is tried before it goes to the failure queue.",
		Limits:   fmt.Sprintf("%s. Throttled tries count, so AWS advises 5 or more.", settings.ReceiveCountRange),
	},
	{
		Name: "max-concurrency", Kind: "N", Field: "MaxConcurrency", needs: forQueues,
		Question: "Most batches at once (none for no cap):",
		About: fmt.Sprintf("The most batches that run at once. Each works on up to %d messages at a time.",
			contract.ObjectsAtOnce),
		Limits: fmt.Sprintf("%s, or none.", settings.ConcurrencyRange),
		bind:   orNone("MaxConcurrency"),
	},
}
