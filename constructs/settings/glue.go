package settings

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Format is what a Glue job expects objects to hold.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	JSON    Format = "json"
	Parquet Format = "parquet"
)

// GlueTarget is where a Glue job puts rows.
type GlueTarget string

// The targets.
const (
	GlueS3       GlueTarget = "s3"
	GlueJDBC     GlueTarget = "jdbc"
	GlueS3Tables GlueTarget = "s3tables"
)

// Glue is a Glue job that loads each object's rows into a target.
type Glue struct {
	Target GlueTarget
	// Columns declares names and types in Spark's DDL, such as "id BIGINT, at TIMESTAMP".
	Columns string
	// Partitions names the declared columns by which the target s3 puts its files in folders.
	Partitions []string

	Format Format
	// Encoding is that of CSV and JSON, by Python's name for it, such as cp1252 or utf-16.
	Encoding string
	// Separator stands between CSV fields.
	Separator string
	Quoting   Quoting
	// NoHeader says that a CSV file's fields are the Columns, in their order, from its first line.
	NoHeader bool
	// DecimalMark is "." or ",". Empty refuses each number that the two would read differently.
	DecimalMark string
	// DateFormats has further ways in which dates are written, such as %d/%m/%Y or epoch-seconds.
	DateFormats []string
	// NullWords has the values that stand for null, such as NULL.
	NullWords []string
	// Round rounds a value that has more decimals than its column holds. Otherwise its object is refused.
	Round bool

	// WorkerType is the size of each worker, such as G.1X.
	WorkerType string
	Workers    int
	Timeout    time.Duration
	// MaxRuns is the most runs that a workflow has going at once. A schedule has one.
	MaxRuns int
	// Schedule starts the job, unless a workflow runs it for each object.
	Schedule string
	Network  Network
	// JDBC describes the target jdbc, and Table the target s3tables.
	JDBC  JDBC
	Table Table
}

// WorkerTypes are Glue's, for batch jobs. The number in each is the data processing units for which it is billed.
var WorkerTypes = []string{"G.1X", "G.2X", "G.4X", "G.8X", "G.12X", "G.16X", "R.1X", "R.2X", "R.4X", "R.8X"}

// NewGlue returns the smallest job that Glue runs.
func NewGlue(target GlueTarget) *Glue {
	glue := &Glue{Target: target}
	glue.fillDefaults()
	return glue
}

func (g *Glue) fillDefaults() {
	setIfZero(&g.Format, CSV)
	setIfZero(&g.Encoding, "utf-8")
	setIfZero(&g.Separator, ",")
	setIfZero(&g.Quoting, UsualQuoting)
	setIfZero(&g.WorkerType, "G.1X")
	setIfZero(&g.Workers, 2)
	setIfZero(&g.Timeout, time.Hour)
	setIfZero(&g.MaxRuns, 1)
	setIfZero(&g.Schedule, "rate(1 hour)")
	if g.Target == GlueJDBC || g.Network.VpcID != "" {
		setIfZero(&g.Network.Kind, ExistingNetwork)
	}
	setIfZero(&g.Network.Kind, NoNetwork)
	setIfZero(&g.JDBC.User, "glue_loader")
	setIfZero(&g.Table.Namespace, "uploads")
	setIfZero(&g.Table.Name, "events")
}

// DPUs is the number of data processing units for which a run is billed.
func (g *Glue) DPUs() int {
	each, _ := strconv.Atoi(strings.Trim(g.WorkerType, "GR.X")) // Validate has checked the type.
	return g.Workers * each
}

// UpdatesCatalog reports whether the job adds to its catalog table what a deploy cannot know:
// its partitions, or its columns if none are declared.
func (g *Glue) UpdatesCatalog() bool {
	return g.Target == GlueS3 && (len(g.Partitions) > 0 || len(g.DeclaredColumns()) == 0)
}

// APIs names the services, besides S3, that the job calls. In a VPC it needs a route to each.
func (g *Glue) APIs() []string {
	switch {
	case g.Target == GlueJDBC:
		return []string{"secretsmanager"}
	case g.Target == GlueS3Tables:
		return []string{"s3tables"}
	case g.UpdatesCatalog():
		return []string{"glue"}
	default:
		return nil
	}
}

// InterfaceEndpoints names the APIs for which the stack makes an endpoint.
func (g *Glue) InterfaceEndpoints() []string {
	if g.Network.Kind == NoNetwork {
		return nil
	}
	return slices.DeleteFunc(g.APIs(), g.Network.Reaches)
}

// GlueTransform is the name of the Python module in jobs that has the pipeline's transform.
func (p *Pipeline) GlueTransform() string {
	if p.Name == MainPipeline {
		return "transform"
	}
	return "transform_" + strings.ReplaceAll(p.Name, "-", "_")
}

// GlueSQLFolder is the folder of the pipeline's sample SQL.
func (p *Pipeline) GlueSQLFolder() string {
	if p.Name == MainPipeline {
		return "jobs/sql"
	}
	return path.Join("jobs/sql", p.Name)
}

// Validate holds g to Glue's limits.
func (g *Glue) Validate() Problems {
	p := slices.Concat(ValidateSchedule(g.Schedule), g.Network.Validate(), g.validateColumns(), g.validateReading())
	switch g.Target {
	case GlueJDBC:
		p = append(p, g.JDBC.Validate(g.Network)...)
	case GlueS3Tables:
		p = append(p, g.Table.Validate()...)
	}
	checkChoice(&p, "Glue.Target", g.Target, GlueS3, GlueJDBC, GlueS3Tables)
	checkChoice(&p, "Glue.WorkerType", g.WorkerType, WorkerTypes...)
	checkRange(&p, "Glue.Workers", g.Workers, GlueWorkersRange)
	checkRange(&p, "Glue.MaxRuns", g.MaxRuns, GlueRunsRange)
	if g.Timeout < GlueTimeoutRange.Min || g.Timeout > GlueTimeoutRange.Max || g.Timeout%time.Minute != 0 {
		p.Addf("Glue.Timeout", "%s is out of range; use whole minutes from %s, with the unit, as in 60m",
			FormatDuration(g.Timeout), GlueTimeoutRange)
	}
	return p
}
