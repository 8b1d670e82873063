package work_test

import (
	"sync"
	"testing"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
)

func contents(tasks []protocol.Task) []string {
	return work.Each(tasks, func(t protocol.Task) string { return t.Content })
}

func on(task protocol.Task) protocol.Fence { return protocol.Fence{ID: task.ID} }

func dependOn(task protocol.Task, others ...protocol.ID) protocol.TaskEdit {
	return protocol.TaskEdit{Fence: on(task), DependsOn: protocol.Set(others)}
}

func child(parent protocol.Fence, content string, changes ...func(*protocol.TaskFields)) protocol.Delegation {
	in := protocol.Delegation{Fence: parent, TaskFields: protocol.TaskFields{Content: content}}
	for _, change := range changes {
		change(&in.TaskFields)
	}
	return in
}

func TestCyclesAreRefusedWithTheirPath(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		c := agent.NewTask("c")
		b := agent.NewTask("b", after(c))
		a := agent.NewTask("a", after(b))
		Refused(agent, protocol.TasksUpdate, dependOn(a, a.ID), protocol.Cycle, "3 → 3")
		Refused(agent, protocol.TasksUpdate, dependOn(c, a.ID), protocol.Cycle, "1 → 3 → 2 → 1")
		Refused(agent, protocol.TasksDelegate, child(on(c), "loop", after(a)), protocol.Cycle, "4 → 3 → 2 → 1 → 4")
		Equal(t, "tasks after the refusals", contents(Call(agent, protocol.TasksList, protocol.TaskFilter{}).Items), []string{"c", "b", "a"})

		kid := Call(agent, protocol.TasksDelegate, child(on(c), "kid"))
		Refused(agent, protocol.TasksUpdate, dependOn(kid, c.ID), protocol.Cycle, "4 → 1 → 4")
		Equal(t, "why a is not ready", agent.Get(a.ID).NotReady, "task 3 is blocked by unfinished tasks: 2")
		Equal(t, "why c is not ready", agent.Get(c.ID).NotReady, "task 1 waits for its children: 4")

		for range 10 {
			x, y := agent.NewTask("x"), agent.NewTask("y")
			var errs [2]error
			var both sync.WaitGroup
			both.Go(func() { _, errs[0] = protocol.TasksUpdate.Call(t.Context(), agent, dependOn(x, y.ID)) })
			both.Go(func() { _, errs[1] = protocol.TasksUpdate.Call(t.Context(), agent, dependOn(y, x.ID)) })
			both.Wait()
			Equal(t, "the two outcomes", protocol.CodeOf(errs[0])+protocol.CodeOf(errs[1]), protocol.Cycle)
		}
	})
}

func TestDependentsFollowWhatTheyDependOn(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		first, second := agent.NewTask("first"), agent.NewTask("second")
		last := agent.NewTask("last", after(first, second), priority(1))
		blockers := func(want int) { t.Helper(); Equal(t, "blockers", agent.Get(last.ID).Blockers, want) }
		blockers(2)
		Refused(agent, protocol.TasksComplete, protocol.Completion{Fence: on(last)}, protocol.NotReady, "blocked")
		finish(agent, first)
		blockers(1)
		Call(agent, protocol.TasksUncomplete, on(first))
		blockers(2)
		Call(agent, protocol.TasksDelete, on(second))
		blockers(1)
		Equal(t, "dependencies", agent.Get(last.ID).DependsOn, []protocol.ID{first.ID})
		Call(agent, protocol.TasksUpdate, dependOn(last))
		Equal(t, "the queue", next(agent, protocol.ClaimNext{}), "last")
		Refused(agent, protocol.TasksUpdate, dependOn(first, "99"), protocol.Invalid, "99")
	})
}

