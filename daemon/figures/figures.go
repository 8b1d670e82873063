// Package figures serves counts of tasks, usage and health.
package figures

import (
	"cmp"
	"context"
	"time"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Service holds what the figures need beyond the tasks.
type Service struct {
	CallsPerSecond int
	// Webhooks counts them, for the usage report.
	Webhooks func(*store.Reader) (int, error)
}

// Bind serves the figures.
func (f Service) Bind(s *api.Server) {
	api.Read(s, protocol.FiguresStats, stats)
	api.Read(s, protocol.FiguresUsage, f.usage)
	api.Handle(s, protocol.HealthCheck, func(context.Context, *api.Call, protocol.None) (protocol.Health, error) {
		return protocol.Health{Status: "ok", Version: protocol.Version, Timestamp: s.DB.Clock.Now()}, nil
	})
}

func stats(r *store.Reader, by *store.Actor, _ protocol.None) (out protocol.Stats, err error) {
	tallies, err := r.TalliesOf(work.Own(by, store.TaskQuery{}).Involving)
	count := func(q store.TaskQuery) int {
		n, countErr := r.CountTasks(work.Own(by, q))
		err = cmp.Or(err, countErr)
		return n
	}
	out.ByStatus, out.ByProject = map[protocol.Status]int{}, map[string]int{}
	for _, stage := range store.ListedStages {
		out.ByStatus[stage.Status()] += tallies.InStages("", stage)
	}
	for _, project := range r.Projects() {
		out.ByProject[project.Name] = tallies.InStages(project.ID, store.UnfinishedStages...)
	}
	out.PendingTasks, out.CompletedTasks = tallies.InStages("", store.UnfinishedStages...), tallies.InStages("", store.Finished)
	out.Total, out.CompletedToday = out.PendingTasks+out.CompletedTasks, tallies.CompletedToday
	out.TotalTasks = out.Total
	out.DueToday = count(store.TaskQuery{Stages: store.UnfinishedStages, DueFrom: r.Now.Date(), DueTo: r.Now.Date()})
	out.Overdue = count(work.Overdue(r.Now))
	for _, agent := range r.Agents() {
		if out.TotalAgents++; agent.Active {
			out.ActiveAgents++
		}
	}
	return out, err
}

func (f Service) usage(r *store.Reader, _ *store.Actor, _ protocol.None) (protocol.Usage, error) {
	year, month, _ := r.Now.Time().Date()
	tallies, err := r.Tallies()
	out := protocol.Usage{
		Plan: "self-hosted", TaskCountMonth: tallies.CreatedThisMonth, ResetDate: protocol.At(time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)),
		AgentCount: len(r.Agents()), ProjectCount: len(r.Projects()), RateLimitRPM: 60 * f.CallsPerSecond, MaxContentChars: protocol.MaxContent,
	}
	if err == nil {
		out.WebhookCount, err = f.Webhooks(r)
	}
	return out, err
}
