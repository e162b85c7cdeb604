package compare

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/patterns"
)

// estimate takes inputs as "name=value", and the switches by name.
func estimate(t *testing.T, inputs string) Report {
	given, w := patterns.Given{}, patterns.DefaultWorkload()
	for input := range strings.FieldsSeq(inputs) {
		name, value, _ := strings.Cut(input, "=")
		given[name] = []string{value}
	}
	_, w.OnRead = given["on-read"]
	_, w.SeveralSteps = given["several-steps"]
	_, w.HasObjectLambda = given["has-object-lambda"]
	if problems := Parse(&w, given); len(problems) > 0 {
		t.Fatal(problems)
	}
	return Estimate(w)
}

func entry(r Report, pattern string) Entry {
	return r.Patterns[slices.IndexFunc(r.Patterns, func(e Entry) bool { return e.Pattern == pattern })]
}

func TestCostsMatchWorkedExamples(t *testing.T) {
	// A million objects of 10 MB, 2 s each at 512 MB. Every pattern pays:
	//   compute  1M x 2 s x 0.5 GB x 0.0000133334   13.3334
	//   requests 1M x 0.20/M (batches of one)         0.2
	//   reads    1M x 0.40/M                          0.4
	//   logs     1M x 1000 B / 2^30 x 0.50            0.4657
	//   the key                                       1        = 15.3991
	// and on upload, writes of 1M x 5/M = 5,
	// and the ledger's 3M write units x 0.625/M = 1.875        = 22.2741
	const million = "objects-per-month=1M duration=2s memory=512 object-size=10MB"
	for _, c := range []struct {
		inputs, pattern string
		want            float64
	}{
		// + 2 alarms 0.2
		{million, "direct", 22.47},
		// + (3M + 657,000 idle polls) x 0.40/M = 1.4628, + 2 alarms
		{million, "sqs", 23.94},
		// + 1M events 1.00, + 4M transitions x 25/M = 100, + 5 alarms
		{million, "stepfunctions", 123.77},
		// + 10^13 B / 2^30 x 0.005 = 46.5661, + 2 alarms
		{million, "object-lambda", 62.17},
		// + 4 x 10^12 B / 2^30 x 0.008 = 29.8023, + 2 alarms
		{million, "function-url", 45.40},
		// 3 x (22.2741 - 1 + 1.4628) = 68.2107, + the key, + 1M publishes 0.5, + 7 alarms
		{million + " consumers=3", "sns", 70.41},
		// 100 a second fills batches of 10: 26.28M requests 5.256; compute 262.8M x 0.1 s x 0.25 GB 87.6004;
		// reads 105.12; writes 1314; logs (26.28M x 750 + 262.8M x 250) / 2^30 x 0.5 = 39.7721;
		// SQS (262.8M x 1.2 + 657,000) x 0.40/M = 126.4068; the key and 2 alarms 1.2; the ledger 788.4M x 0.625/M = 492.75
		{"objects-per-month=262,800,000 duration=100ms", "sqs", 2172.11},
	} {
		if got := entry(estimate(t, c.inputs), c.pattern); got.MonthlyUSD != c.want {
			t.Errorf("%s with %s costs %v, want %v: %v", c.pattern, c.inputs, got.MonthlyUSD, c.want, got.LineItems)
		}
	}
}

func TestABurstWaitsUnderACap(t *testing.T) {
	// 5 invocations x 10 messages / 2 s clear 25 a second. 60 s at 100 a second
	// leaves 4,500 behind, which take 180 s.
	report := estimate(t, "peak-per-second=100 duration=2 max-concurrency=5")
	if sqs, direct := entry(report, "sqs"), entry(report, "direct"); sqs.BurstWaitSeconds != 180 || sqs.PeakConcurrency != 20 || direct.PeakConcurrency != 200 {
		t.Errorf("got %+v and %+v", sqs, direct)
	}
}

func TestRecommendations(t *testing.T) {
	for inputs, want := range map[string]string{
		"":                                       "--pattern direct",
		"duration=1m memory=1024":                "--pattern direct --timeout 2m --memory 1024",
		"max-concurrency=5":                      "--pattern sqs --max-concurrency 5",
		"peak-per-second=600":                    "--pattern sqs",
		"batch-size=100 duration=2":              "--pattern sqs --timeout 40s --batch-size 100 --batch-window 1s",
		"consumers=2":                            "--pattern sns --consumer consumer1 --consumer consumer2",
		"several-steps":                          "--pattern stepfunctions",
		"on-read":                                "--pattern function-url",
		"on-read has-object-lambda":              "--pattern object-lambda",
		"on-read has-object-lambda duration=61":  "--pattern function-url --timeout 2m2s",
		"on-read object-size=1GB":                "",
		"duration=16m":                           "--pattern direct --timeout 30m",
		"duration=31m":                           "",
		"objects-per-month=1B max-concurrency=2": "",
	} {
		if got := estimate(t, inputs).Recommendation; strings.TrimPrefix(got.Command, "s3lambda new ") != want || got.Reason == "" {
			t.Errorf("%q gave %+v, want %s", inputs, got, want)
		}
	}
}

func TestEverythingFitsTheTerminal(t *testing.T) {
	var out strings.Builder
	PrintFacts(layout.Page{Out: &out})
	estimate(t, "objects-per-month=1B consumers=20 duration=10ms peak-per-second=10M").Print(layout.Page{Out: &out})
	for line := range strings.Lines(out.String()) {
		if utf8.RuneCountInString(line) > layout.Width+len("\n") {
			t.Errorf("too wide: %s", line)
		}
	}
}
