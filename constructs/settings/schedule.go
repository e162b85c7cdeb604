package settings

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// EventBridge takes the years from firstCronYear to lastCronYear.
const (
	firstCronYear = 1970
	lastCronYear  = 2199
)

var (
	rateSchedule = regexp.MustCompile(`^rate\(([1-9]\d{0,5}) (minute|hour|day)(s?)\)$`)
	cronSchedule = regexp.MustCompile(`^cron\((\S+) (\S+) (\S+) (\S+) (\S+) (\S+)\)$`)
	cronPart     = regexp.MustCompile(`^(?:\*|(\d+|[A-Z]{3})(?:-(\d+|[A-Z]{3}))?)(?:/([1-9]\d*))?$`)
	cronLastDay  = regexp.MustCompile(`^(?:\?|L|LW|([1-9]|[12]\d|3[01])W)$`)
	cronNthDay   = regexp.MustCompile(`^(\?|L|([1-7]|SUN|MON|TUE|WED|THU|FRI|SAT)(L|#[1-5]))$`)
	monthNames   = strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")
	weekdayNames = strings.Fields("SUN MON TUE WED THU FRI SAT")
)

// ValidateSchedule refuses an expression that EventBridge would refuse, or would accept and never act on.
// It does not read the clock, so a stack that deploys today still deploys after its schedule has ended.
func ValidateSchedule(expression string) Problems {
	var p Problems
	rate := rateSchedule.FindStringSubmatch(expression)
	cron, isCron := parseCron(expression)
	switch {
	case rate != nil && (rate[1] == "1") == (rate[3] == ""):
		count, _ := strconv.Atoi(rate[1])
		if rate[2] == "minute" && count < FewestScheduleMinutes {
			p.Addf("Glue.Schedule", "%s starts runs faster than Glue ends them; use %d minutes or more",
				expression, FewestScheduleMinutes)
		}
	case !isCron:
		p.Addf("Glue.Schedule", "%q is not a schedule; write it like rate(1 hour), rate(2 hours) or cron(0 6 * * ? *), "+
			"with six fields and ? for one of the two days", expression)
	case len(cron.minutes) == 60:
		p.Addf("Glue.Schedule", "%s starts a run every minute; name the minute, as in cron(0 6 * * ? *)", expression)
	case !cron.hasDaySince(time.Time{}):
		p.Addf("Glue.Schedule", "%s never starts a run, as none of its months has that day; use L for a month's last day",
			expression)
	}
	return p
}

// ScheduleHasEnded reports whether a valid expression names only days before now.
// A command checks it when a schedule is typed.
func ScheduleHasEnded(expression string, now time.Time) bool {
	cron, isCron := parseCron(expression)
	return isCron && cron.hasDaySince(time.Time{}) && !cron.hasDaySince(now.UTC().Truncate(24*time.Hour))
}

// cron has the values that an expression's fields allow. Where the day depends on the week, it allows every day.
type cron struct{ minutes, days, months, years []int }

func parseCron(expression string) (parsed cron, valid bool) {
	fields := cronSchedule.FindStringSubmatch(expression)
	if fields == nil {
		return cron{}, false
	}
	minute, hour, day, month, weekday, year := fields[1], fields[2], fields[3], fields[4], fields[5], fields[6]
	oneKindOfDay := (day == "?") != (weekday == "?")
	if special := cronLastDay.FindStringSubmatch(day); special != nil {
		day = cmp.Or(special[1], "*")
	}
	if cronNthDay.MatchString(weekday) {
		weekday = "*"
	}
	parsed = cron{
		minutes: cronValues(minute, 0, 59, nil),
		days:    cronValues(day, 1, 31, nil),
		months:  cronValues(month, 1, 12, monthNames),
		years:   cronValues(year, firstCronYear, lastCronYear, nil),
	}
	hours, weekdays := cronValues(hour, 0, 23, nil), cronValues(weekday, 1, 7, weekdayNames)
	all := [][]int{parsed.minutes, hours, parsed.days, parsed.months, weekdays, parsed.years}
	return parsed, oneKindOfDay && !slices.ContainsFunc(all, func(values []int) bool { return values == nil })
}

// cronValues lists what a field allows, or returns nil if the field is not valid.
func cronValues(field string, least, most int, names []string) []int {
	number := func(text string) int {
		if value, err := strconv.Atoi(text); err == nil {
			return value
		}
		return least + slices.Index(names, text)
	}
	var values []int
	for part := range strings.SplitSeq(strings.ToUpper(field), ",") {
		match := cronPart.FindStringSubmatch(part)
		if match == nil {
			return nil
		}
		from, to, step := match[1], match[2], match[3]
		if to == "" && step == "" {
			to = from
		}
		first := number(cmp.Or(from, strconv.Itoa(least)))
		last := number(cmp.Or(to, strconv.Itoa(most)))
		stride := number(cmp.Or(step, "1"))
		if min(first, last) < least || max(first, last) > most || stride < 1 {
			return nil
		}
		// A range such as NOV-FEB goes round the end.
		size := most - least + 1
		for offset := 0; offset <= (last-first+size)%size; offset += stride {
			values = append(values, least+(first-least+offset)%size)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (c cron) hasDaySince(since time.Time) bool {
	for _, year := range c.years {
		for _, month := range c.months {
			for _, day := range c.days {
				date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
				if date.Day() == day && !date.Before(since) {
					return true
				}
			}
		}
	}
	return false
}