func TestDelegationKeepsItsLineage(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		owner, lead, hand := d.Worker("owner"), d.Worker("lead"), d.Worker("hand")
		root := lead.Claim(owner.NewTask("root"))
		one := Call(lead, protocol.TasksDelegate, child(root.Fence(), "one", assignedTo(hand)))
		two := Call(lead, protocol.TasksDelegate, child(on(root), "two"))
		parent := lead.Get(root.ID)
		Equal(t, "the parent", []any{parent.Status, parent.ClaimedBy, parent.AssignedTo}, []any{protocol.Delegated, protocol.ID(""), lead.ID})
		deep := Call(hand, protocol.TasksDelegate, child(on(one), "deep"))
		Equal(t, "the lineage", []any{deep.ParentTaskID, deep.ParentID, deep.DelegatedFrom, deep.RootTaskID, deep.DelegationDepth, deep.DelegatedBy, deep.Accountable},
			[]any{one.ID, one.ID, one.ID, root.ID, 2, hand.ID, owner.ID})

		finish(hand, deep)
		chain := Call(d.Operator, protocol.TasksChain, protocol.ByID{ID: two.ID})
		Equal(t, "the chain", contents(chain.Chain), []string{"root", "one", "two", "deep"})
		Equal(t, "its figures", []int{chain.Depth, chain.CompletedCount, chain.TotalCount}, []int{2, 1, 4})
		Equal(t, "the chain that the owner may read", contents(Call(owner, protocol.TasksChain, protocol.ByID{ID: root.ID}).Chain), []string{"root", "two"})
		Equal(t, "children", contents(Call(lead, protocol.TasksChildren, protocol.ByID{ID: root.ID})), []string{"one", "two"})

		finish(hand, one)
		Equal(t, "the parent with one child left", lead.Get(root.ID).Status, protocol.Delegated)
		finish(hand, two)
		Call(hand, protocol.TasksUncomplete, on(two))
		Equal(t, "the parent of a reopened child", lead.Get(root.ID).Status, protocol.Delegated)
		finish(hand, two)
		Equal(t, "for another agent", next(hand, protocol.ClaimNext{}), "nothing")
		Equal(t, "for the delegator", next(lead, protocol.ClaimNext{}), "root")
	})
}

func TestCompletionAndEvidence(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		task := agent.Claim(agent.NewTask("prove it", func(f *protocol.TaskFields) { f.EvidencePolicy = protocol.EvidenceRequired }))
		output := protocol.Evidence{Kind: protocol.EvidenceOutput, Ref: "ok", Check: protocol.Confirmed, Reason: "trust me"}
		in := protocol.Completion{Fence: task.Fence(), Evidence: []protocol.Evidence{output}}
		Refused(agent, protocol.TasksComplete, in, protocol.MissingEvidence)
		Refused(agent, protocol.TasksUpdate, protocol.TaskEdit{Fence: task.Fence(), EvidencePolicy: protocol.Set("")}, protocol.Forbidden, "admin")

		in.Evidence, in.ExpectedRevision = append(in.Evidence, protocol.Evidence{Kind: protocol.EvidenceDeploy, Ref: "9f2c1ab"}), new(task.Revision+1)
		Refused(agent, protocol.TasksComplete, in, protocol.StaleVersion)
		in.ExpectedRevision = nil
		done := Call(agent, protocol.TasksComplete, in)
		Equal(t, "the task", []any{done.Status, done.Completed, done.CompletedBy, done.CompletedAt, done.ClaimedBy, done.SessionState},
			[]any{protocol.Completed, true, agent.ID, d.Now(), protocol.ID(""), protocol.State("")})
		Equal(t, "an agent's own verdict on its evidence", done.Evidence[0], protocol.Evidence{Kind: output.Kind, Ref: "ok", Check: protocol.Unchecked})
		Equal(t, "the evidence after a repeat", len(Call(agent, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()}).Evidence), 2)

		open := Call(agent, protocol.TasksUncomplete, on(task))
		Equal(t, "the reopened task", []any{open.Status, open.CompletedAt, open.CompletedBy, len(open.Evidence), open.ReopenCount},
			[]any{protocol.Open, protocol.Time(0), protocol.ID(""), 0, 1})
	})
}

