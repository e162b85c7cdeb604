package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/s3lambda/s3lambda/constructs/gobuild"
	"github.com/s3lambda/s3lambda/constructs/settings"
)

// Groups has the titles under which help lists the settings.
var Groups = []string{"Code and input", "Function", "Delivery and retries", "Results", "Stack", "Function in a VPC", "Glue", "Glue targets"}

// Settings lists every setting, in the order asked. Each comes after those that it needs.
var Settings = slices.Concat(
	inGroup("Code and input", basicSettings), inGroup("Glue", glueSettings), inGroup("Glue targets", targetSettings),
	inGroup("Function", functionSettings), inGroup("Delivery and retries", deliverySettings), inGroup("Results", resultSettings),
	inGroup("Function in a VPC", vpcSettings), inGroup("Stack", stackSettings),
)

func inGroup(title string, members []*Setting) []*Setting {
	for _, s := range members {
		s.Group = cmp.Or(s.Group, title)
	}
	return members
}

var forUploads = forPatterns(settings.Pattern.OnUpload)

var withBucket = &need{"bucket", "with --bucket", func(a Answers) bool { return !a.field("Bucket").IsZero() }}

var basicSettings = []*Setting{
	{
		Name: "pattern", Kind: "NAME", Basic: true, Field: "Pattern", Shown: true, Choices: patternChoices(),
		Question: "How should your code be run?",
		About:    "How objects reach your code.",
		Limits:   "`s3lambda compare` sets the patterns side by side.",
		noun:     "pattern",
	},
	{
		Name: "starter", Kind: "NAME", Basic: true, Initial: true, Choices: starterChoices(), needs: forUploads,
		Question: "What should happen to each object?",
		About:    "The code that the pipeline starts with. It also sets the filter and sizes to suit.",
		Limits:   "The default is checksum or, with --glue, none.",
		noun:     "starter",
		bind:     bindStarter,
	},
	{
		Name: "language", Kind: "NAME", Basic: true, Field: "Language",
		Choices:  []Choice{{"go", "Starts fastest, and has every starter"}, {"python", "Python " + gobuild.PythonVersion + ", with wheels from requirements.txt"}},
		Question: "Which language is your code in?",
		About:    "The language of your code. The stack is Go in both.",
		Limits:   "A consumer or a step can have another, as in --step resize:python.",
	},
	{
		Name: "consumer", Kind: "NAME", Basic: true, List: true, Field: "Consumers", needs: forPatterns(settings.Pattern.HasConsumers),
		Question: "Names of the consumers:",
		About:    "Each consumer gets every upload, and has its own queue, code and output prefix.",
		Limits:   fmt.Sprintf("%s names of a-z, 0-9 and -.", settings.NamesRange),
		start:    []string{"first", "second"},
		clean:    folded,
		bind:     bindConsumers,
	},
	{
		Name: "step", Kind: "NAME", Basic: true, List: true, Field: "Steps", needs: forPatterns(settings.Pattern.HasSteps),
		Question: "Names of the steps, in order (empty for one step):",
		About:    "The workflow's steps, in order. Each has its own code and function.",
		Limits:   fmt.Sprintf("Up to %d names of a-z, 0-9 and -. With --glue, the step named glue runs the job.", settings.NamesRange.Max),
		clean:    folded,
		bind:     bindSteps,
	},
	{
		Name: "from", Kind: "PIPELINE", Field: "From",
		About:  "Another pipeline, whose results this one reads in place of the input bucket.",
		Limits: "A circle of pipelines is refused.",
		clean:  folded,
	},
	{
		Name: "bucket", Kind: "NAME", Basic: true, Field: "Bucket",
		Question: "Existing bucket to read (empty for the stack's own):",
		About:    "An existing bucket to read. If it is empty, the stack's own input bucket is read.",
		Limits:   "Without --topic, it must be in the stack's region. Its policy and its other triggers stay as they are.",
		needs: &need{"from", "without --from", func(a Answers) bool {
			return a.Pipeline.From == "" || a.isShared("Bucket")
		}},
	},
	{
		Name: "bucket-key", Kind: "ARN", Basic: true, Field: "BucketKey",
		Question: "ARN of its customer managed key (empty if none):",
		About:    "The customer managed key that encrypts the existing bucket, if any.",
		Limits:   "The key's policy must let the account's IAM policies grant its use, as the default policy does.",
		needs:    withBucket,
	},
	{
		Name: "bucket-account", Kind: "ID", Basic: true, Field: "BucketAccount", needs: withBucket,
		Question: "Account that owns the bucket (empty for the stack's own):",
		About:    "The account that owns the existing bucket, if it is another. The stack then never touches the bucket.",
		Limits:   "`s3lambda access` prints what its owner must add.",
	},
	{
		Name: "topic", Kind: "ARN", Basic: true, Field: "Topic",
		Question: "SNS topic that already gets the bucket's notifications (empty if none):",
		About:    "An SNS topic, in any account or region, that already gets the existing bucket's notifications.",
		Limits:   "The pipeline subscribes to it, and skips the events of other buckets.",
		needs:    &need{"bucket", "with an existing bucket", func(a Answers) bool { return a.Config.InputOf(a.Pipeline).Existing != "" }},
	},
	{
		Name: "prefix", Kind: "TEXT", Basic: true, List: true, Field: "Prefixes", Shown: true,
		Question: "Key prefixes, such as uploads/, photos/ (empty for all):",
		About:    "Only keys that start with one of these are read. With none, every key is.",
		Limits:   "A prefix is plain text: letter case counts, and there are no wildcards.",
	},
	{
		Name: "suffix", Kind: "TEXT", Basic: true, List: true, Field: "Suffixes", Shown: true, needs: forUploads,
		Question: "Key suffixes, such as .csv .json (empty for all):",
		About:    "Only keys that end with one of these are read. With none, every key is.",
		Limits:   "A suffix is plain text: .csv does not match .CSV, and no suffix may end with another.",
	},
	{
		Name: "match", Kind: "GLOB", List: true, Field: "Match", needs: forUploads,
		About:  "Only keys that match one of these are read, such as AWSLogs/*/CloudTrail/**.",
		Limits: "A glob is for the whole key. * and ? stay within a folder, ** crosses folders, and [a-z] and {a,b} give choices.",
	},
	{
		Name: "exclude", Kind: "GLOB", List: true, Field: "Exclude", needs: forUploads,
		About: "Keys that match one of these are passed over, such as **/*.tmp.",
	},
	{
		Name: "alarm-email", Group: "Stack", Kind: "ADDRESS", Basic: true, Field: "AlarmEmail", Shown: true,
		Question: "E-mail address for alarms (empty for none):",
		About:    "The address that gets every alarm, once its owner confirms the mail from AWS.",
	},
}

