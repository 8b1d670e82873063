// Package activity sums up the last day of the event log, minute by minute. It counts only when it is asked, a bounded
// stretch at a time, and keeps the sums. So a call costs the same on any database, and writes pay nothing.
package activity

import (
	"context"
	"maps"
	"slices"
	"sync"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

// Bind serves the series.
func Bind(s *api.Server) {
	var mu sync.Mutex
	var kept ledger
	api.Handle(s, protocol.ActivityGet, func(ctx context.Context, _ *api.Call, _ protocol.None) (protocol.Activity, error) {
		mu.Lock() // before the snapshot begins, which must not be older than the ledger
		defer mu.Unlock()
		return store.Reading(ctx, s.DB, func(r *store.Reader) (protocol.Activity, error) {
			if err := kept.update(r); err != nil {
				kept = ledger{} // a stretch may be half counted
				return protocol.Activity{}, err
			}
			return report(r, &kept)
		})
	})
}

func report(r *store.Reader, l *ledger) (protocol.Activity, error) {
	tallies, err := r.Tallies()
	if err != nil {
		return protocol.Activity{}, err
	}
	out := l.series(r, tallies.InStages("", task.UnfinishedStages...))
	out.TodayEnds = r.Today().Plus(1).Start()
	out.FinishedToday, err = r.CompletedToday(store.Nobody)
	if err != nil {
		return protocol.Activity{}, err
	}
	quietest, err := r.QuietestSince(r.Now.Add(-protocol.SilentAfter))
	if quietest != 0 {
		out.NextSilence = quietest.Add(protocol.SilentAfter)
	}
	return out, err
}

// series works the depth out backwards, from the present one.
func (l *ledger) series(r *store.Reader, depth int) protocol.Activity {
	steps := func() []int { return make([]int, protocol.ActivitySteps) }
	now := minuteOf(r.Now)
	perStep := min(max(now-minuteOf(l.earliest), 0)/protocol.ActivitySteps+1, day/protocol.ActivitySteps)
	first := now + 1 - perStep*protocol.ActivitySteps
	out := protocol.Activity{From: first.start(), To: (now + 1).start(), Finished: steps(), Depth: steps()}
	if !l.whole(r.Now) {
		out.CountedFrom = l.earliest
	}
	counted := max(first, minuteOf(out.CountedFrom))
	stepOf := func(m minute) int { return int((min(m, now) - first) / perStep) }

	growth := steps()
	agents := map[store.ActorNumber]*protocol.AgentActivity{}
	for at, s := range l.sums {
		if at.minute < counted || *s == (sum{}) {
			continue
		}
		step := stepOf(at.minute)
		growth[step] += s.growth
		out.Finished[step] += s.finished
		if by := r.Actor(at.actor).Ref(); by.Kind == protocol.ByAgent && s.results != (results{}) {
			if agents[at.actor] == nil {
				agents[at.actor] = &protocol.AgentActivity{ID: by.ID, Finished: steps()}
			}
			agent := agents[at.actor]
			agent.Finished[step] += s.finished
			agent.Failed = agent.Failed + s.failed
			agent.SentBack = agent.SentBack + s.sentBack
		}
	}
	for step := protocol.ActivitySteps - 1; step >= stepOf(min(counted, now)); step-- {
		out.Depth[step] = max(depth, 0)
		depth = depth - growth[step]
	}
	for _, number := range slices.Sorted(maps.Keys(agents)) {
		out.Agents = append(out.Agents, *agents[number])
	}
	return out
}
