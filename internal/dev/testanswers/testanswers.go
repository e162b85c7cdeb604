// Package testanswers draws answers at random, from a seed, for property tests.
package testanswers

import (
	"math/rand/v2"

	"github.com/s3lambda/s3lambda/patterns"
)

const keyARN = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"

// Samples has values of a setting that are valid, at least in some company, and
// values that never are.
type Samples struct{ Valid, Invalid []string }

// BySetting has Samples for every setting that is no switch and has no Choices.
var BySetting = map[string]Samples{
	"consumer": {
		[]string{"Index", "import", "small-copies", "main"},
		[]string{"", "a,b", "1st", "internal"},
	},
	"bucket":     {[]string{"acme-uploads", "a.b"}, []string{"Bad_Name", "s3://acme"}},
	"bucket-key": {[]string{keyARN}, []string{"alias/aws/s3"}},
	"prefix": {
		[]string{"in/", "dt=2026/my files/", "é\"`$(x)'\\?/", "-x|<b>/"},
		[]string{"/in/", "in/*", "a\nb", "${x}"},
	},
	"suffix":            {[]string{".csv", ".tar.gz", "\"`.x"}, []string{"*.csv", ".a,.b"}},
	"match":             {[]string{"**", "**/{a,b}/*", "*[\"'$`]?\\*/**"}, []string{"/in/*", "a**", "[z-a]"}},
	"bucket-account":    {[]string{"111122223333", ""}, []string{"1234"}},
	"topic":             {[]string{"arn:aws:sns:us-east-1:111122223333:uploads", "", ""}, []string{"uploads", "arn:aws:sns:us-east-1:111122223333:a.fifo"}},
	"kms-key":           {[]string{keyARN, ""}, []string{"alias/ours"}},
	"alarm-topic":       {[]string{"arn:aws:sns:us-east-1:123456789012:on-call", ""}, []string{"on-call"}},
	"tag":               {[]string{"team=data", "cost centre=a=é/1"}, []string{"team", "aws:x=1", "a=$(b)"}},
	"disposable":        {[]string{"false"}, []string{"true"}},
	"exclude":           {[]string{"**/*.tmp", "_*/**"}, []string{"!a", "tmp/"}},
	"alarm-email":       {[]string{"ops@example.com", "o'b`x@example.com"}, []string{"ops", "a@b.c, d@e.f"}},
	"timeout":           {[]string{"1", "45s", "1m", "30m"}, []string{"0", "1801", "1.5", "soon"}},
	"memory":            {[]string{"128", "512MB", "10240"}, []string{"127", "1e3", "99999999999"}},
	"log-retention":     {[]string{"1", "90d"}, []string{"0", "31"}},
	"retries":           {[]string{"0", "1", "10"}, []string{"-1", "11"}},
	"retry-for":         {[]string{"1", "10m", "8h"}, []string{"0", "9h"}},
	"include":           {[]string{"README.md", "./config/"}, []string{"../x", "/bin/sh", ".", "kit/python"}},
	"layer":             {[]string{"arn:aws:lambda:us-east-1:123456789012:layer:tools:3"}, []string{"tools"}},
	"max-event-age":     {[]string{"60", "1h", "1d"}, []string{"59", "25h"}},
	"batch-size":        {[]string{"1", "10", "10000"}, []string{"0", "10001"}},
	"batch-window":      {[]string{"0", "5", "5m"}, []string{"-1", "301"}},
	"max-receive-count": {[]string{"1", "20"}, []string{"0", "1001"}},
	"max-concurrency":   {[]string{"2", "None", "1000"}, []string{"0", "1", "1001"}},
	"output-prefix":     {[]string{"out/", "done \"x\"/"}, []string{"/out/", "out*"}},
	"expect-every":      {[]string{"5m", "1d", "none"}, []string{"0", "1m", "8d"}},
	"glue-separator":    {[]string{";", "TAB", "'"}, []string{"", ";;", "\""}},
	"glue-columns": {
		[]string{"id BIGINT, day DATE", "day date, `a \"b\" ``c', $(x)` decimal(12, 2)"},
		[]string{"id", "id MONEY"},
	},
	"glue-partition":    {[]string{"Day", ""}, []string{"nowhere"}},
	"glue-encoding":     {[]string{"UTF8", "cp1252", "utf_16"}, []string{"", "ansi"}},
	"glue-decimal-mark": {[]string{".", ","}, []string{";"}},
	"glue-date-format":  {[]string{"%d/%m/%Y", "%b %d, '%y", "epoch-millis"}, []string{"dd/MM/yyyy"}},
	"glue-null":         {[]string{"NULL", `\N`, "n/a, \"y\""}, []string{"a\nb"}},
	"glue-worker-type":  {[]string{"g.2x", "R.1X"}, []string{"G.025X"}},
	"glue-workers":      {[]string{"2", "10"}, []string{"1", "300"}},
	"glue-timeout":      {[]string{"5m", "2d"}, []string{"60", "8d", "330s"}},
	"glue-max-runs":     {[]string{"1", "8"}, []string{"0"}},
	"glue-schedule": {
		[]string{"daily", "90m", "cron(0 6 ? * MON *)"},
		[]string{"0 6 * * *", "1m", "rate(1 hours)", "cron(0 6 30 2 ? *)", "cron(0 6 * * ? 2020)"},
	},
	"vpc-id":         {[]string{"vpc-0123456789abcdef0"}, []string{"", "default"}},
	"subnet-id":      {[]string{"subnet-0123456789abcdef0"}, []string{"", "vpc-01234567"}},
	"subnet-az":      {[]string{"us-east-1a"}, []string{"", "us-east-1"}},
	"vpc-has":        {[]string{"NAT", "s3", "glue"}, []string{"igw"}},
	"route-table-id": {[]string{"rtb-0123456789abcdef0"}, []string{"main"}},
	"jdbc-url": {
		[]string{"jdbc:postgresql://db.example.com/shop?sslmode=require", "jdbc:redshift://db.example.com:5440/dev"},
		[]string{"", "jdbc:mysql://h/d", "jdbc:postgresql://h/d?password=x"},
	},
	"jdbc-table": {[]string{"order", "Sales.Orders"}, []string{"", "a;drop", "a.b.c"}},
	"jdbc-secret": {
		[]string{
			"arn:aws:secretsmanager:us-east-1:123456789012:secret:rds!db-AbCdEf",
			"arn:aws:secretsmanager:us-east-1:123456789012:secret:db",
		},
		[]string{"", "hunter2"},
	},
	"jdbc-secret-key":            {[]string{keyARN}, []string{"alias/mine"}},
	"jdbc-user":                  {[]string{"Etl.User"}, []string{"", "a\"b"}},
	"db-security-group":          {[]string{"sg-0123456789abcdef0"}, []string{"", "default"}},
	"table-bucket":               {[]string{"my-tables"}, []string{"my_tables", "aws-data"}},
	"table-namespace":            {[]string{"1st_ns"}, []string{"", "aws_x", "a.b"}},
	"table-name":                 {[]string{"order"}, []string{"", "Events", "a-b"}},
	"step":                       {[]string{"Check", "func", "small-copies", "state"}, []string{"a,b", "1st", "internal"}},
	"from":                       {[]string{""}, []string{"main", "nowhere"}},
	"tmp":                        {[]string{"512", "2048MB"}, []string{"511", "10241"}},
	"no-output":                  {[]string{"true", "No"}, []string{"maybe"}},
	"function-vpc-id":            {[]string{"vpc-0123456789abcdef0", ""}, []string{"default"}},
	"function-subnet-id":         {[]string{"subnet-0123456789abcdef0"}, []string{"", "vpc-01234567"}},
	"function-vpc-has":           {[]string{"NAT", "s3"}, []string{"s3,sqs"}},
	"function-route-table-id":    {[]string{"rtb-0123456789abcdef0"}, []string{"main"}},
	"function-endpoint":          {[]string{"secretsmanager"}, []string{"a b"}},
	"function-db-security-group": {[]string{"sg-0123456789abcdef0"}, []string{"default"}},
	"function-db-port":           {[]string{"3306"}, []string{"0", "65536"}},
	"account":                    {[]string{"123456789012", "012345678901"}, []string{"1234", "prod"}},
	"region":                     {[]string{"us-east-1"}, []string{"us-east-1a", "Ireland"}},
	"module": {
		[]string{"uploads", "git.example.org/Team/x_test/v2"},
		[]string{"", "a b", "fmt", "x/vendor/y", "x/v1"},
	},
	"stack-name": {[]string{"A", "my-stack-1"}, []string{"", "1a", "a_b"}},
}

