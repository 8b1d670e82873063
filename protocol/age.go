package protocol

import (
	"fmt"
	"time"
)

// Age says in words how long before now something happened, as a model is told it: "just now", "about 4 hours ago".
func Age(then, now Time) string {
	const day = 24 * time.Hour
	span, direction := now.Time().Sub(then.Time()), "ago"
	if span < 0 {
		span, direction = span.Abs(), "from now"
	}
	for _, unit := range []struct {
		name       string
		size, from time.Duration
	}{
		{"year", 365 * day, 548 * day}, {"month", 30 * day, 60 * day}, {"day", day, day},
		{"hour", time.Hour, time.Hour}, {"minute", time.Minute, 45 * time.Second},
	} {
		if span < unit.from {
			continue
		}
		count := int(span.Hours()/unit.size.Hours() + 0.5)
		if count != 1 {
			unit.name += "s"
		}
		return fmt.Sprintf("about %d %s %s", count, unit.name, direction)
	}
	return "just now"
}
