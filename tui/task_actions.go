package tui

import (
	"slices"

	"delta/protocol"
	"delta/tui/look"
)

// taskActions is what can be done to the selected task, and to the targets: the marked ones, or else that task.
func (sh *shell) taskActions(selected protocol.Task, targets []protocol.Task) []action {
	file := sh.dossier.task(selected.ID)
	known, asked := file != nil, -1
	if known {
		asked = slices.IndexFunc(file.Decisions, func(d protocol.Decision) bool { return d.Status == protocol.Pending })
	}
	bulk := func(key, label string, fits func(*protocol.Task) bool, run func([]protocol.Task)) action {
		fitting := slices.DeleteFunc(slices.Clone(targets), func(t protocol.Task) bool { return !fits(&t) })
		return alters(key, label, func() { run(fitting) }).inBulk().when(len(fitting) > 0)
	}
	return []action{
		alters("A", "answer", func() { sh.answer(file.Decisions[asked]) }).when(asked >= 0),
		bulk("a", "accept", func(t *protocol.Task) bool { return known && acceptable(t) }, sh.accept),
		alters("b", "send back", func() { sh.sendBack(selected) }).when(finished(&selected)),
		bulk("u", "let it go on", func(t *protocol.Task) bool { return t.Parked }, sh.unpark),
		bulk("r", "release", held, sh.release),
		bulk("R", "reassign", unfinished, sh.reassign).when(sh.agents.loaded),
		alters("c", "comment", func() { sh.comment(selected) }),
		alters("e", "edit", func() { sh.editTaskForm(file).open() }).when(known),
		opens("f", "facts", func() { sh.visit(newFacts(sh, selected)) }),
		alters("E", "edit in $EDITOR", func() { sh.throughEditor(sh.editTaskForm(file)) }).when(known).quietly(),
		alters("d", "delegate a part", func() { sh.delegateForm(selected).open() }).when(unfinished(&selected)).quietly(),
		alters("v", "check evidence", func() {
			sh.perform(write(sh, protocol.EvidenceCheck, protocol.ByID{ID: selected.ID}, "Checking the evidence again"))
		}).when(len(selected.Evidence) > 0).quietly(),
		opens("m", "its memories", func() { sh.visit(newMemoriesOfTask(sh, selected)) }).quietly(),
		bulk("x", "mark as done", unfinished, sh.complete).quietly(),
		bulk("U", "reopen", finished, sh.reopen).quietly(),
		bulk("D", "delete", func(t *protocol.Task) bool { return t.ID != "" }, sh.deleteTasks).quietly(),
	}
}

func held(t *protocol.Task) bool { return t.Status == protocol.Claimed }

func finished(t *protocol.Task) bool {
	return t.Status == protocol.InReview || t.Status == protocol.Completed
}

// acceptable includes accepted work, if its evidence may have been contradicted since.
func acceptable(t *protocol.Task) bool {
	return finished(t) && (t.AcceptedBy == "" || slices.ContainsFunc(t.Evidence, func(item protocol.Evidence) bool { return item.Check == protocol.Contradicted }))
}

func unfinished(t *protocol.Task) bool { return t.Status != "" && !finished(t) && !t.Conversation }

// fence binds a write to the claim that the person saw, if they saw one.
func fence(t protocol.Task) protocol.Fence {
	return pick(held(&t), t.Fence(), protocol.Fence{ID: t.ID})
}

func (sh *shell) answer(d protocol.Decision) {
	intro := func(p *look.Page) { sh.drawQuestion(p, d) }
	send := func(answer string) job {
		return write(sh, protocol.DecisionsAnswer, protocol.Answer{ID: d.ID, Answer: answer}, "Answered "+d.AskedBy.Name)
	}
	title := "Answer " + d.AskedBy.Name
	writeOwn := func() {
		text := areaField("", "", "Your answer")
		sh.form(title, "answer", func() job { return send(text.text()) }, text).saying(intro).about("answer " + string(d.ID)).open()
	}
	if len(d.Options) == 0 {
		writeOwn()
		return
	}
	choices := each(d.Options, func(option string) choice {
		return choice{label: look.VoiceOf(d.Untrusted, false).Whole(option), run: func() { sh.perform(send(option)) }}
	})
	m := sh.choose(title, append(choices, choice{label: look.Accent.Text("Write another answer…"), run: writeOwn}))
	m.intro, m.beside = intro, true
}

func (sh *shell) accept(tasks []protocol.Task) {
	j := writeEach(sh, protocol.TasksReview, tasks, func(t protocol.Task) protocol.Review {
		return protocol.Review{ID: t.ID, Verdict: protocol.Accept, CompletedAt: t.CompletedAt}
	}, "Accepted "+nameTasks(tasks))
	if len(sh.target.rows.marked) == 0 {
		sh.perform(j)
		return
	}
	sh.confirm("Accept "+nameTasks(tasks), listTasks(tasks, "Tasks that wait on accepted work become ready."), j)
}

