package settings

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAScheduleThatNeverStartsARunIsRefused(t *testing.T) {
	for expression, want := range map[string]string{
		"rate(1 hour)":                "",
		"cron(0 6 29 FEB ? *)":        "",
		"cron(0 6 31 NOV-FEB ? *)":    "",
		"cron(0/15 6 ? * MON-FRI *)":  "",
		"cron(0 6 L 2 ? *)":           "",
		"cron(0 6 ? * 6#3 2020-2030)": "",
		// Only a command reads the clock.
		"cron(0 6 * * ? 2020)":     "",
		"cron(0 6 30 FEB ? *)":     "never starts a run",
		"cron(0 6 31 4,6,9 ? *)":   "never starts a run",
		"cron(0 6 31W 2 ? *)":      "never starts a run",
		"cron(0 6 29 2 ? 2101)":    "never starts a run",
		"cron(0/1 * * * ? *)":      "every minute",
		"rate(2 minutes)":          "faster than Glue",
		"rate(2 hour)":             "not a schedule",
		"cron(0 6 * * * *)":        "not a schedule",
		"cron(0 24 * * ? *)":       "not a schedule",
		"cron(0 6 * MON ? *)":      "not a schedule",
		"cron(0 6 * * ? 1969-2030": "not a schedule",
	} {
		expectGlueProblem(t, expression, ValidateSchedule(expression), want)
	}
}

func TestAScheduleEndsAfterItsLastDay(t *testing.T) {
	now := time.Date(2026, time.June, 15, 12, 0, 0, 0, time.UTC)
	for expression, want := range map[string]bool{
		"cron(0 6 * * ? 2020)":      true,
		"cron(0 6 14 6 ? 2026)":     true,
		"cron(0 18 15 6 ? 2026)":    false,
		"cron(0 6 * * ? 2020-2027)": false,
		"rate(1 day)":               false,
	} {
		if got := ScheduleHasEnded(expression, now); got != want {
			t.Errorf("%s has ended: %t, want %t", expression, got, want)
		}
	}
}

func TestColumnsAreReadAsSparkWritesThem(t *testing.T) {
	glue := Glue{Columns: "id long,\n `a, ``b` numeric(12, 2), tags: MAP<string, array<int>>, 金額 INT,"}
	want := []Column{{"id", "BIGINT"}, {"a, `b", "DECIMAL(12,2)"}, {"tags", "MAP<string, array<int>>"}, {"金額", "INT"}}
	if got := glue.DeclaredColumns(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAGlueSettingThatTheJobCouldNotUseIsRefused(t *testing.T) {
	for want, glue := range map[string]Glue{
		"":                          {Columns: "day DATE", Partitions: []string{"day"}, DateFormats: []string{"%d.%m.%y"}},
		"is not a name and a type":  {Columns: "id"},
		`"VARCHAR(5)" is not a ty`:  {Columns: "id VARCHAR(5)"},
		"up to 38 digits":           {Columns: "id DECIMAL(39,2)"},
		"declared twice":            {Columns: "id INT, ID INT"},
		"adds the column source_ke": {Columns: "source_key STRING"},
		"name a declared column":    {Partitions: []string{"day"}},
		"nearly every row":          {Columns: "at TIMESTAMP", Partitions: []string{"at"}},
		"need names":                {NoHeader: true},
		"not a known encoding":      {Encoding: "ansi"},
		"not a decimal mark":        {DecimalMark: ";"},
		"JSON's own numbers":        {DecimalMark: ",", Format: JSON},
		`"dd/MM/yyyy" is not a`:     {DateFormats: []string{"dd/MM/yyyy"}},
		`"%d/%M/%Y" is not a`:       {DateFormats: []string{"%d/%M/%Y"}},
		`"%d/%m/%Y %I:%M" is not`:   {DateFormats: []string{"%d/%m/%Y %I:%M"}},
		`"G.025X" is not a choice`:  {WorkerType: "G.025X"},
	} {
		glue.Target = GlueS3
		glue.fillDefaults()
		expectGlueProblem(t, want, glue.Validate(), want)
	}
}

func TestOnlyAnAPIThatTheJobCallsGetsAnEndpoint(t *testing.T) {
	isolated := Network{Kind: NewNetwork}
	for _, c := range []struct {
		glue Glue
		want string
	}{
		{Glue{Target: GlueS3, Network: isolated, Columns: "day DATE"}, ""},
		{Glue{Target: GlueS3, Network: isolated, Columns: "day DATE", Partitions: []string{"day"}}, "glue"},
		{Glue{Target: GlueS3Tables, Network: isolated}, "s3tables"},
		{Glue{Target: GlueJDBC, Network: Network{Kind: ExistingNetwork}}, "secretsmanager"},
		{Glue{Target: GlueJDBC, Network: Network{Kind: ExistingNetwork, Has: []string{"nat"}}}, ""},
	} {
		if got := strings.Join(c.glue.InterfaceEndpoints(), " "); got != c.want {
			t.Errorf("%+v gets the endpoints %q, want %q", c.glue, got, c.want)
		}
	}
}

// expectGlueProblem wants no problem if phrase is empty.
func expectGlueProblem(t *testing.T, subject string, problems Problems, phrase string) {
	t.Helper()
	err := problems.Err()
	if (err == nil) != (phrase == "") || err != nil && !strings.Contains(err.Error(), phrase) {
		t.Errorf("%s: got %v, want %q", subject, err, phrase)
	}
}
