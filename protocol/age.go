package protocol

import "fmt"

// Age says in words how long before now something happened, as a model is told it: "just now", "about 4 hours ago".
func Age(then, now Time) string {
	const second, minute, hour, day = 1000, 60 * 1000, 60 * 60 * 1000, 24 * 60 * 60 * 1000
	span, direction := now-then, "ago"
	if span < 0 {
		span, direction = -span, "from now"
	}
	for _, unit := range []struct {
		name       string
		size, from Time
	}{
		{"year", 365 * day, 548 * day}, {"month", 30 * day, 60 * day}, {"day", day, day},
		{"hour", hour, hour}, {"minute", minute, 45 * second},
	} {
		if span < unit.from {
			continue
		}
		count := (span + unit.size/2) / unit.size
		if count != 1 {
			unit.name += "s"
		}
		return fmt.Sprintf("about %d %s %s", count, unit.name, direction)
	}
	return "just now"
}
