package patterns

import (
	"fmt"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/constructs/settings"
)

var (
	forGlue = &need{"glue", "with --glue", func(a Answers) bool { return a.Pipeline.Glue != nil }}
	forCSV  = &need{"glue-format", "with --glue and --glue-format csv", func(a Answers) bool {
		return a.Pipeline.Glue != nil && a.Pipeline.Glue.Format == settings.CSV
	}}
	forText = &need{"glue-format", "with --glue and --glue-format csv or json", func(a Answers) bool {
		return a.Pipeline.Glue != nil && a.Pipeline.Glue.Format != settings.Parquet
	}}
	forSchedule = &need{"glue", "with --glue, unless a workflow runs the job", func(a Answers) bool {
		return a.Pipeline.Glue != nil && !a.Pipeline.Pattern.HasSteps()
	}}
	forExistingNetwork = &need{
		"glue-network",
		"with --glue and --glue-network existing (to put the function in a VPC, see --function-vpc-id)",
		func(a Answers) bool {
			return a.Pipeline.Glue != nil && a.Pipeline.Glue.Network.Kind == settings.ExistingNetwork
		},
	}
)

func forTarget(target settings.GlueTarget) *need {
	met := func(a Answers) bool { return a.Pipeline.Glue != nil && a.Pipeline.Glue.Target == target }
	return &need{"glue", "with --glue " + string(target), met}
}

