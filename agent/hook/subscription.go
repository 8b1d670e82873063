package hook

import (
	"slices"
	"time"
)

// Subscription is one of Delta's entries in a harness's hook settings.
type Subscription struct {
	Event   string
	Matcher string // a regular expression; empty matches all
	Timeout time.Duration
}

const (
	quickTimeout = 5 * time.Second
	// A hook that waits for a person gives up a little before its harness would.
	longTimeout  = 24 * time.Hour
	longPatience = longTimeout - time.Minute
)

// Subscriptions lists the hooks that Delta needs in one scope of a harness's settings.
func (h Harness) Subscriptions(scope Scope) []Subscription {
	all := []Subscription{
		{Event: h.BeforeTool, Matcher: h.WriteTools, Timeout: quickTimeout},
		{Event: h.AfterTool, Timeout: quickTimeout},
		{Event: h.AfterFailedTool, Timeout: quickTimeout},
		{Event: h.Stop, Timeout: quickTimeout},
	}
	if scope == Runner {
		// The prompt holds the briefing, and nobody is at the terminal.
		all = append(all, Subscription{Event: h.Permission, Timeout: longTimeout})
		if h.BeforeCompaction == "" {
			all = append(all, Subscription{Event: h.Start, Matcher: "compact", Timeout: quickTimeout})
		}
	} else {
		for _, event := range []string{h.Start, h.Prompt, h.BeforeCompaction} {
			all = append(all, Subscription{Event: event, Timeout: quickTimeout})
		}
	}
	return slices.DeleteFunc(all, func(s Subscription) bool { return s.Event == "" })
}
