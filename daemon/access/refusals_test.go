package access_test

import (
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func inboxOf(d *Daemon) (lines []string) {
	d.T.Helper()
	for _, item := range Call(d.Operator, protocol.InboxList, protocol.None{}) {
		lines = append(lines, string(item.Agent)+": "+item.Title)
	}
	return lines
}

func TestHumanMeansHuman_RefusedAttemptsReachTheInboxAtABoundedRate(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent, admin := d.Worker("agent"), d.Agent("admin", protocol.Admin)
		forgery := protocol.ContextPatch{Fence: protocol.Fence{ID: agent.NewTask("deploy").ID}, Source: protocol.Imported}
		Refused(agent, protocol.ContextWrite, forgery, protocol.Forbidden)
		Refused(agent, protocol.ProjectsCreate, protocol.NewProject{Name: "mine"}, protocol.Forbidden)
		Equal(t, "the inbox after ordinary refusals", inboxOf(d), nil)

		forgery.Source = protocol.HumanStated
		for range 30 {
			Refused(agent, protocol.ContextWrite, forgery, protocol.Forbidden)
		}
		Equal(t, "records", len(Call(d.Operator, protocol.RefusalsList, protocol.RefusalFilter{AgentID: "agent"})), 10)
		d.Advance(time.Second)
		Refused(admin, protocol.AgentsRotateKey, protocol.ByID{ID: agent.ID}, protocol.Forbidden)
		d.Advance(time.Minute)
		Refused(agent, protocol.DecisionsLink, protocol.ByID{ID: "any"}, protocol.Forbidden)
		Equal(t, "the inbox", inboxOf(d), []string{
			"agent: Tried to get an answer link (31 refused attempts in all)", "admin: Tried to get another agent's key",
		})

		Refused(admin, protocol.RefusalsDismiss, protocol.Dismissal{AgentID: admin.ID}, protocol.Forbidden)
		Call(d.Operator, protocol.RefusalsDismiss, protocol.Dismissal{AgentID: "agent"})
		Equal(t, "the inbox", inboxOf(d), []string{"admin: Tried to get another agent's key"})
		Equal(t, "records", len(Call(d.Operator, protocol.RefusalsList, protocol.RefusalFilter{})), 12)

		d.Advance(time.Minute)
		Refused(agent, protocol.TasksReview, protocol.Review{ID: forgery.ID, Verdict: protocol.Accept}, protocol.Forbidden)
		Contains(t, strings.Join(inboxOf(d), "\n"), "agent: Tried to accept or send back work")
	})
}
