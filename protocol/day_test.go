package protocol_test

import (
	"testing"
	"time"

	"delta/protocol"
)

// Santiago, Havana, Beirut and the Azores change their clocks at midnight.
func TestADayStartsAtItsFirstMoment(t *testing.T) {
	for _, name := range []string{"UTC", "Pacific/Kiritimati", "Asia/Kathmandu", "Europe/Berlin", "America/Santiago", "America/Havana", "Asia/Beirut", "Atlantic/Azores"} {
		zone, err := protocol.LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		first := protocol.At(time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)).DayIn(zone)
		for days := range 366 {
			day := first.Plus(days)
			if start := day.Start(); start.DayIn(zone) != day || (start-1).DayIn(zone) != day.Plus(-1) {
				t.Errorf("in %s, %s starts at %s", name, day.Date(), start.Time().In(zone))
			}
		}
	}
}
