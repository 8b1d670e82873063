package soak_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// checkMain requires one commit for each accepted change, with that change's content, and no other.
func (n *night) checkMain() {
	var wanted []string
	for _, p := range n.parts {
		if p.accepted == nil {
			Equal(n.t, p.name+" on main, though not accepted", n.git("log", "--format=%h", "main", "--", "parts/"+p.name), "")
			continue
		}
		wanted = append(wanted, fmt.Sprintf("%d %d", p.task.Number, p.accepted.Run))
		Equal(n.t, p.name+" on main", n.git("show", "main:parts/"+p.name), n.git("show", p.accepted.Head+":parts/"+p.name))
		if p.habit == conflicts {
			Equal(n.t, p.name+" in CHANGES", n.git("grep", "-h", p.name, "main", "--", "CHANGES"), p.name)
		}
	}
	const format = "--format=%(trailers:key=Delta-Task,key=Delta-Run,valueonly,separator=%x20)"
	landed := lines(n.git("log", "--first-parent", format, "main"))
	slices.Sort(landed)
	slices.Sort(wanted)
	Equal(n.t, "the tasks and runs on main", landed, wanted)
	Equal(n.t, "commits on main", n.git("rev-list", "--count", "--first-parent", "main"), fmt.Sprint(len(wanted)+1))
	Equal(n.t, "drafts on main", n.git("log", "--first-parent", "--format=%s", "main", "--", "draft-*"), "")
	n.tally.counts["landed"] = len(landed)

	Equal(n.t, "the person's checkout", n.git("status", "--porcelain", "--ignored"), "")
	n.git("fsck", "--no-dangling")
	n.output(n.command("sh", "check.sh"))
}

// checkNothingIsLost looks for each line that an agent wrote, and each word that the person said, in the task's result.
func (n *night) checkNothingIsLost() {
	steps := n.recorded("steps")
	for _, p := range n.parts {
		change := Call(n.daemon.operator, protocol.ChangesGet, protocol.ChangeQuery{ID: p.task.ID})
		result := n.git("show", change.Head+":parts/"+p.name)
		own := slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return !strings.Contains(step, p.name) })
		for _, line := range slices.Concat(own, p.words) {
			if !strings.Contains(result, line) {
				n.t.Errorf("task %d lacks %s. It has:\n%s", p.task.Number, line, result)
			}
		}
	}
	Equal(n.t, "the agents' complaints", strings.Join(n.recorded("complaints"), "\n"), "")
}

// checkRuns requires that every run has ended, that each plan is complete if it can be, and that only reviews are left.
func (n *night) checkRuns() {
	operator := n.daemon.operator
	open := map[protocol.ID]bool{}
	for _, p := range n.parts {
		open[p.plan] = open[p.plan] || p.habit == unread
		for _, run := range Call(operator, protocol.RunsList, protocol.ByID{ID: p.task.ID}) {
			n.tally.add("runs " + string(run.Outcome))
		}
	}
	Equal(n.t, "runs that have not ended", n.tally.counts["runs "+string(protocol.OutcomeRunning)], 0)
	for plan, hasUnread := range open {
		Equal(n.t, "a plan is completed", operator.Get(plan).Completed, !hasUnread)
	}
	for _, item := range Call(operator, protocol.InboxList, protocol.None{}) {
		if item.Kind != protocol.InboxReview {
			n.t.Errorf("left in the inbox: %+v", item)
		}
	}
}

func (n *night) checkNoProcessIsLeft() {
	if !soon(func() bool { return len(descendants()) == 0 }) {
		n.t.Errorf("processes are left: %v", descendants())
	}
}

// checkNoFolderIsLeft allows each task's workspace, which is kept for a week, with its record, lock and pins.
func (n *night) checkNoFolderIsLeft() {
	var left []string
	for _, pattern := range []string{
		"tmp/*", "delta/delta-evidence-*", "shop.worktrees/check-*", "shop.worktrees/.state/check-*", "shop/.git/delta/check-*", "shop/.git/*.lock",
	} {
		matches, err := filepath.Glob(filepath.Join(n.disk, pattern))
		Must(n.t, err)
		left = append(left, matches...)
	}
	for _, socketFolder := range n.recorded("starts") {
		_, err := os.Stat(socketFolder)
		if err == nil {
			left = append(left, socketFolder)
		}
	}
	left = append(left, lines(n.git("for-each-ref", "--format=%(refname)", "refs/delta/pins/check-*/*"))...)
	Equal(n.t, "what is left over", strings.Join(left, "\n"), "")

	workspaces, err := filepath.Glob(filepath.Join(n.disk, "shop.worktrees", "[^.]*"))
	Must(n.t, err)
	Equal(n.t, "workspaces", len(workspaces), len(n.parts))
}
