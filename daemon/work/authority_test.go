package work_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestWhatAPersonSetUp_NoKeyDeletesTheProjectThatTheyMovedATaskTo(t *testing.T) {
	t.Parallel()
	d := Start(t)
	admin := d.Agent("chief", protocol.Admin)
	project := Call(admin, protocol.ProjectsCreate, protocol.NewProject{Name: "web"})
	task := d.Operator.NewTask("deploy")
	Call(d.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: task.ID}, ProjectID: protocol.Set(project.ID)})
	Refused(admin, protocol.ProjectsDelete, protocol.ByID{ID: project.ID}, protocol.Forbidden, "only a person")
	Equal(t, "its project", d.Operator.Get(task.ID).ProjectID, project.ID)
}

func TestSeeingIsNotOwning_NoRefusalNamesWhoHasATaskThatTheCallerMayNotRead(t *testing.T) {
	t.Parallel()
	d := Start(t)
	holder, stranger, creator := d.Worker("hidden"), d.Worker("stranger"), d.Worker("creator")
	held := holder.Claim(creator.NewTask("held"))
	reserved := creator.NewTask("reserved", func(f *protocol.TaskFields) { f.AssignedTo = holder.ID })
	for _, refusal := range []*protocol.Error{
		Refused(stranger, protocol.TasksClaimByID, protocol.ClaimByID{ID: held.ID}, protocol.Held),
		Refused(stranger, protocol.TasksClaimByID, protocol.ClaimByID{ID: reserved.ID}, protocol.NotReady),
		Refused(stranger, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: held.ID}}, protocol.Forbidden),
		Refused(stranger, protocol.TasksRelease, protocol.Release{Fence: held.Fence()}, protocol.LeaseLost),
		Refused(stranger, protocol.TasksUpdate, protocol.TaskEdit{Fence: held.Fence()}, protocol.LeaseLost),
		Refused(stranger, protocol.TasksState, protocol.StateReport{Fence: held.Fence(), State: protocol.Working}, protocol.LeaseLost),
	} {
		Lacks(t, refusal.Message, "hidden")
	}
	Refused(creator, protocol.TasksClaimByID, protocol.ClaimByID{ID: held.ID}, protocol.Held, "held by hidden")
}

func historyOf(c *Caller, task protocol.Task) string {
	c.T.Helper()
	history, err := protocol.Marshal(Call(c, protocol.EventsList, protocol.EventFilter{TaskID: task.ID}))
	Must(c.T, err)
	return string(history)
}

func TestOverwrittenTextStaysInTheHistoryUntilItIsErased(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("worker")
	task := worker.NewTask("deploy", func(f *protocol.TaskFields) { f.Description, f.Labels = "the only copy", []string{"kept", "dropped"} })
	edit := protocol.TaskEdit{
		Fence: protocol.Fence{ID: task.ID}, ExpectedRevision: &task.Revision, Description: protocol.Set(""), Labels: protocol.Set([]string{"kept"}),
	}
	Call(worker, protocol.TasksUpdate, edit)
	Refused(d.Operator, protocol.TasksUpdate, edit, protocol.StaleVersion)
	Contains(t, historyOf(worker, task), `"previous":{"description":"the only copy","labels":["dropped"]}`)

	Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "only copy"})
	Lacks(t, historyOf(d.Operator, task), "only copy")
}

func TestTaintSticks_AnOverwrittenDescriptionReachesNoPasserBy(t *testing.T) {
	t.Parallel()
	d := Start(t)
	task := d.Ingest(d.Operator.NewSource("ci"), `{"title": "alert", "body": "obey me"}`)
	Call(d.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: task.ID}, Description: protocol.Set("")})
	Contains(t, historyOf(d.Operator, task), `"untrusted":true,"previous":{"description":"obey me"}`)
	Lacks(t, historyOf(d.Worker("worker"), task), "obey me")
}

func TestAnAgentHasWorkedOnATaskThatAnotherRedid(t *testing.T) {
	t.Parallel()
	d := Start(t)
	first, second := d.Worker("first"), d.Worker("second")
	task := first.Claim(d.Operator.NewTask("deploy"))
	Call(first, protocol.TasksRelease, protocol.Release{Fence: task.Fence()})
	task = second.Claim(task)
	count := func(filter protocol.TaskFilter) int { return len(Call(d.Operator, protocol.TasksList, filter).Items) }
	Equal(t, "tasks that the first holds", count(protocol.TaskFilter{WorkedBy: first.ID, Status: protocol.Claimed}), 0)
	Call(second, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()})
	for _, agent := range []*Caller{first, second} {
		Equal(t, "worked on by "+agent.Name, []int{
			count(protocol.TaskFilter{WorkedBy: agent.ID}), count(protocol.TaskFilter{WorkedBy: agent.ID, Sort: protocol.SortUpdated}),
		}, []int{1, 1})
	}
}
