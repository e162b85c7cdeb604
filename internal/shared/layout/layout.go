// Package layout writes tables and paragraphs, for an 80-column terminal or as Markdown.
package layout

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/mitchellh/go-wordwrap"
)

// Width is the number of columns that everything fits.
const Width = 80

// Page is somewhere to write.
type Page struct {
	Out      io.Writer
	Markdown bool
	// StackFlags are the flags that chose the stack which the page is about.
	StackFlags []string
}

// Suggest writes an s3lambda command for use in a sentence. It reaches the same stack.
func (p Page) Suggest(words ...string) string {
	return "`" + ShellCommand(slices.Concat([]string{"s3lambda"}, words, p.StackFlags)...) + "`"
}

// Table is rows under a header.
type Table struct {
	Header []string
	Rows   [][]string
	// Widths wraps each column on a terminal; 0 leaves it as it is.
	Widths []int
	// Numbers aligns every column but the first to the right.
	Numbers bool
	// Ruled draws a line between rows.
	Ruled bool
}

// Paragraph writes text, and a blank line.
func (p Page) Paragraph(format string, args ...any) {
	fmt.Fprintf(p.Out, "%s\n\n", p.wrap(fmt.Sprintf(format, args...), ""))
}

// List writes a line for each item, and a blank line.
func (p Page) List(items []string) {
	for _, item := range items {
		fmt.Fprintf(p.Out, "- %s\n", p.wrap(Printable(item), "  "))
	}
	fmt.Fprintln(p.Out)
}

// Command writes a shell command, and a blank line.
func (p Page) Command(command string) {
	if p.Markdown {
		fmt.Fprintf(p.Out, "```sh\n%s\n```\n\n", command)
		return
	}
	fmt.Fprintf(p.Out, "  %s\n\n", strings.ReplaceAll(wrapAround(quotedText, command, Width-8), "\n", " \\\n      "))
}

func (p Page) wrap(paragraph, indent string) string {
	if p.Markdown {
		return paragraph
	}
	return strings.ReplaceAll(wrapAround(suggestedCommand, paragraph, Width-len(indent)), "\n", "\n"+indent)
}

// Wrap breaks a paragraph into lines that fit the Width.
func Wrap(paragraph string) string { return Page{}.wrap(paragraph, "") }

// A break within either of these would change what a pasted command does.
var (
	quotedText       = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	suggestedCommand = regexp.MustCompile("`s3lambda [^`]*`")
)

// wrapAround breaks lines at spaces, but not within a match of whole.
func wrapAround(whole *regexp.Regexp, paragraph string, width int) string {
	const fixedSpace = "\x00"
	fixed := whole.ReplaceAllStringFunc(paragraph, strings.NewReplacer(" ", fixedSpace).Replace)
	return strings.ReplaceAll(wordwrap.WrapString(fixed, uint(width)), fixedSpace, " ")
}

// Table writes t, and a blank line.
func (p Page) Table(t Table) {
	w := table.NewWriter()
	w.AppendHeader(cells(t.Header))
	for _, row := range t.Rows {
		w.AppendRow(cells(row))
	}
	configs := make([]table.ColumnConfig, len(t.Header))
	for i := range configs {
		configs[i].Number = i + 1
		if t.Numbers && i > 0 {
			configs[i].Align, configs[i].AlignHeader = text.AlignRight, text.AlignRight
		}
		if i < len(t.Widths) && !p.Markdown {
			configs[i].WidthMax = t.Widths[i]
			configs[i].WidthMaxEnforcer = func(cell string, width int) string {
				return wordwrap.WrapString(cell, uint(width))
			}
		}
	}
	w.SetColumnConfigs(configs)
	w.Style().Format.Header = text.FormatDefault
	w.Style().Options = table.Options{SeparateHeader: true, SeparateRows: t.Ruled}
	w.SuppressTrailingSpaces()

	render := w.Render
	if p.Markdown {
		render = w.RenderMarkdown
	}
	fmt.Fprintf(p.Out, "%s\n\n", render())
}

func cells(texts []string) (row table.Row) {
	for _, cell := range texts {
		row = append(row, cell)
	}
	return row
}

// WriteJSON indents value, and leaves characters such as < as they are, since people read it too.
func WriteJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
