package main

import (
	"bytes"
	"embed"
	"fmt"
	"strconv"
	"strings"
	"text/template"

	"github.com/dustin/go-humanize"

	"github.com/s3lambda/s3lambda/internal/generate/compare"
	"github.com/s3lambda/s3lambda/internal/generate/scaffold"
	"github.com/s3lambda/s3lambda/internal/shared/layout"
	"github.com/s3lambda/s3lambda/patterns"
)

//go:embed *.md.tmpl
var pages embed.FS

// docs renders the pages that repeat the catalogue.
func docs() (scaffold.Files, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{
		"facts":   func() string { return markdown(compare.PrintFacts) },
		"example": example,
		"diagram": diagram,
		"commas":  humanize.Commaf,
		"decimal": func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) },
	}).ParseFS(pages, "*")
	if err != nil {
		return nil, err
	}
	files := scaffold.Files{}
	for _, page := range parsed.Templates() {
		var content bytes.Buffer
		err := page.Execute(&content, map[string]any{
			"Patterns": patterns.All,
			"Settings": patterns.Settings,
			"Prices":   patterns.Prices,
			"Region":   patterns.PriceRegion,
			"Date":     patterns.PriceDate,
		})
		if err != nil {
			return nil, err
		}
		files["docs/"+strings.TrimSuffix(page.Name(), ".tmpl")] = content.Bytes()
	}
	return files, nil
}

// diagram draws a pipeline of the pattern, with the default settings.
func diagram(pattern *patterns.Pattern) string {
	answers, _ := patterns.Resolve(patterns.Given{"pattern": {pattern.Name}}, "")
	return pattern.Diagram(answers.Pipeline)
}

func markdown(write func(layout.Page)) string {
	var text strings.Builder
	write(layout.Page{Out: &text, Markdown: true})
	return strings.TrimSpace(text.String())
}

// example is `s3lambda compare` with flags, and what it prints.
func example(flags string) (string, error) {
	given, workload := patterns.Given{}, patterns.DefaultWorkload()
	for words := strings.Fields(flags); len(words) > 1; words = words[2:] {
		given[strings.TrimPrefix(words[0], "--")] = words[1:2]
	}
	if problems := compare.Parse(&workload, given); len(problems) > 0 {
		return "", fmt.Errorf("%s: %v", flags, problems)
	}
	return markdown(func(page layout.Page) {
		page.Command("s3lambda compare " + flags)
		compare.Estimate(workload).Print(page)
	}), nil
}