var resultSettings = []*Setting{
	{
		Name: "no-output", Field: "NoOutput", needs: forUploads,
		About: "The code stores no results in S3, so it gets no output bucket.",
		derive: func(_ Answers, a *Answers, given Given) {
			// Whoever names a place for results wants them, whatever the starter says.
			if strings.Join(given["output-prefix"], "") != "" {
				a.Pipeline.NoOutput = false
			}
		},
	},
	{
		Name: "output-prefix", Kind: "TEXT", Field: "OutputPrefix",
		Question: "Prefix for results in the input bucket (empty for a bucket of their own):",
		About:    "Results go under this prefix of the input bucket. If it is empty, they get a bucket of their own.",
		Limits:   "Neither it nor an input prefix may start with the other.",
		needs: &need{"glue", "where results are stored: on upload, or with --glue s3", func(a Answers) bool {
			return a.Pipeline.WritesResults()
		}},
	},
	{
		Name: "mirror", Field: "Mirror", needs: forUploads,
		About:  "Results follow the bucket: deleting or replacing an object removes its old results.",
		Limits: "Without it, no result is ever deleted.",
	},
	{
		Name: "notify", Field: "Notify", needs: forUploads,
		About:  "Each final outcome is an event on the account's default EventBridge bus.",
		Limits: "Its source is s3lambda. It is sent at least once.",
	},
}

