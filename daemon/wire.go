package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"time"

	"delta/daemon/access"
	"delta/daemon/activity"
	"delta/daemon/api"
	"delta/daemon/automation"
	"delta/daemon/beads"
	"delta/daemon/data"
	"delta/daemon/decision"
	"delta/daemon/duty"
	"delta/daemon/evidence"
	"delta/daemon/facts"
	"delta/daemon/history"
	"delta/daemon/ingress"
	"delta/daemon/landing"
	"delta/daemon/memory"
	"delta/daemon/monitor"
	"delta/daemon/notify"
	"delta/daemon/openapi"
	"delta/daemon/plan"
	"delta/daemon/project"
	"delta/daemon/recurrence"
	"delta/daemon/report"
	"delta/daemon/reservation"
	"delta/daemon/runs"
	"delta/daemon/stream"
	"delta/daemon/work"
	"delta/store"
)

// wire binds every operation, and lists the background work.
func (d *Daemon) wire() error {
	d.api = api.New(d.db, d.config.Log, api.Limits{CallsPerSecond: d.config.CallsPerSecond, Connections: d.config.ConnectionsPerKey})
	d.api.BehindProxy = d.config.BehindProxy
	inbox := work.BindInbox(d.api, work.Inbox, work.DraftInbox, decision.Inbox, runs.Inbox, runs.BudgetInbox, landing.Inbox, evidence.Inbox, facts.Inbox, automation.Inbox, notify.Inbox, access.RefusalInbox, access.Inbox)
	reporter := report.Reporter{Inbox: inbox}
	reporter.Bind(d.api)
	d.wireWork()
	d.wireStaging()
	d.wireAutomation()
	d.wireMaintenance()
	d.wireMemory()
	return d.wireTrust(reporter)
}

func (d *Daemon) wireWork() {
	access.Bind(d.api, d.config.Home)
	stream.Bind(d.api)
	waiters := work.Bind(d.api, decision.Bind(d.api))
	d.lead(work.Expiry(d.db))
	d.lead(duty.FollowUps(d.db))
	project.Bind(d.api)
	reservation.Bind(d.api)
	memory.BindWorkflows(d.api)
	runs.Bind(d.api, d.config.privatePaths())
	d.lead(runs.RunnerExpiry(d.db))
	landing.Bind(d.api)
	d.everywhere = append(d.everywhere, waiters.Run)
}

func (d *Daemon) wireStaging() {
	stager := work.NewStager(d.db)
	plan.Bind(d.api, stager)
	beads.Bind(d.api, string(d.config.Home), stager)
	d.lead(stager.Cleanup())
}

func (d *Daemon) wireTrust(reporter report.Reporter) error {
	facts.Bind(d.api)
	output := runs.BindOutput(d.api)
	d.everywhere = append(d.everywhere, output.Run)
	history.Bind(d.api, output)
	d.everywhere = append(d.everywhere, func(ctx context.Context) { history.Forgetting(d.db).Run(ctx, d.db, d.config.Log) })

	links := decision.Links{PublicURL: d.PublicURL()}
	links.Bind(d.api)
	notices := notify.Bind(d.api, links, reporter)
	d.lead(notices)
	d.lead(notices.DailyReports())

	checker, err := evidence.Bind(d.api, string(d.config.Home), d.config.GitHubAPI, d.config.GitHubToken)
	if err != nil {
		return err
	}
	d.lead(evidence.HandIns())
	d.lead(checker.Loop())
	d.lead(landing.FollowPullRequests(d.db, checker))
	return nil
}

func (d *Daemon) wireMemory() {
	memory.Bind(d.api, memory.Settings{Zone: d.db.Zone, CommitLimit: *d.config.CommitContextLimit, Folder: string(d.config.Home)})
}

func (d *Daemon) wireAutomation() {
	ingress.Bind(d.api, d.PublicURL)
	automation.Bind(d.api)
	recurrence.Bind(d.api)
	d.lead(recurrence.Spawner(d.db))
}

func (d *Daemon) wireMaintenance() {
	monitor.Figures{CallsPerSecond: d.config.CallsPerSecond, Webhooks: notify.CountWebhooks}.Bind(d.api)
	activity.Bind(d.api)
	monitor.Bind(d.api)
	openapi.Bind(d.api)
	data.Bind(d.api)
	d.lead(data.DamageCheck{})
	d.lead(data.Retention{Log: store.Replies, Keep: data.KeepReplies})
	for _, log := range store.ActivityLogs {
		d.lead(data.Retention{Log: log, Keep: time.Duration(d.config.KeepLogsDays) * 24 * time.Hour})
	}
}

// runner is background work, such as a duty.Loop or a duty.Consumer.
type runner interface {
	Run(context.Context, *store.DB, *slog.Logger)
}

// lead adds work that must run once, however many daemons share the database.
func (d *Daemon) lead(job runner) {
	d.leading = append(d.leading, func(ctx context.Context) { job.Run(ctx, d.db, d.config.Log) })
}

// PublicURL is where people reach the daemon, with no slash at the end.
func (d *Daemon) PublicURL() string { return strings.TrimRight(cmp.Or(d.config.PublicURL, d.URL), "/") }

// Unbound lists the operations in the catalogue that have no handler.
func (d *Daemon) Unbound() []string { return d.api.Unbound() }

// Routes lists the method and path of every route below /v1.
func (d *Daemon) Routes() []string { return d.api.Routes() }
