package monitor

import (
	"context"
	"time"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

// Figures serves counts of tasks, usage and health.
type Figures struct {
	CallsPerSecond int
	// Webhooks counts them, for the usage report.
	Webhooks func(*store.Reader) (int, error)
}

// Bind serves the figures.
func (f Figures) Bind(s *api.Server) {
	api.Read(s, protocol.FiguresStats, stats)
	api.Read(s, protocol.FiguresUsage, f.usage)
	api.Handle(s, protocol.HealthCheck, func(context.Context, *api.Call, protocol.None) (protocol.Health, error) {
		return protocol.Health{Status: "ok", Version: protocol.Version, Timestamp: s.DB.Clock.Now()}, nil
	})
}

func stats(r *store.Reader, by *store.Actor, _ protocol.None) (protocol.Stats, error) {
	agent := work.Own(by, store.TaskQuery{}).Involving
	tallies, err := r.TalliesOf(agent)
	if err != nil {
		return protocol.Stats{}, err
	}
	out := protocol.Stats{
		PendingTasks: tallies.InStages("", task.UnfinishedStages...), CompletedTasks: tallies.InStages("", task.Finished),
		ByStatus: map[protocol.Status]int{}, ByProject: map[string]int{},
	}
	out.Total = out.PendingTasks + out.CompletedTasks
	out.TotalTasks = out.Total
	for _, stage := range task.ListedStages {
		out.ByStatus[stage.Status()] += tallies.InStages("", stage)
	}
	for _, project := range r.Projects() {
		out.ByProject[project.Name] = tallies.InStages(project.ID, task.UnfinishedStages...)
	}
	for _, agent := range r.Agents() {
		out.TotalAgents++
		if agent.Active {
			out.ActiveAgents++
		}
	}
	out.CompletedToday, err = r.CompletedToday(agent)
	if err != nil {
		return out, err
	}
	today := r.Today()
	out.DueToday, err = r.CountTasks(work.Own(by, store.TaskQuery{Stages: task.UnfinishedStages, DueFrom: today.Date(), DueTo: today.Date()}))
	if err != nil {
		return out, err
	}
	out.Overdue, err = r.CountTasks(work.Own(by, work.Overdue(today)))
	return out, err
}

func (f Figures) usage(r *store.Reader, _ *store.Actor, _ protocol.None) (protocol.Usage, error) {
	year, month, _ := r.Now.Time().Date()
	tallies, err := r.Tallies()
	if err != nil {
		return protocol.Usage{}, err
	}
	out := protocol.Usage{
		Plan: "self-hosted", TaskCountMonth: tallies.CreatedThisMonth, ResetDate: protocol.At(time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)),
		AgentCount: len(r.Agents()), ProjectCount: len(r.Projects()), RateLimitRPM: 60 * f.CallsPerSecond, MaxContentChars: protocol.MaxContent,
	}
	out.WebhookCount, err = f.Webhooks(r)
	return out, err
}
