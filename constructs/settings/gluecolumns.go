package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// SourceKeyColumn is the column in which a Glue job names each row's object.
const SourceKeyColumn = "source_key"

// Column is one of Glue.Columns.
type Column struct {
	Name string
	// Type is in Spark's DDL, under its usual name, such as BIGINT or DECIMAL(12,2).
	Type string
}

var (
	columnPattern = regexp.MustCompile("(?s)^(?:`((?:[^`]|``)+)`|([\\pL\\pN_]+)[\\s:])[\\s:]*(\\S.*)$")
	decimalType   = regexp.MustCompile(`^(?:DECIMAL|NUMERIC|DEC)\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?$`)
	nestedType    = regexp.MustCompile(`(?i)^(ARRAY|MAP|STRUCT)\s*<[\w\s,:<>()]+>$`)
	typeAliases   = map[string]string{
		"BYTE": "TINYINT", "SHORT": "SMALLINT", "INTEGER": "INT", "LONG": "BIGINT", "REAL": "FLOAT",
		"TIMESTAMP_LTZ": "TIMESTAMP",
	}
	partitionTypes = []string{"STRING", "DATE", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT"}
	partitionName  = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	// postgresTypes has every plain type, with PostgreSQL's name for it.
	postgresTypes = map[string]string{
		"STRING": "text", "BOOLEAN": "boolean", "BINARY": "bytea",
		"TINYINT": "smallint", "SMALLINT": "smallint", "INT": "integer", "BIGINT": "bigint",
		"FLOAT": "real", "DOUBLE": "double precision",
		"DATE": "date", "TIMESTAMP": "timestamptz", "TIMESTAMP_NTZ": "timestamp",
	}
)

// DeclaredColumns lists the Columns. It is empty if they are not valid.
func (g *Glue) DeclaredColumns() []Column {
	columns, _ := parseColumns(g.Columns)
	return columns
}

// SparkName is the column's name as Spark SQL quotes it.
func (c Column) SparkName() string {
	return "`" + strings.ReplaceAll(c.Name, "`", "``") + "`"
}

// CatalogType is the column's type in the Glue Data Catalog, which has one type of timestamp.
func (c Column) CatalogType() string {
	return strings.ReplaceAll(strings.ToLower(c.Type), "timestamp_ntz", "timestamp")
}

func parseColumns(ddl string) ([]Column, error) {
	var columns []Column
	for _, declaration := range splitDeclarations(ddl) {
		match := columnPattern.FindStringSubmatch(declaration)
		if match == nil {
			return nil, fmt.Errorf("%q is not a name and a type; write it like id BIGINT, with `backticks` around a "+
				"name that has spaces or signs", declaration)
		}
		name := cmp.Or(strings.ReplaceAll(match[1], "``", "`"), match[2])
		columnType, known := parseType(match[3])
		if !known {
			return nil, fmt.Errorf("%q is not a type for column %s; use STRING, BOOLEAN, INT, BIGINT, DOUBLE, "+
				"DECIMAL(12,2) with up to 38 digits, DATE, TIMESTAMP or TIMESTAMP_NTZ, and nothing after it", match[3], name)
		}
		columns = append(columns, Column{Name: name, Type: columnType})
	}
	return columns, nil
}

// splitDeclarations splits at each comma that is outside brackets and backticks.
func splitDeclarations(ddl string) []string {
	depth, quoted := 0, false
	var declarations []string
	var current strings.Builder
	for _, r := range ddl {
		switch {
		case r == '`':
			quoted = !quoted
		case quoted:
		case r == '(' || r == '<':
			depth++
		case r == ')' || r == '>':
			depth--
		case r == ',' && depth == 0:
			declarations = append(declarations, strings.TrimSpace(current.String()))
			current.Reset()
			continue
		}
		current.WriteRune(r)
	}
	declarations = append(declarations, strings.TrimSpace(current.String()))
	return slices.DeleteFunc(declarations, func(declaration string) bool { return declaration == "" })
}

func parseType(text string) (columnType string, known bool) {
	if nestedType.MatchString(text) {
		balanced := strings.Count(text, "<") == strings.Count(text, ">")
		return strings.Join(strings.Fields(text), " "), balanced
	}
	text = strings.ToUpper(text)
	if match := decimalType.FindStringSubmatch(text); match != nil {
		precision, _ := strconv.Atoi(cmp.Or(match[1], "10"))
		scale, _ := strconv.Atoi(cmp.Or(match[2], "0"))
		return fmt.Sprintf("DECIMAL(%d,%d)", precision, scale), precision >= 1 && precision <= 38 && scale <= precision
	}
	text = cmp.Or(typeAliases[text], text)
	return text, postgresTypes[text] != ""
}

func (g *Glue) validateColumns() Problems {
	var p Problems
	columns, err := parseColumns(g.Columns)
	if err != nil {
		p.Addf("Glue.Columns", "%v", err)
		return p
	}
	types := map[string]string{}
	for _, column := range columns {
		name := strings.ToLower(column.Name)
		p.checkText("Glue.Columns", name)
		switch {
		case name == SourceKeyColumn:
			p.Addf("Glue.Columns", "the job adds the column %s itself; leave it out", SourceKeyColumn)
		case types[name] != "":
			p.Addf("Glue.Columns", "%s is declared twice, and letter case makes no difference; remove one", column.Name)
		}
		types[name] = column.Type
	}

	for i, name := range g.Partitions {
		switch {
		case g.Target != GlueS3:
			p.AddPairf("Glue.Partitions", "Glue.Target", "only the target s3 has these; partition a table in its own DDL")
		case types[name] == "" || !partitionName.MatchString(name):
			p.AddPairf("Glue.Partitions", "Glue.Columns",
				"%q cannot be a partition; name a declared column, in a-z, 0-9 and _", name)
		case !slices.Contains(partitionTypes, types[name]):
			p.AddPairf("Glue.Partitions", "Glue.Columns",
				"%s is a %s, which would give a folder for nearly every row; "+
					"derive a DATE, STRING or INT from it in the transform",
				name, types[name])
		case slices.Contains(g.Partitions[:i], name):
			p.Addf("Glue.Partitions", "%s is named twice; remove one", name)
		}
	}
	if g.NoHeader && len(columns) == 0 {
		p.AddPairf("Glue.NoHeader", "Glue.Columns", "fields with no header need names; declare the columns, in their order")
	}
	return p
}

// SQLColumn is the column's definition in the database, for the sample DDL.
func (j JDBC) SQLColumn(column Column) string {
	sqlType := postgresTypes[column.Type]
	switch {
	case strings.HasPrefix(column.Type, "DECIMAL"):
		sqlType = strings.ToLower(column.Type)
	case j.IsRedshift() && column.Type == "BINARY":
		sqlType = "varbyte"
	case j.IsRedshift() && (column.Type == "STRING" || sqlType == ""):
		// Redshift's text holds only 256 bytes.
		sqlType = "varchar(max)"
	case sqlType == "":
		sqlType = "jsonb"
	}
	return SQLName(strings.ToLower(column.Name)) + " " + sqlType
}

// SQLName quotes a name for PostgreSQL and Redshift.
func SQLName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