func TestReviewHoldsDependentsBack(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Agent("agent", protocol.Admin)
		task := d.Operator.NewTask("risky", reviewed)
		d.Operator.NewTask("follow-up", after(task), priority(1))
		Refused(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Accept}, protocol.Conflict, "nothing to review")

		first := finish(agent, task)
		Equal(t, "the task", []any{first.Status, first.Completed}, []any{protocol.InReview, false})
		Equal(t, "the queue", next(agent, protocol.ClaimNext{}), "nothing")
		item := Call(d.Operator, protocol.InboxList, protocol.None{})[0]
		Equal(t, "the inbox", []any{item.Kind, item.Agent, item.Waiting}, []any{protocol.InboxReview, protocol.Text("agent"), 1})
		Refused(agent, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Accept}, protocol.Forbidden)
		Refused(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Reject}, protocol.Invalid, "note")

		Call(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Reject, Note: "add a test"})
		d.Advance(1e9)
		again := agent.Claim(task)
		Equal(t, "what the next holder reads", []any{again.HandoffNote, again.HandoffByOperator}, []any{protocol.Text("add a test"), OperatorName})
		Call(agent, protocol.TasksComplete, protocol.Completion{Fence: again.Fence()})
		Refused(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Accept, CompletedAt: first.CompletedAt}, protocol.StaleVersion)

		accepted := Call(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Accept})
		Equal(t, "the accepted task", []any{accepted.Status, accepted.AcceptedBy}, []any{protocol.Completed, OperatorName})
		followUp := *Call(agent, protocol.TasksClaim, protocol.ClaimNext{}).Task
		Call(agent, protocol.TasksComplete, protocol.Completion{Fence: followUp.Fence()})
		spotCheck := Call(d.Operator, protocol.TasksReview, protocol.Review{ID: followUp.ID, Verdict: protocol.Reject, Note: "not so"})
		Equal(t, "a spot-checked task", spotCheck.Status, protocol.Open)
	})
}

func TestWhatAPersonSetUpOnlyAPersonUndoes(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		admin := d.Agent("admin", protocol.Admin)
		project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "Web"})
		gate, mine := admin.NewTask("gate"), admin.NewTask("mine", reviewed)
		Call(d.Operator, protocol.TasksUpdate, dependOn(mine, gate.ID))
		theirs := d.Operator.NewTask("a person's words", labelled("keep"), func(f *protocol.TaskFields) {
			f.EvidencePolicy, f.ProjectID = protocol.EvidenceRequired, project.ID
		})
		for _, edit := range []protocol.TaskEdit{
			{Fence: on(mine), Review: protocol.Set(false)},
			dependOn(mine),
			{Fence: on(theirs), Content: protocol.Set("my words")},
			{Fence: on(theirs), Description: protocol.Set("my words")},
			{Fence: on(theirs), Priority: protocol.Set(new(4))},
			{Fence: on(theirs), Labels: protocol.Set([]string{})},
			{Fence: on(theirs), ProjectID: protocol.Set(protocol.ID(""))},
			{Fence: on(theirs), EvidencePolicy: protocol.Set("")},
		} {
			Refused(admin, protocol.TasksUpdate, edit, protocol.Forbidden, "only a person")
		}
		Refused(admin, protocol.TasksDelete, on(theirs), protocol.Forbidden)
		Refused(admin, protocol.TasksDelete, on(gate), protocol.Forbidden)
		Refused(admin, protocol.ProjectsDelete, protocol.ByID{ID: project.ID}, protocol.Forbidden)

		resent := Call(admin, protocol.TasksUpdate, protocol.TaskEdit{Fence: on(theirs), Content: protocol.Set(theirs.Content), Priority: protocol.Set(new(3))})
		Equal(t, "a task whose values were resent", resent, theirs)
		Call(admin, protocol.TasksUpdate, protocol.TaskEdit{Fence: on(theirs), Labels: protocol.Set([]string{"keep", "more"}), Review: protocol.Set(true)})

		finish(admin, gate)
		finish(admin, mine)
		Refused(admin, protocol.TasksUncomplete, on(mine), protocol.Forbidden)
		Refused(admin, protocol.TasksDelete, on(mine), protocol.Forbidden)
		Call(d.Operator, protocol.TasksReview, protocol.Review{ID: mine.ID, Verdict: protocol.Accept})
		Refused(admin, protocol.TasksUncomplete, on(mine), protocol.Forbidden)
		Equal(t, "reopened by a person", Call(d.Operator, protocol.TasksUncomplete, on(mine)).Status, protocol.Open)
	})
}

