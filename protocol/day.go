package protocol

import "time"

// Day is a day of the calendar in some time zone. It may have 23 or 25 hours.
type Day struct {
	year  int
	month time.Month
	day   int
	zone  *time.Location
}

// DayIn returns the day that it is in a zone at that moment.
func (t Time) DayIn(zone *time.Location) Day {
	year, month, day := t.Time().In(zone).Date()
	return Day{year, month, day, zone}
}

// Plus returns the day so many days later.
func (d Day) Plus(days int) Day {
	year, month, day := time.Date(d.year, d.month, d.day+days, 0, 0, 0, 0, time.UTC).Date()
	return Day{year, month, day, d.zone}
}

// Date is YYYY-MM-DD.
func (d Day) Date() string {
	return time.Date(d.year, d.month, d.day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// Start is the day's first moment.
func (d Day) Start() Time {
	midnight := time.Date(d.year, d.month, d.day, 0, 0, 0, 0, d.zone)
	// Where the clocks change at midnight, there may be no such time, or two.
	changed, changes := midnight.ZoneBounds()
	if midnight.Day() != d.day {
		return At(changes)
	}
	if before := changed.Add(-time.Second); !changed.IsZero() && At(before).DayIn(d.zone) == d {
		hour, minute, second := before.Clock()
		return At(before.Add(-time.Duration(hour)*time.Hour - time.Duration(minute)*time.Minute - time.Duration(second)*time.Second))
	}
	return At(midnight)
}

// TimeOfDay is the layout of a time such as 08:30.
const TimeOfDay = "15:04"

// At is the moment when the day's clocks show a valid [TimeOfDay]. One that they skip is moved by the length of the skip.
func (d Day) At(timeOfDay string) Time {
	clock, _ := time.Parse(TimeOfDay, timeOfDay)
	moment := At(time.Date(d.year, d.month, d.day, clock.Hour(), clock.Minute(), 0, 0, d.zone))
	return max(moment, d.Start())
}
