package beads

import (
	"cmp"
	"fmt"
	"slices"

	"delta/protocol"
	"delta/store"
)

const (
	maxDepth = 50 // as for delegation
	none     = -1

	reasonCycle = "it would make a cycle"
)

// plan says what a backlog becomes in one database. Every task's place in the graph is settled first, so that each is
// written once.
type plan struct {
	*backlog
	nodes    []node // one for each issue
	children map[int]brood
	order    []int // of the new tasks, oldest first
	skipped  []protocol.Skipped
	totals   protocol.ImportTotals
}

type node struct {
	number        int64 // of its task; 0 for an issue that has none
	fresh         bool  // this import makes the task
	parent        int
	root          int64
	depth         int
	waits         []wait
	blockers      int
	hasDependents bool
	held          bool // beads holds it back in a way that no dependency can say
	parked        bool
	delegated     bool
	earlier       []int // the tasks from an earlier import that it requires
}

// wait is a reason why a task cannot be completed before another.
type wait struct {
	on   int
	kind waitKind
}

type waitKind uint8

const (
	forChild   waitKind = iota
	stated              // a dependency in the file
	inherited           // a dependency of an ancestor
	coparented          // for a child that has another parent already
	dropped
)

// newPlan chooses the issues that become tasks. [plan.arrange] does the rest.
func newPlan(r *store.Reader, b *backlog) (*plan, error) {
	p := &plan{backlog: b, nodes: make([]node, len(b.issues)), skipped: slices.Clone(b.skipped)}
	return p, p.choose(r)
}

// arrange numbers the new tasks, and settles their graph.
func (p *plan) arrange(first int64) {
	for place, i := range p.order {
		p.nodes[i].number = first + int64(place)
		p.nodes[i].fresh = true
	}
	p.findChildren()
	for _, i := range p.order {
		p.link(i)
	}
	p.settleFamilies()
	p.breakCycles(stated, coparented)
	p.inheritBlockers()
	p.breakCycles(inherited)
	p.holdChildren()
	p.count()
}

func (p *plan) skip(i int, part, reason string) {
	p.skipped = append(p.skipped, protocol.Skipped{Line: p.issues[i].line, ID: p.issues[i].id, Part: part, Reason: reason})
}

func (p *plan) skipEdge(i int, e edge, reason string) {
	p.skip(i, fmt.Sprintf("%.40s link to %s", e.kind, p.issues[e.to].id), reason)
}

func (p *plan) choose(r *store.Reader) error {
	known := make([]bool, len(p.issues))
	err := r.EachImported(source, func(old store.Imported) {
		if i, mentioned := p.byID[old.Ref]; mentioned {
			known[i] = true
			if !old.Deleted {
				p.nodes[i] = node{number: old.Task, root: old.Root, depth: old.Depth}
			}
		}
	})
	if err != nil {
		return err
	}
	for i := range p.issues {
		p.nodes[i].parent = none
		switch {
		case p.issues[i].line == 0:
		case known[i]:
			p.skip(i, "", "it was imported before")
		case p.issues[i].notWork != "":
			p.skip(i, "", p.issues[i].notWork)
		default:
			p.order = append(p.order, i)
		}
	}
	// Claims take the lowest number first.
	slices.SortFunc(p.order, func(a, b int) int {
		return cmp.Or(cmp.Compare(p.issues[a].created, p.issues[b].created), p.issues[a].line-p.issues[b].line)
	})
	return nil
}

func (p *plan) link(i int) {
	if status := p.issues[i].customStatus; status != "" {
		p.skip(i, fmt.Sprintf("status %.40q", status), "the status is a custom one; the task is parked for a person to judge")
	}
	for _, label := range p.issues[i].oddLabels {
		p.skip(i, fmt.Sprintf("label %.40q", label), "a task cannot have this label, or so many; it is kept in the task's context")
	}
	for _, e := range p.issues[i].edges {
		switch e.kind {
		case parentChild:
			p.adopt(i, e)
		case blocks, conditionalBlocks, waitsFor:
			for _, blocker := range p.blockers(i, e) {
				p.require(i, edge{to: blocker, kind: e.kind})
			}
		default:
			p.skipEdge(i, e, "the link only informs; it is kept in the task's context")
		}
	}
}

// whyNoTask is for an issue that has none.
func (p *plan) whyNoTask(i int) string {
	if p.issues[i].line == 0 {
		return "the other issue is not in the file"
	}
	return "the other issue was skipped"
}

func (p *plan) adopt(i int, e edge) {
	n := &p.nodes[i]
	parent := &p.nodes[e.to]
	switch {
	case parent.number == 0:
		p.skipEdge(i, e, p.whyNoTask(e.to))
	case n.parent == none || n.parent == e.to:
		n.parent = e.to
	case parent.fresh && !p.waitsOn(e.to, i) && p.hasRoom(e.to):
		parent.waits = append(parent.waits, wait{i, coparented})
		p.skipEdge(i, e, "a task has one parent; the other depends on it instead")
	default:
		p.skipEdge(i, e, "a task has one parent")
	}
}