func TestSeeingIsNotOwning(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		owner, worker := d.Worker("owner"), d.Worker("worker")
		coordinator, admin := d.Agent("coordinator", protocol.Coordinator), d.Agent("admin", protocol.Admin)
		free, private := owner.NewTask("free for all"), owner.NewTask("a private matter", assignedTo(owner))
		rename := func(task protocol.Task) protocol.TaskEdit {
			return protocol.TaskEdit{Fence: on(task), Description: protocol.Set("changed")}
		}

		Equal(t, "a worker's list", contents(Call(worker, protocol.TasksList, protocol.TaskFilter{}).Items), []string{"free for all"})
		Equal(t, "its search", len(Call(worker, protocol.TasksList, protocol.TaskFilter{Search: "private"}).Items), 0)
		Equal(t, "its duplicates", Call(worker, protocol.TasksDedup, protocol.DedupQuery{Content: private.Content}).HasDuplicates, false)
		Equal(t, "its count", Call(worker, protocol.FiguresStats, protocol.None{}).Total, 0)
		for _, e := range Call(worker, protocol.EventsList, protocol.EventFilter{}) {
			Equal(t, "the task of an event that it sees", e.TaskID, free.ID)
		}
		Equal(t, "a dependency that it may not read", worker.Get(worker.NewTask("next", after(private)).ID).Requires[0].Content, "")
		Refused(worker, protocol.TasksGet, protocol.ByID{ID: private.ID}, protocol.NotFound)
		Refused(worker, protocol.EventsList, protocol.EventFilter{TaskID: private.ID}, protocol.NotFound)
		Refused(worker, protocol.TasksUpdate, rename(private), protocol.NotFound)
		Refused(worker, protocol.TasksUpdate, rename(free), protocol.ClaimRequired, "/tasks/:id/claim")
		Refused(worker, protocol.CommentsCreate, protocol.NewComment{Fence: on(free), Content: "hi"}, protocol.ClaimRequired)

		Equal(t, "a coordinator's list", len(Call(coordinator, protocol.TasksList, protocol.TaskFilter{}).Items), 3)
		Call(coordinator, protocol.CommentsCreate, protocol.NewComment{Fence: on(private), Content: "how is it going?"})
		Refused(coordinator, protocol.TasksUpdate, rename(private), protocol.ClaimRequired)
		Refused(coordinator, protocol.TasksComplete, protocol.Completion{Fence: on(private)}, protocol.ClaimRequired)
		Refused(coordinator, protocol.TasksDelete, on(private), protocol.Forbidden)
		Refused(coordinator, protocol.AgentsRotateKey, protocol.ByID{ID: owner.ID}, protocol.Forbidden)

		worker.Claim(free)
		Call(worker, protocol.TasksUpdate, rename(free))
		Refused(worker, protocol.TasksUpdate, protocol.TaskEdit{Fence: on(free), AssignedTo: protocol.Set(admin.ID)}, protocol.Forbidden)
		Refused(worker, protocol.TasksDelete, on(free), protocol.Forbidden)
		Refused(owner, protocol.TasksUpdate, rename(free), protocol.Held, "worker")
		Refused(owner, protocol.TasksDelete, on(free), protocol.Held)
		Call(owner, protocol.CommentsCreate, protocol.NewComment{Fence: on(free), Content: "thanks"})
		Call(admin, protocol.TasksUpdate, rename(private))
		Call(admin, protocol.TasksDelete, on(free))
		Refused(d.Operator, protocol.TasksGet, protocol.ByID{ID: free.ID}, protocol.NotFound)
		history := Call(d.Operator, protocol.EventsList, protocol.EventFilter{TaskID: free.ID})
		Equal(t, "the end of a deleted task's history", history[len(history)-1].Type, protocol.TaskDeleted)
	})
}