// For returns the samples of any setting.
func For(s *patterns.Setting) Samples {
	samples, listed := BySetting[s.Name]
	if !listed && s.Kind == "" {
		return Samples{[]string{"true", "false"}, []string{"maybe"}}
	}
	if !listed && s.Choices != nil {
		samples.Invalid = []string{"nonsense"}
		for _, choice := range s.Choices {
			samples.Valid = append(samples.Valid, choice.Value)
		}
	}
	return samples
}

// Valid draws answers that patterns.Resolve accepts. It gives about that share of the settings a value.
func Valid(random *rand.Rand, share float64) patterns.Given {
	for {
		given := patterns.Given{}
		answers, problems := patterns.Resolve(given, "project")
		for _, s := range patterns.Settings {
			wanted := random.Float64() < share
			for _, problem := range problems {
				wanted = wanted || problem.Setting == s.Name
			}
			if valid := For(s).Valid; wanted && s.Used(answers) {
				given[s.Name] = []string{valid[random.IntN(len(valid))]}
				answers, problems = patterns.Resolve(given, "project")
			}
		}
		if len(problems) == 0 {
			return given
		}
	}
}

// Flags spells given as a command line.
func Flags(given patterns.Given) (flags []string) {
	for _, s := range patterns.Settings {
		if texts, isGiven := given[s.Name]; isGiven {
			flags = append(flags, s.Flags(texts)...)
		}
	}
	return flags
}
