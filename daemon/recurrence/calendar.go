package recurrence

import (
	"cmp"
	"fmt"
	"sort"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"delta/protocol"
)

var zones sync.Map // a name to its *time.Location

func zoneNamed(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := protocol.LoadZone(name)
	if err != nil {
		return nil, err
	}
	if zone == time.Local {
		return nil, protocol.Invalid.Errorf("timezone Local would change with the daemon's machine; use a name such as Europe/Lisbon")
	}
	zones.Store(name, zone)
	return zone, nil
}

// calendar is a schedule with nothing left out. Every date is worked out from its start, and none from the one before,
// so neither a short month nor a change of the clocks shifts those that follow.
type calendar struct {
	period                        protocol.Period
	interval, weekday, day, month int
	hour, minute, second          int
	start                         time.Time
}

func newCalendar(s protocol.Schedule, from protocol.Time) (calendar, error) {
	zone, err := zoneNamed(s.Timezone)
	if err != nil {
		return calendar{}, err
	}
	start := from.Time().Truncate(time.Second).In(zone)
	c := calendar{
		period: s.Period, interval: *s.Interval, start: start,
		weekday: *cmp.Or(s.Weekday, new(int(start.Weekday()))),
		day:     *cmp.Or(s.Day, new(start.Day())),
		month:   *cmp.Or(s.Month, new(int(start.Month()))),
	}
	clock := start
	if s.TimeOfDay != "" {
		clock, err = time.Parse(protocol.TimeOfDayLayout, string(s.TimeOfDay))
	}
	c.hour, c.minute, c.second = clock.Clock()
	return c, err
}

// after returns the first time, later than the one given, at which the recurrence is due.
func (c calendar) after(t protocol.Time) protocol.Time {
	const mostIntervals = 1 << 22 // days from 1970 to beyond the year 9999
	first := 0
	if c.inPeriod(0).Before(wallClock(c.start)) {
		first = 1
	}
	due := func(n int) time.Time { return c.instant(c.inPeriod(first + n*c.interval)) }
	return protocol.At(due(sort.Search(mostIntervals/c.interval, func(n int) bool { return due(n).After(t.Time()) })))
}

// following returns up to count times at which the recurrence is due after the one given.
func (c calendar) following(t protocol.Time, count int) (times []protocol.Time) {
	const lastYear = 9999 // that RFC 3339 can spell
	t = c.after(t)
	for ; len(times) < count && t.Time().Year() <= lastYear; t = c.after(t) {
		times = append(times, t)
	}
	return times
}

// inPeriod returns what the wall clock shows when the recurrence is due in the nth period from its start.
func (c calendar) inPeriod(n int) time.Time {
	year, month, day := c.start.Date()
	switch c.period {
	case protocol.Daily:
		day += n
	case protocol.Weekly:
		day += c.weekday - int(c.start.Weekday()) + 7*n
	case protocol.Monthly:
		month += time.Month(n)
		day = min(c.day, daysIn(year, month))
	case protocol.Yearly:
		year = year + n
		month = time.Month(c.month)
		day = min(c.day, daysIn(year, month))
	}
	return time.Date(year, month, day, c.hour, c.minute, c.second, 0, time.UTC)
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// instant returns when the zone's clocks show a time. One that they skip comes that much later, never earlier.
func (c calendar) instant(wall time.Time) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, c.start.Location())
	return t.Add(max(wall.Sub(wallClock(t)), 0))
}

func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func (c calendar) String() string {
	var unit, on string
	switch c.period {
	case protocol.Daily:
		unit = "day"
	case protocol.Weekly:
		unit = "week"
		on = " on " + time.Weekday(c.weekday).String()
	case protocol.Monthly:
		unit = "month"
		on = " on the " + humanize.Ordinal(c.day)
	case protocol.Yearly:
		unit = "year"
		on = fmt.Sprintf(" on %d %s", c.day, time.Month(c.month))
	}
	if c.interval > 1 {
		unit = fmt.Sprintf("%d %ss", c.interval, unit)
	}
	return fmt.Sprintf("every %s%s at %02d:%02d %s", unit, on, c.hour, c.minute, c.start.Location())
}
