// Package prompt asks questions on a terminal. It is the only user of survey,
// which is archived and panics without a real terminal.
package prompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/AlecAivazis/survey/v2"
	"github.com/AlecAivazis/survey/v2/core"
	"github.com/AlecAivazis/survey/v2/terminal"
	"golang.org/x/term"

	"github.com/s3lambda/s3lambda/internal/shared/layout"
)

// Question has either Options or a typed answer.
type Question struct {
	Text, Help, Default string
	Options             []Option
	// Check, if set, has the question asked again while it fails.
	Check func(answer string) error
}

// Option is one choice, and when to make it.
type Option struct{ Value, About string }

// Asker asks one question. It returns context.Canceled for Ctrl-C.
type Asker interface {
	Ask(Question) (string, error)
}

// Open returns an Asker, or nil unless both streams are a capable terminal.
func Open(in io.Reader, out io.Writer) Asker {
	// A prompt moves the cursor, so its output is not escaped.
	if escaper, isEscaped := out.(*layout.Escaper); isEscaped {
		out = escaper.Out
	}
	inFile, _ := in.(*os.File)
	outFile, _ := out.(*os.File)
	if inFile == nil || outFile == nil || os.Getenv("TERM") == "dumb" {
		return nil
	}
	if !term.IsTerminal(int(inFile.Fd())) || !term.IsTerminal(int(outFile.Fd())) {
		return nil
	}
	return console{inFile, outFile}
}

// Confirm asks a yes-or-no question, whose default is no.
func Confirm(asker Asker, text, help string) (bool, error) {
	options := []Option{{Value: "no"}, {Value: "yes"}}
	answer, err := asker.Ask(Question{Text: text, Help: help, Default: "no", Options: options})
	return answer == "yes", err
}

type console struct{ in, out *os.File }

func (c console) Ask(q Question) (answer string, err error) {
	streams := survey.WithStdio(c.in, c.out, c.out)
	err = survey.AskOne(surveyPrompt(q), &answer, streams, survey.WithValidator(func(given any) error {
		if option, ok := given.(core.OptionAnswer); ok {
			given = option.Value
		}
		if q.Check == nil {
			return nil
		}
		return q.Check(fmt.Sprint(given))
	}))
	if errors.Is(err, terminal.InterruptErr) || errors.Is(err, io.EOF) {
		return "", context.Canceled
	}
	return answer, err
}

func surveyPrompt(q Question) survey.Prompt {
	if q.Options == nil {
		return &survey.Input{Message: q.Text, Help: q.Help, Default: q.Default}
	}
	menu := &survey.Select{
		Message: q.Text, Help: q.Help, Default: q.Default, PageSize: len(q.Options),
		Description: func(_ string, i int) string { return q.Options[i].About },
	}
	for _, option := range q.Options {
		menu.Options = append(menu.Options, option.Value)
	}
	return menu
}