var glueSettings = []*Setting{
	{
		Name: "glue", Kind: "TARGET", Field: "Glue.Target", Shown: true, Choices: targetChoices,
		Question: fmt.Sprintf("Load objects with a Glue job too (from $%.3f a run)?", 2*GlueWorkerHour.USD/60),
		About:    "Adds a Glue job that loads each object's rows into a target.",
		Limits:   "With stepfunctions it runs for each object; otherwise on a schedule.",
		noun:     "target",
		bind:     bindTarget,
	},
	{
		Name: "glue-format", Kind: "NAME", Basic: true, Field: "Glue.Format", Shown: true, needs: forGlue,
		Choices: []Choice{
			{"csv", "Separated fields, such as CSV or TSV"},
			{"json", "Objects, on lines or in an array"},
			{"parquet", "Typed columns"},
		},
		Question: "What do the objects hold?",
		About:    "What the objects hold. A malformed one fails the run, by name.",
	},
	{
		Name: "glue-columns", Kind: "DDL", Basic: true, Field: "Glue.Columns", Shown: true, needs: forGlue,
		Question: "Columns, such as id BIGINT, at TIMESTAMP (empty for none):",
		About:    "The columns' names and types, such as `id BIGINT, at TIMESTAMP`.",
		Limits:   "Spark's types. They also find the header, and make the catalog table or the sample DDL.",
	},
	{
		Name: "glue-partition", Kind: "COLUMN", List: true, Field: "Glue.Partitions", needs: forTarget(settings.GlueS3),
		Question: "Columns to partition by (empty for none):",
		About:    "A declared column by which the Parquet files are put in folders.",
		Limits:   "A DATE, STRING, BOOLEAN or integer column.",
		clean:    folded,
	},
	{
		Name: "glue-encoding", Kind: "NAME", Field: "Glue.Encoding", needs: forText,
		Question: "Text encoding:",
		About:    "The encoding of the objects' text.",
		Limits:   "Such as utf-8, utf-16, cp1252, iso-8859-2, cp932 or gbk.",
		clean:    cleanEncoding,
	},
	{
		Name: "glue-separator", Kind: "CHARACTER", Field: "Glue.Separator", needs: forCSV,
		Question: "CSV separator:",
		About:    "The character between CSV fields.",
		Limits:   "One character, or the word tab.",
		bind:     bindSeparator,
	},
	{
		Name: "glue-quoting", Kind: "NAME", Field: "Glue.Quoting", needs: forCSV,
		Choices: []Choice{
			{"usual", "As double, but between tabs only a pair around a whole field"},
			{"double", "A quote in a quoted field is doubled"},
			{"backslash", "A quote in a quoted field follows a backslash"},
			{"none", "Every quote is text"},
		},
		Question: "How are CSV fields quoted?",
		About:    "How a CSV field that holds a separator, a quote or a line break is marked.",
	},
	{
		Name: "glue-no-header", Field: "Glue.NoHeader", needs: forCSV,
		About: "The CSV files have no header; their fields are the declared columns, in order.",
	},
	{
		Name: "glue-decimal-mark", Kind: "CHARACTER", Field: "Glue.DecimalMark", needs: forGlue,
		Question: "Decimal mark, . or , (empty refuses numbers with two readings):",
		About:    "The decimal mark. Without one, a number with two readings, such as 1,234, is refused.",
		Limits:   "A point or a comma.",
	},
	{
		Name: "glue-date-format", Kind: "FORMAT", List: true, Field: "Glue.DateFormats", needs: forGlue,
		About:  "A further way in which dates are written, such as %d/%m/%Y.",
		Limits: "strptime's notation, or epoch-seconds, epoch-millis or epoch-micros.",
	},
	{
		Name: "glue-null", Kind: "WORD", List: true, Field: "Glue.NullWords", needs: forGlue,
		About: "A value that stands for null in every column, such as NULL.",
	},
	{
		Name: "glue-round", Field: "Glue.Round", needs: forGlue,
		About: "Rounds a value that has more decimals than its column, in place of refusing its object.",
	},
	{
		Name: "glue-worker-type", Kind: "TYPE", Field: "Glue.WorkerType", needs: forGlue,
		Question: "Glue worker type:",
		About:    "The size of each worker. G.2X has twice the cores, memory and price of G.1X.",
		Limits:   settings.OrList(settings.WorkerTypes) + ". The R types have more memory.",
		clean:    strings.ToUpper,
	},
	{
		Name: "glue-workers", Kind: "N", Field: "Glue.Workers", Shown: true, needs: forGlue,
		Question: "Glue workers:",
		About:    "Workers in a run, each billed by the second. One of them is Spark's driver.",
		Limits:   fmt.Sprintf("%s.", settings.GlueWorkersRange),
	},
	{
		Name: "glue-timeout", Kind: "DURATION", Field: "Glue.Timeout", Shown: true, needs: forGlue,
		Question: "Glue timeout:",
		About:    "Ends a run, and so caps its cost. Waiting for its turn does not count.",
		Limits:   fmt.Sprintf("%s.", settings.GlueTimeoutRange),
	},
	{
		Name: "glue-max-runs", Kind: "N", Field: "Glue.MaxRuns", needs: forGlue,
		Question: "Most Glue runs at once:",
		About:    "The most runs that a workflow has going at once; others wait. A schedule has one.",
		Limits:   fmt.Sprintf("%s.", settings.GlueRunsRange),
	},
	{
		Name: "glue-schedule", Kind: "SCHEDULE", Field: "Glue.Schedule", Shown: true, needs: forSchedule,
		Question: "Glue schedule:",
		About:    "When the job loads what is new.",
		Limits: fmt.Sprintf("hourly, daily, a duration of %dm or more, rate(...) or cron(...) in UTC.",
			settings.FewestScheduleMinutes),
		clean: cleanSchedule,
		bind:  bindSchedule,
	},
	{
		Name: "glue-network", Kind: "NAME", Basic: true, Field: "Glue.Network.Kind", Shown: true, needs: forGlue,
		Choices: []Choice{
			{"none", "Glue's own; free"},
			{"new", fmt.Sprintf("An isolated VPC; $%.2f a month if the job needs an endpoint",
				EndpointHour.USD*HoursPerMonth)},
			{"existing", "Your VPC, with endpoints at that price if it lacks them"},
		},
		Question: "Which network should the job run in?",
		About:    "Where the workers run. In a VPC they get the routes that they need.",
		Limits:   "With --glue jdbc or --vpc-id the default is existing.",
		derive: func(_ Answers, a *Answers, given Given) {
			if a.Pipeline.Glue.Target == settings.GlueJDBC || given["vpc-id"] != nil {
				a.Pipeline.Glue.Network.Kind = settings.ExistingNetwork
			}
		},
	},
	{
		Name: "vpc-id", Kind: "ID", Basic: true, Field: "Glue.Network.VpcID", needs: forExistingNetwork,
		Question: "VPC id:",
		About:    "The VPC. It must have DNS support and DNS host names on.",
	},
	{
		Name: "subnet-id", Kind: "ID", Basic: true, Field: "Glue.Network.SubnetID", needs: forExistingNetwork,
		Question: "Subnet id:",
		About:    "The workers' subnet. They get no public address.",
	},
	{
		Name: "subnet-az", Kind: "ZONE", Basic: true, Field: "Glue.Network.SubnetAZ", needs: forExistingNetwork,
		Question: "The subnet's availability zone:",
		About:    "That subnet's own zone; Glue fails with any other.",
		Limits:   "`aws ec2 describe-subnets` shows it.",
	},
	{
		Name: "vpc-has", Kind: "ROUTE", Basic: true, List: true, Field: "Glue.Network.Has", needs: forExistingNetwork,
		Question: "Routes that it has already, of " + strings.Join(settings.GlueRoutes, " ") + " (empty for none):",
		About:    "The NAT or endpoints that the subnet has already. The rest are created.",
		Limits:   fmt.Sprintf("Any of %s.", settings.OrList(settings.GlueRoutes)),
		clean:    folded,
	},
	{
		Name: "route-table-id", Kind: "ID", Basic: true, Field: "Glue.Network.RouteTableID", needs: forExistingNetwork,
		Question: "The subnet's route table id:",
		About:    "That subnet's own route table, which gets the S3 endpoint.",
		Limits:   "It may be empty if the subnet has s3 or nat.",
	},
}