func (p *plan) require(i int, e edge) {
	n := &p.nodes[i]
	switch {
	case p.holdsUnseen(e.to) && p.issues[i].open:
		n.held = true
		p.skipEdge(i, e, "the other issue was skipped, and is still open"+reasonParked)
	case p.nodes[e.to].number == 0:
		p.skipEdge(i, e, p.whyNoTask(e.to))
	case p.waitsOn(i, e.to):
	case !p.hasRoom(i):
		reason := fmt.Sprintf("a task has at most %d dependencies", protocol.MaxDependencies)
		if p.issues[i].open && !p.issues[e.to].closed {
			n.held = true
			reason += reasonParked
		}
		p.skipEdge(i, e, reason)
	case p.nodes[e.to].fresh:
		n.waits = append(n.waits, wait{e.to, stated})
	default:
		n.earlier = append(n.earlier, e.to)
	}
}

func (p *plan) waitsOn(i, other int) bool {
	return slices.Contains(p.nodes[i].earlier, other) || slices.ContainsFunc(p.nodes[i].waits, func(w wait) bool { return w.on == other })
}

func (p *plan) hasRoom(i int) bool {
	return len(p.nodes[i].waits)+len(p.nodes[i].earlier) < protocol.MaxDependencies
}

// settleFamilies gives each task its root and depth. It cuts a line of parents that is circular or too long.
func (p *plan) settleFamilies() {
	marks := make([]mark, len(p.nodes))
	var settle func(i int)
	settle = func(i int) {
		n := &p.nodes[i]
		if marks[i] != unseen || n.parent == none {
			return
		}
		marks[i] = entered
		settle(n.parent)
		if parent := &p.nodes[n.parent]; marks[n.parent] == entered {
			p.skipEdge(i, edge{to: n.parent, kind: parentChild}, reasonCycle)
			n.parent = none
		} else if parent.depth >= maxDepth {
			p.skipEdge(i, edge{to: n.parent, kind: parentChild}, fmt.Sprintf("tasks nest at most %d deep", maxDepth))
			n.parent = none
		} else {
			n.root = cmp.Or(parent.root, parent.number)
			n.depth = parent.depth + 1
			parent.waits = append(parent.waits, wait{i, forChild})
		}
		marks[i] = left
	}
	for _, i := range p.order {
		settle(i)
	}
}

// inheritBlockers follows beads, where a child is not ready while its parent is blocked.
func (p *plan) inheritBlockers() {
	own := make([][]int, len(p.nodes))
	for _, i := range p.order {
		for _, w := range p.nodes[i].waits {
			// An epic often depends on its own children, and those must not wait for each other.
			if w.kind == stated && !p.issues[w.on].closed && !p.descends(w.on, i) {
				own[i] = append(own[i], w.on)
			}
		}
	}
	for _, i := range p.order {
		n := &p.nodes[i]
		room := protocol.MaxDependencies
		if p.issues[i].closed || n.parent == none {
			continue
		}
		has := map[int]bool{}
		for _, w := range n.waits {
			has[w.on] = true
			if w.kind != forChild {
				room--
			}
		}
		for up := n.parent; up != none && !p.issues[up].closed; up = p.nodes[up].parent {
			for _, blocker := range own[up] {
				if has[blocker] {
					continue
				}
				if room <= len(n.earlier) {
					p.holdChild(nil, i, up)
					break
				}
				has[blocker] = true
				room--
				n.waits = append(n.waits, wait{blocker, inherited})
			}
		}
	}
}

func (p *plan) descends(i, ancestor int) bool {
	for i != none && i != ancestor {
		i = p.nodes[i].parent
	}
	return i != none
}

func (w wait) isDependency() bool { return w.kind != forChild && w.kind != dropped }

func (p *plan) count() {
	for _, i := range p.order {
		n := &p.nodes[i]
		in := &p.issues[i]
		for _, w := range n.waits {
			unfinished := !p.issues[w.on].closed
			n.delegated = n.delegated || w.kind == forChild && unfinished && !in.closed
			if w.isDependency() {
				p.totals.Dependencies++
				p.nodes[w.on].hasDependents = true
				if unfinished {
					n.blockers++
				}
			}
		}
		// An issue that is marked blocked, with nothing here to wait for, waits for something that a person knows.
		n.parked = !in.closed && (in.heldBack || n.held || in.blocked && n.blockers+len(n.earlier) == 0 && !n.delegated)
		p.totals.Tasks++
		p.totals.Comments += in.comments
		p.totals.Dependencies += len(n.earlier)
		p.totals.Completed += oneIf(in.closed)
		p.totals.Parked += oneIf(n.parked)
		p.totals.Children += oneIf(n.parent != none)
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
