package data

import (
	"time"

	"delta/protocol"
)

// Stats holds the figures that the header, the footer and the charts share. It is always kept fresh.
type Stats struct {
	Counts   Query[protocol.Stats]
	Claims   Query[protocol.Claims]
	Activity Query[protocol.Activity]

	session      *Session
	silenceReply int // the reply of Activity that CheckSilence last saw
}

// Watch is for the root model. The activity costs the most, so it can be left until the first screen is up.
func (s *Stats) Watch(withActivity bool) {
	s.Counts.Watch(s.session, Read(protocol.FiguresStats, protocol.None{}), Low.On(TaskEvents))
	s.Claims.Watch(s.session, Read(protocol.ClaimsStatus, protocol.None{}), High.On(ClaimsEvents))
	midnight := s.Activity.Value.TodayEnds
	if midnight != 0 && s.session.now >= midnight { // no event announces midnight
		s.refreshActivity()
	}
	if withActivity {
		s.Activity.Watch(s.session, Read(protocol.ActivityGet, protocol.None{}), Lowest.On(TaskEvents, DecisionEvents))
	}
}

// WatchCharts is for a section with charts. It has the daemon go on counting, and the charts move with the time.
func (s *Stats) WatchCharts() {
	activity := &s.Activity.Value
	if activity.CountedFrom != 0 || s.session.now >= activity.To {
		s.refreshActivity()
	}
}

func (s *Stats) refreshActivity() {
	if s.Activity.Loaded && s.Activity.Err == nil && !s.Activity.fetching {
		s.Activity.MarkStale(Low)
	}
}

// Leases is the number of tasks that are held.
func (s *Stats) Leases() int { return s.Counts.Value.ByStatus[protocol.Claimed] }

// CountedSpan is how far back the activity has been counted.
func (s *Stats) CountedSpan() time.Duration {
	activity := &s.Activity.Value
	if activity.CountedFrom != 0 {
		return s.session.now.Sub(activity.CountedFrom)
	}
	return activity.To.Sub(activity.From)
}

// CheckSilence says how urgently to look for a holder that has turned silent, which no event announces.
// It reports each deadline once, so only the inbox calls it.
func (s *Stats) CheckSilence() Urgency {
	if s.silenceReply != s.Activity.Replies { // a deadline may have passed before this reply, which names only the next
		s.silenceReply = s.Activity.Replies
		return Lowest
	}
	due := s.Activity.Value.NextSilence
	if due == 0 || s.session.now <= due {
		return None
	}
	s.Activity.Value.NextSilence = 0
	s.Activity.MarkStale(Lowest)
	return High
}