var targetChoices = []Choice{
	{"none", "No Glue job"},
	{string(settings.GlueS3), "Parquet files in the output bucket"},
	{string(settings.GlueJDBC), "A table in PostgreSQL or Redshift"},
	{string(settings.GlueS3Tables), "An Iceberg table in S3 Tables"},
}

// bindTarget adds or removes the whole job.
func bindTarget(a *Answers) binding {
	parse := func(text string) (*settings.Glue, error) {
		switch {
		case text == "none":
			return nil, nil
		case a.Pipeline.Glue == nil:
			return settings.NewGlue(settings.GlueTarget(text)), nil
		}
		a.Pipeline.Glue.Target = settings.GlueTarget(text)
		return a.Pipeline.Glue, nil
	}
	return scalar(&a.Pipeline.Glue, parse, func(glue *settings.Glue) string {
		if glue == nil {
			return "none"
		}
		return string(glue.Target)
	})
}

func bindSeparator(a *Answers) binding {
	parse := func(text string) (string, error) {
		if folded(text) == "tab" || text == `\t` {
			return "\t", nil
		}
		return text, nil
	}
	return scalar(a.field("Glue.Separator").Addr().Interface().(*string), parse, func(separator string) string {
		if separator == "\t" {
			return "tab"
		}
		return separator
	})
}

// cleanEncoding takes utf8 and UTF_16 for utf-8 and utf-16.
func cleanEncoding(text string) string {
	if bits, isUTF := strings.CutPrefix(folded(text), "utf"); isUTF {
		return "utf-" + strings.ReplaceAll(strings.TrimLeft(bits, "-_"), "_", "-")
	}
	return folded(text)
}

// bindSchedule reads the clock, which is right only for a schedule that is being typed.
func bindSchedule(a *Answers) binding {
	parse := func(text string) (string, error) {
		if settings.ScheduleHasEnded(text, time.Now()) {
			return "", fmt.Errorf("%s never starts a run, as all its days are past; use * or a later year", text)
		}
		return text, nil
	}
	return scalar(a.field("Glue.Schedule").Addr().Interface().(*string), parse, verbatim)
}

// cleanSchedule turns a word or a duration into EventBridge's rate. Anything
// else is left for settings.ValidateSchedule.
func cleanSchedule(text string) string {
	every, known := map[string]time.Duration{"hourly": time.Hour, "daily": 24 * time.Hour}[folded(text)]
	if !known {
		every, _ = ParseDuration(text)
	}
	for _, unit := range []struct {
		name   string
		length time.Duration
	}{{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}} {
		if every == unit.length {
			return "rate(1 " + unit.name + ")"
		}
		if every > 0 && every%unit.length == 0 {
			return fmt.Sprintf("rate(%d %ss)", every/unit.length, unit.name)
		}
	}
	return text
}
