package recurrence

import (
	"slices"
	"strings"
	"testing"
	"time"

	"delta/protocol"
)

func TestCalendar(t *testing.T) {
	const layout = "2006-01-02 15:04 -07"
	for name, c := range map[string]struct {
		schedule protocol.Schedule
		start    string
		want     string
	}{
		"across the start of summer time": {protocol.Schedule{Period: protocol.Daily, Timezone: "Europe/Berlin"}, "2026-03-27 09:00 +01",
			"2026-03-28 09:00 +01, 2026-03-29 09:00 +02, 2026-03-30 09:00 +02"},
		"a time that is skipped": {protocol.Schedule{Period: protocol.Daily, Timezone: "America/New_York", TimeOfDay: "02:30"}, "2026-03-07 00:00 -05",
			"2026-03-07 02:30 -05, 2026-03-08 03:30 -04, 2026-03-09 02:30 -04"},
		"a time that comes twice": {protocol.Schedule{Period: protocol.Daily, Timezone: "America/New_York", TimeOfDay: "01:30"}, "2026-10-31 12:00 -04",
			"2026-11-01 01:30 -04, 2026-11-02 01:30 -05"},
		"a midnight that is skipped": {protocol.Schedule{Period: protocol.Weekly, Timezone: "America/Santiago", TimeOfDay: "00:00", Weekday: new(0)}, "2026-09-01 12:00 -04",
			"2026-09-06 01:00 -03, 2026-09-13 00:00 -03"},
		"month ends": {protocol.Schedule{Period: protocol.Monthly}, "2027-12-31 08:00 +00",
			"2028-01-31 08:00 +00, 2028-02-29 08:00 +00, 2028-03-31 08:00 +00, 2028-04-30 08:00 +00"},
		"quarters": {protocol.Schedule{Period: protocol.Monthly, Interval: new(3), Day: new(1)}, "2026-06-10 12:00 +00",
			"2026-07-01 12:00 +00, 2026-10-01 12:00 +00, 2027-01-01 12:00 +00"},
		"leap days": {protocol.Schedule{Period: protocol.Yearly, Month: new(2), Day: new(29)}, "2026-06-10 12:00 +00",
			"2027-02-28 12:00 +00, 2028-02-29 12:00 +00, 2029-02-28 12:00 +00"},
		"every other Monday": {protocol.Schedule{Period: protocol.Weekly, Interval: new(2), Weekday: new(1)}, "2026-06-10 12:00 +00",
			"2026-06-15 12:00 +00, 2026-06-29 12:00 +00"},
		"the weekday in the zone, not in UTC": {protocol.Schedule{Period: protocol.Weekly, Timezone: "Pacific/Auckland", TimeOfDay: "08:00", Weekday: new(4)}, "2026-06-10 13:00 +00",
			"2026-06-11 08:00 +12, 2026-06-18 08:00 +12"},
		"every third day": {protocol.Schedule{Period: protocol.Daily, Interval: new(3)}, "2026-06-10 12:00 +00", "2026-06-13 12:00 +00, 2026-06-16 12:00 +00"},
	} {
		start, err := time.Parse(layout, c.start)
		if err != nil {
			t.Fatal(err)
		}
		calendar, err := newCalendar(withDefaults(c.schedule), protocol.At(start))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		want, due := strings.Split(c.want, ", "), protocol.At(start)
		for range want {
			due = calendar.after(due)
			got = append(got, due.Time().In(calendar.start.Location()).Format(layout))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
