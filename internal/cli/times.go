package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/s3lambda/s3lambda/constructs/settings"
	"github.com/s3lambda/s3lambda/patterns"
)

// durationFlag takes what the settings' durations take, if it is above zero.
type durationFlag time.Duration

func (d *durationFlag) Type() string { return "DURATION" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return ""
	}
	return settings.FormatDuration(time.Duration(*d))
}

func (d *durationFlag) Set(text string) error {
	value, err := patterns.ParseDuration(text)
	if err != nil {
		return err
	}
	if value <= 0 {
		return errors.New("use a duration above zero")
	}
	*d = durationFlag(value)
	return nil
}

// pastFlag takes a duration to count back, a date or a time.
type pastFlag struct {
	time *time.Time
	text string
}

// pastFlagOf has a default.
func pastFlagOf(target *time.Time, ago time.Duration) *pastFlag {
	*target = time.Now().Add(-ago)
	return &pastFlag{target, settings.FormatDuration(ago)}
}

func (p *pastFlag) Type() string   { return "WHEN" }
func (p *pastFlag) String() string { return p.text }

func (p *pastFlag) Set(text string) error {
	p.text = strings.TrimSpace(text)
	var ago durationFlag
	if p.text == "now" || ago.Set(p.text) == nil {
		*p.time = time.Now().Add(-time.Duration(ago))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		parsed, err := time.ParseInLocation(layout, p.text, time.Local)
		if err == nil && parsed.After(time.Now()) {
			return fmt.Errorf("%s is in the future; name an earlier time", p.text)
		}
		if err == nil {
			*p.time = parsed
			return nil
		}
	}
	return errors.New("write it like 90m, 7d, 2026-01-31 or 2026-01-31T12:00:00Z")
}
