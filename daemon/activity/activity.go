// Package activity sums up the end of the event log. It reads a bounded number of events and keeps nothing, so it
// costs the same on any database, and costs writes nothing.
package activity

import (
	"slices"
	"time"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

const shortest, longest = time.Minute, 24 * time.Hour

// Bind serves the series.
func Bind(s *api.Server) { api.Read(s, protocol.ActivityGet, get) }

func get(r *store.Reader, _ *store.Actor, _ protocol.None) (protocol.Activity, error) {
	events, err := r.Events(store.EventQuery{Latest: true, Limit: protocol.ActivityEvents})
	if err != nil {
		return protocol.Activity{}, err
	}
	tallies, err := r.Tallies()
	if err != nil {
		return protocol.Activity{}, err
	}
	s := newSeries(r, events)
	if first := slices.IndexFunc(events, func(e *store.Event) bool { return e.Type == protocol.TaskCreated }); first >= 0 {
		if s.conversations, err = r.ConversationsFrom(events[first].Task); err != nil {
			return protocol.Activity{}, err
		}
	}
	for i, e := range events {
		// Accepting work completes it, but it was counted when it was handed in.
		accepted := e.Type == protocol.TaskCompleted && i > 0 && events[i-1].Type == protocol.TaskAccepted && events[i-1].Task == e.Task
		if e.At >= s.From && !accepted {
			if err := s.count(e); err != nil {
				return protocol.Activity{}, err
			}
		}
	}
	depth := tallies.InStages("", store.UnfinishedStages...) - tallies.InStages("", store.HandedIn)
	for step, growth := range slices.Backward(s.growth) {
		s.Depth[step], depth = max(depth, 0), depth-growth
	}
	quietest, err := r.QuietestSince(r.Now.Add(-protocol.SilentAfter))
	if quietest != 0 {
		s.NextSilence = quietest.Add(protocol.SilentAfter)
	}
	return s.Activity, err
}

type series struct {
	protocol.Activity
	r        *store.Reader
	growth   []int               // of the depth, in each step
	places   map[protocol.ID]int // in Agents
	finisher map[int64]protocol.ID

	conversations []int64 // they are created as tasks are, but never queued
}

func newSeries(r *store.Reader, events []*store.Event) *series {
	from := r.Now.Add(-shortest)
	if len(events) == protocol.ActivityEvents {
		from = r.Now - protocol.ActivitySteps // what came before these events is unknown, not zero
	}
	if len(events) > 0 {
		from = max(min(from, events[0].At), r.Now.Add(-longest))
	}
	return &series{
		Activity: protocol.Activity{From: from, To: r.Now, Finished: steps(), Depth: steps()},
		r:        r, growth: steps(), places: map[protocol.ID]int{}, finisher: map[int64]protocol.ID{},
	}
}

func steps() []int { return make([]int, protocol.ActivitySteps) }

func (s *series) count(e *store.Event) error {
	step := min(int((e.At-s.From)*protocol.ActivitySteps/(s.To-s.From)), protocol.ActivitySteps-1)
	switch e.Type {
	case protocol.TaskCreated, protocol.TaskReopened:
		if !slices.Contains(s.conversations, e.Task) {
			s.growth[step]++
		}
	case protocol.TaskRejected:
		s.growth[step]++
		if agent, known := s.finisher[e.Task]; known {
			s.agent(agent).SentBack++
		}
	case protocol.TaskCompleted, protocol.TaskHandedIn:
		s.growth[step]--
		s.Finished[step]++
		if by := s.r.Actor(e.Actor).Ref(); by.Kind == protocol.ByAgent {
			s.finisher[e.Task] = by.ID
			s.agent(by.ID).Finished[step]++
		}
	case protocol.TaskReleased, protocol.TaskLeaseExpired:
		var change protocol.TaskChange
		if e.Decode(&change) == nil && change.Ref != "" && (e.Type == protocol.TaskLeaseExpired || change.State == protocol.Errored) {
			s.agent(change.Ref).Failed++
		}
	case protocol.TaskDeleted:
		t, err := s.r.Task(e.Task)
		if err != nil {
			return err
		}
		if t != nil && t.CompletedAt == 0 && !t.Conversation {
			s.growth[step]--
		}
	}
	return nil
}

func (s *series) agent(id protocol.ID) *protocol.AgentActivity {
	if _, known := s.places[id]; !known {
		s.places[id] = len(s.Agents)
		s.Agents = append(s.Agents, protocol.AgentActivity{ID: id, Finished: steps()})
	}
	return &s.Agents[s.places[id]]
}
