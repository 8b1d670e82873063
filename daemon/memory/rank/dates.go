package rank

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"delta/protocol"
)

// period is a stretch of time that a query names, from its start until just before its end.
type period struct{ start, end protocol.Time }

const (
	monthNames = "january february march april may june july august september october november december"
	mostDates  = 4
	// Dates further into a text are more likely a pasted log's than the subject.
	datesWithin = 500 // bytes
	// A day or month with no year is looked for in this many.
	yearsBack = 10
)

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	const day, year = `(?P<day>[0-3]?\d)(?:st|nd|rd|th)?`, `(?P<year>(?:19|20)\d\d)`
	month := `(?P<month>` + strings.ReplaceAll(monthNames, " ", "|") + `|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)`
	return regexp.MustCompile(`\b(?:` + strings.Join([]string{
		year + `-(?P<month>[01]\d)(?:-` + day + `)?`,
		day + `(?: of)? ` + month + `(?:,? ?` + year + `)?`,
		month + `\.? ` + day + `(?:,? ?` + year + `)?`,
		month + `(?:,| of)? ` + year,
		`(?:in|during|of|last|since|early|late) ` + month + `(?:\.? ` + day + `)?(?:,? ` + year + `)?`,
		`(?:in|during|of) ` + year + `(?:-(?P<month>[01]\d)(?:-` + day + `)?)?`,
		`(?P<relative>today|yesterday)`,
	}, "|") + `)\b`)
})

// datesIn returns the periods that each date in a text may mean.
func datesIn(text string, now time.Time) (dates [][]period) {
	pattern := datePattern()
	for _, match := range pattern.FindAllStringSubmatch(strings.ToLower(text[:min(len(text), datesWithin)]), mostDates) {
		named := map[string]string{}
		for i, name := range pattern.SubexpNames() {
			named[name] += match[i]
		}
		year, month, day := number(named["year"]), monthNumber(named["month"]), number(named["day"])
		switch named["relative"] {
		case "today":
			year, month, day = now.Date()
		case "yesterday":
			year, month, day = now.AddDate(0, 0, -1).Date()
		}
		if year != 0 {
			dates = append(dates, []period{periodOf(year, month, day, now.Location())})
			continue
		}
		var periods []period
		for back := range yearsBack {
			periods = append(periods, periodOf(now.Year()-back, month, day, now.Location()))
		}
		dates = append(dates, periods)
	}
	return dates
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // zero where the text gave none
	return n
}

func monthNumber(text string) time.Month {
	for i, name := range strings.Fields(monthNames) {
		if text != "" && strings.HasPrefix(name, text) {
			return time.Month(i + 1)
		}
	}
	return time.Month(number(text))
}

func periodOf(year int, month time.Month, day int, zone *time.Location) period {
	start := time.Date(year, max(month, 1), max(day, 1), 0, 0, 0, 0, zone)
	end := start.AddDate(1, 0, 0)
	if day != 0 {
		end = start.AddDate(0, 0, 1)
	} else if month != 0 {
		end = start.AddDate(0, 1, 0)
	}
	return period{protocol.At(start), protocol.At(end)}
}

func within(at protocol.Time, periods []period) bool {
	for _, p := range periods {
		if at >= p.start && at < p.end {
			return true
		}
	}
	return false
}