// noteOn opens a form for one text about a task.
func (sh *shell) noteOn(t protocol.Task, verb, hint string, send func(text string) job) {
	text, tasks := areaField("", "", hint), []protocol.Task{t}
	sh.form(capital(verb)+" · "+nameTasks(tasks), verb, func() job { return send(text.text()) }, text).
		saying(listTasks(tasks, "")).about(verb + string(t.ID)).open()
}

func (sh *shell) sendBack(t protocol.Task) {
	sh.noteOn(t, "send back", "What is missing? The next holder reads this first.", func(note string) job {
		return write(sh, protocol.TasksReview, protocol.Review{ID: t.ID, Verdict: protocol.Reject, Note: note, CompletedAt: t.CompletedAt},
			"Sent back "+nameTasks([]protocol.Task{t}))
	})
}

func (sh *shell) comment(t protocol.Task) {
	sh.noteOn(t, "comment", "Agents see this as a person's words.", func(text string) job {
		return write(sh, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: t.ID}, Content: text},
			"Commented on "+nameTasks([]protocol.Task{t}))
	})
}

func (sh *shell) unpark(tasks []protocol.Task) {
	sh.perform(writeEach(sh, protocol.TasksUnpark, tasks, func(t protocol.Task) protocol.ByID { return protocol.ByID{ID: t.ID} },
		"Returned "+nameTasks(tasks)+" to the queue"))
}

func (sh *shell) release(tasks []protocol.Task) {
	sh.confirm("Release "+nameTasks(tasks), listTasks(tasks, "The holder loses its lease, and the task goes back to the queue."),
		sh.releasing(tasks, "Released "+nameTasks(tasks)))
}

func (sh *shell) releasing(tasks []protocol.Task, done string) job {
	return writeEach(sh, protocol.TasksRelease, tasks, func(t protocol.Task) protocol.Release { return protocol.Release{Fence: t.Fence()} }, done)
}

func (sh *shell) reassign(tasks []protocol.Task) {
	sh.chooseAgent("Assign "+nameTasks(tasks)+" to", "anyone", func(agent protocol.ID, name string) {
		j := writeEach(sh, protocol.TasksUpdate, tasks, func(t protocol.Task) protocol.TaskEdit {
			return protocol.TaskEdit{Fence: fence(t), AssignedTo: protocol.Set(agent)}
		}, "Assigned "+nameTasks(tasks)+" to "+name)
		taken := slices.DeleteFunc(slices.Clone(tasks), func(t protocol.Task) bool { return !held(&t) || agent == "" || t.ClaimedBy == agent })
		if len(taken) == 0 {
			sh.perform(j)
			return
		}
		sh.confirm("Give "+nameTasks(tasks)+" to "+name, listTasks(tasks, "The present holder loses its lease."), j.before(sh.releasing(taken, j.done)))
	})
}

// chooseAgent offers the active agents, after an entry that stands for none.
func (sh *shell) chooseAgent(title, none string, chosen func(id protocol.ID, name string)) {
	choices := []choice{{label: look.Muted.Text(none), run: func() { chosen("", none) }}}
	for _, agent := range sh.activeAgents() {
		choices = append(choices, choice{look.Code.Text(agent.Name), look.Muted.Text(string(agent.Role)), func() { chosen(agent.ID, agent.Name) }})
	}
	sh.choose(title, choices).searchable()
}

func (sh *shell) complete(tasks []protocol.Task) {
	sh.confirm("Mark "+nameTasks(tasks)+" as done", listTasks(tasks, "Any holder loses its lease, and tasks that wait on it become ready."),
		writeEach(sh, protocol.TasksComplete, tasks, func(t protocol.Task) protocol.Completion { return protocol.Completion{Fence: fence(t)} },
			"Marked "+nameTasks(tasks)+" as done"))
}

func (sh *shell) reopen(tasks []protocol.Task) {
	sh.confirm("Reopen "+nameTasks(tasks), listTasks(tasks, "It goes back to the queue. Its evidence stays only in the history."),
		writeEach(sh, protocol.TasksUncomplete, tasks, fence, "Reopened "+nameTasks(tasks)))
}

func (sh *shell) deleteTasks(tasks []protocol.Task) {
	sh.confirm("Delete "+nameTasks(tasks), listTasks(tasks, "This cannot be undone. The history stays."),
		writeEach(sh, protocol.TasksDelete, tasks, fence, "Deleted "+nameTasks(tasks)))
}