func TestCommentsNameTheirTrueAuthor(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		task := agent.NewTask("talk")
		for author, want := range map[string]string{
			"": "agent", "build bot": "build bot", "Boss": "agent", "b0ss": "agent", "bоss": "agent", "The Boss (CTO)": "agent", "a human": "agent",
		} {
			comment := Call(agent, protocol.CommentsCreate, protocol.NewComment{Fence: on(task), Content: "approved", Author: author})
			Equal(t, "the author "+author, []any{comment.Author, comment.AuthorAgentID, comment.By.Kind}, []any{want, agent.ID, protocol.ByAgent})
		}
		Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: on(task), Content: "last"})
		comments := Call(agent, protocol.CommentsList, protocol.ByID{ID: task.ID})
		Equal(t, "the last comment's author", comments[len(comments)-1].By, protocol.Actor{ID: d.Operator.ID, Name: OperatorName, Kind: protocol.ByOperator})
	})
}

func TestDuplicatesAreUnfinishedTasksWithTheSameWords(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		finish(agent, agent.NewTask("Fix the login redirect"))
		for _, content := range []string{"Fix the login redirect loop", "fix the LOGIN redirect!", "Write the changelog", "修复登录页面的跳转"} {
			agent.NewTask(content)
		}
		scores := func(content string) (found []any) {
			for _, match := range Call(agent, protocol.TasksDedup, protocol.DedupQuery{Content: content}).Matches {
				found = append(found, match.TaskNumber, match.Score)
			}
			return found
		}
		Equal(t, "matches", scores("Fix the login redirect"), []any{int64(3), 1.0, int64(2), 0.8})
		Equal(t, "matches without spaces", scores("修复登录页面跳转"), []any{int64(5), 0.889})
		Equal(t, "matches for punctuation", scores("?!"), nil)
	})
}

func TestDeletingOrRewordingIsNoWayRoundAPerson(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		for _, hinder := range []func(middle protocol.Task){
			func(middle protocol.Task) {
				finish(agent, Call(agent, protocol.TasksDelegate, child(on(middle), "risky", reviewed)))
			},
			func(middle protocol.Task) {
				Call(d.Operator, protocol.TasksUpdate, dependOn(middle, d.Operator.NewTask("gate").ID))
			},
			func(middle protocol.Task) {
				Call(agent, protocol.TasksRelease, protocol.Release{Fence: on(agent.Claim(middle)), Park: true})
			},
		} {
			goal := agent.Claim(d.Operator.NewTask("goal"))
			middle := Call(agent, protocol.TasksDelegate, child(goal.Fence(), "middle"))
			hinder(middle)
			Refused(agent, protocol.TasksDelete, on(middle), protocol.Forbidden, "only a person")
			Call(d.Operator, protocol.TasksDelete, on(middle))
			Equal(t, "the goal once a person has deleted it", agent.Get(goal.ID).Status, protocol.Open)
		}

		task := finish(agent, agent.NewTask("rename a variable", reviewed))
		reword := protocol.TaskEdit{Fence: on(task), Content: protocol.Set("drop the database")}
		Refused(agent, protocol.TasksUpdate, reword, protocol.Forbidden)
		Call(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Accept})
		Refused(agent, protocol.TasksUpdate, reword, protocol.Forbidden)
		Refused(agent, protocol.TasksDelete, on(task), protocol.Forbidden)
	})
}

func TestAChildThatIsSentBackHoldsItsClaimedParent(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		parent := agent.NewTask("parent")
		kid := Call(agent, protocol.TasksDelegate, child(on(parent), "kid"))
		sendBack := func() {
			Call(d.Operator, protocol.TasksReview, protocol.Review{ID: kid.ID, Verdict: protocol.Reject, Note: "again"})
			Refused(agent, protocol.TasksComplete, protocol.Completion{Fence: on(parent)}, protocol.NotReady, "children: 2")
		}
		finish(agent, kid)
		agent.Claim(parent)
		sendBack()
		Equal(t, "the released parent", Call(agent, protocol.TasksRelease, protocol.Release{Fence: on(parent)}).Status, protocol.Delegated)
		finish(agent, kid)
		agent.Claim(parent)
		sendBack()
		finish(agent, kid)
		Equal(t, "the parent at last", Call(agent, protocol.TasksComplete, protocol.Completion{Fence: on(parent)}).Status, protocol.Completed)
	})
}
