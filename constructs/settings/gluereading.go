package settings

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Quoting is how a CSV file marks a field that holds a separator, a quote or a line break.
type Quoting string

// The kinds of quoting.
const (
	// UsualQuoting is DoubleQuoting, except between tabs. There a quote is plain text unless
	// a pair encloses a whole field.
	UsualQuoting Quoting = "usual"
	// DoubleQuoting encloses such a field in quotes, and doubles each quote in it.
	DoubleQuoting Quoting = "double"
	// BackslashQuoting puts a backslash before each quote in it instead.
	BackslashQuoting Quoting = "backslash"
	NoQuoting        Quoting = "none"
)

var (
	// Python knows each of these. Encodings with shift states are left out, since a file in one cannot be split.
	encodingName = regexp.MustCompile(`^(utf-8|utf-(16|32)(-?[lb]e)?|ascii|latin-?1|iso-8859-([1-9]|1[013-6])|` +
		`(cp|windows-)125[0-8]|cp(437|85[02]|866|874|932|936|949|950)|shift[_-]jis|euc-(jp|kr)|gbk|gb18030|big5|` +
		`koi8-[ru]|mac-roman)$`)
	epochFormat = regexp.MustCompile(`^epoch-(seconds|millis|micros)$`)
	// Each directive is one of strptime's. %Z is left out, as a zone's abbreviation can mean several zones.
	dateFormat = regexp.MustCompile(`^([^%]|%[YymbBdjHIMSfpzaA%])+$`)
	yearPart   = regexp.MustCompile(`%[Yy]`)
	dayPart    = regexp.MustCompile(`%j|%d.*%[mbB]|%[mbB].*%d`)
)

func (g *Glue) validateReading() Problems {
	var p Problems
	checkChoice(&p, "Glue.Format", g.Format, CSV, JSON, Parquet)
	if !encodingName.MatchString(g.Encoding) {
		p.Addf("Glue.Encoding", "%q is not a known encoding; "+
			"use one such as utf-8, utf-16, cp1252, iso-8859-2, cp932 or gbk",
			g.Encoding)
	}
	oneCharacter := utf8.RuneCountInString(g.Separator) == 1
	if g.Format == CSV && (!oneCharacter || strings.ContainsAny(g.Separator, "\"\r\n\x00\ufffd")) {
		p.Addf("Glue.Separator", "%q cannot separate fields; use one character, such as ; or |, or a tab", g.Separator)
	}
	checkChoice(&p, "Glue.Quoting", g.Quoting, UsualQuoting, DoubleQuoting, BackslashQuoting, NoQuoting)
	if g.NoHeader && g.Format != CSV {
		p.AddPairf("Glue.NoHeader", "Glue.Format", "only CSV has a header; remove it")
	}
	switch {
	case g.DecimalMark != "" && g.DecimalMark != "." && g.DecimalMark != ",":
		p.Addf("Glue.DecimalMark", "%q is not a decimal mark; use a point or a comma", g.DecimalMark)
	case g.DecimalMark == "," && g.Format == JSON:
		p.AddPairf("Glue.DecimalMark", "Glue.Format", "JSON's own numbers have a point; change other text in the transform")
	}
	for _, format := range g.DateFormats {
		if !isDateFormat(format) {
			p.Addf("Glue.DateFormats", "%q is not a date format; write it like %s, with a year, a month and a day, "+
				"or use epoch-seconds, epoch-millis or epoch-micros", format, "%d/%m/%Y")
		}
	}
	for _, word := range g.NullWords {
		p.checkText("Glue.NullWords", word)
	}
	return p
}

func isDateFormat(format string) bool {
	namesADay := yearPart.MatchString(format) && dayPart.MatchString(format)
	// Without AM or PM, strptime would read every time as one in the morning.
	hourIsClear := strings.Contains(format, "%I") == strings.Contains(format, "%p")
	return epochFormat.MatchString(format) || dateFormat.MatchString(format) && namesADay && hourIsClear
}

// GlueJobSettings is the JSON that tells the pipeline's Glue job how to read objects, deployed or not.
// Its names are those of jobs/loader/settings.py.
func (p *Pipeline) GlueJobSettings() string {
	g := p.Glue
	var columns []string
	for _, column := range g.DeclaredColumns() {
		columns = append(columns, column.SparkName()+" "+column.Type)
	}
	// Text, lists of text and booleans always encode.
	encoded, _ := json.Marshal(map[string]any{
		"columns":      strings.Join(columns, ", "),
		"partitions":   append([]string{}, g.Partitions...),
		"format":       g.Format,
		"encoding":     g.Encoding,
		"separator":    g.Separator,
		"quoting":      g.Quoting,
		"no_header":    g.NoHeader,
		"decimal_mark": g.DecimalMark,
		"date_formats": append([]string{}, g.DateFormats...),
		"null_words":   append([]string{}, g.NullWords...),
		"round":        g.Round,
		"transform":    p.GlueTransform(),
	})
	return string(encoded)
}
