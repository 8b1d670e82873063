package hook

import (
	"slices"
	"time"

	"delta/agent/mcp"
)

// Subscription is one of Delta's entries in a harness's hook settings.
type Subscription struct {
	Event   string
	Matcher string // a regular expression; empty matches all
	Timeout time.Duration
	// Wakes marks a hook that runs in the background, with [WakeFlag], and wakes an idle model by exiting with [WakeCode].
	Wakes bool
}

// How Claude Code is woken. See [Wake].
const (
	WakeFlag = "--wake"
	WakeCode = 2
)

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
	if h == Claude && scope != Runner {
		all = append(all, Subscription{Event: h.Stop, Timeout: longTimeout, Wakes: true})
	}
	if h == Copilot && scope != Runner { // its settings have no list of allowed tools
		all = append(all, Subscription{Event: h.Permission, Matcher: mcp.Name + ".*", Timeout: quickTimeout})
	}
	return slices.DeleteFunc(all, func(s Subscription) bool { return s.Event == "" })
}