var stackSettings = []*Setting{
	{
		Name: "encryption", Kind: "NAME", Field: "Encryption",
		Choices:  []Choice{{"managed", "S3's and SQS's own keys"}, {"kms", "Customer managed keys that the stack creates"}},
		Question: "Encryption of buckets and work queues:",
		About:    "Whose keys encrypt new buckets and work queues.",
		Limits:   "Topics and failure queues always use a customer managed key.",
	},
	{
		Name: "kms-key", Kind: "ARN", Field: "KMSKey",
		About:  "An existing key for the buckets, ledger, queues, topics, logs and variables. The stack then makes none.",
		Limits: "Before the first deploy, `s3lambda access` prints what its policy needs.",
	},
	{
		Name: "alarm-topic", Kind: "ARN", Field: "AlarmTopic",
		About:  "An existing SNS topic that gets every alarm, in place of the stack's own.",
		Limits: "It must be in the stack's region.",
	},
	{
		Name: "tag", Kind: "KEY=VALUE", List: true, Field: "Tags",
		About: "Tags for the stack and its resources.",
	},
	{
		Name: "disposable", Field: "Disposable",
		About:  "Destroying this stage deletes its buckets, ledger, keys and logs, with their contents.",
		Limits: "Only `update --stage NAME` takes it. An existing bucket is never touched.",
	},
	{
		Name: "expect-every", Kind: "DURATION", Field: "ExpectEvery",
		Question: "Alarm after this long with nothing processed (none for never):",
		About:    "An alarm fires when nothing has been processed for this long.",
		Limits:   fmt.Sprintf("%s, or none.", settings.ExpectEveryRange),
		bind:     orNone("ExpectEvery"),
	},
	{
		Name: "dashboard", Field: "Dashboard",
		About:  "A CloudWatch dashboard shows each pipeline's outcomes, backlog, duration and latest errors.",
		Limits: "Beyond an account's first three, it costs $3 a month.",
	},
	{
		Name: "module", Kind: "PATH",
		Question: "Go module path:",
		About:    "The path of the project's Go module.",
		Limits:   "By default it follows the folder's name.",
		bind:     func(a *Answers) binding { return scalar(&a.Module, parseModule, verbatim) },
	},
	{
		Name: "stack-name", Kind: "NAME", Field: "StackName", Shown: true,
		Question: "Stack name:",
		About:    "The CloudFormation stack's name. Another name makes a new stack beside the old one.",
		Limits:   "By default it follows the folder's name.",
	},
	{
		Name: "account", Kind: "ID", Field: "Account",
		About:  "The AWS account to deploy to. If it is empty, your AWS profile chooses.",
		Limits: "Its id, such as 123456789012.",
	},
	{
		Name: "region", Kind: "NAME", Field: "Region",
		About: "The AWS region to deploy to. If it is empty, your AWS profile chooses.",
		clean: folded,
	},
}

func patternChoices() []Choice {
	var choices []Choice
	for _, p := range All {
		choices = append(choices, Choice{p.Name, p.When})
	}
	return choices
}

// bindConsumers keeps the other fields of each consumer that stays in the list.
func bindConsumers(a *Answers) binding {
	named := func(text string) settings.Consumer {
		name, language, _ := strings.Cut(text, ":")
		consumer := settings.Consumer{Name: name}
		if i := slices.IndexFunc(a.Pipeline.Consumers, func(c settings.Consumer) bool { return c.Name == name }); i >= 0 {
			consumer = a.Pipeline.Consumers[i]
		}
		consumer.Language = cmp.Or(settings.Language(language), consumer.Language)
		return consumer
	}
	return list(&a.Pipeline.Consumers, named, func(c settings.Consumer) string { return withLanguage(c.Name, c.Language) })
}

// bindSteps keeps the other fields of each step that stays in the list.
func bindSteps(a *Answers) binding {
	named := func(text string) settings.Step {
		name, language, _ := strings.Cut(text, ":")
		step := settings.Step{Name: name}
		if i := slices.IndexFunc(a.Pipeline.Steps, func(s settings.Step) bool { return s.Name == name }); i >= 0 {
			step = a.Pipeline.Steps[i]
		} else if name == settings.GlueStepName {
			step.Kind = settings.GlueStep
		}
		step.Language = cmp.Or(settings.Language(language), step.Language)
		return step
	}
	return list(&a.Pipeline.Steps, named, func(s settings.Step) string { return withLanguage(s.Name, s.Language) })
}

func withLanguage(name string, language settings.Language) string {
	return strings.TrimSuffix(name+":"+string(language), ":")
}
