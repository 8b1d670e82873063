package beads

import (
	"slices"

	"delta/protocol"
)

// Nothing that beads keeps from agents may be ready after an import. What no dependency can say, such as a wait for a
// gate, parks the task.

const reasonParked = "; the task is parked until a person lets it go on"

// brood is an issue's children in the file, whether or not they become tasks.
type brood struct {
	open      []int
	anyClosed bool
}

func (p *plan) findChildren() {
	p.children = map[int]brood{}
	for i := range p.issues {
		for _, e := range p.issues[i].edges {
			if e.kind != parentChild {
				continue
			}
			b := p.children[e.to]
			if p.issues[i].open {
				b.open = append(b.open, i)
			}
			b.anyClosed = b.anyClosed || p.issues[i].closed
			p.children[e.to] = b
		}
	}
}

// blockers returns the issues that a link of issue i makes it wait for.
func (p *plan) blockers(i int, e edge) []int {
	switch e.kind {
	case blocks, conditionalBlocks:
		return []int{e.to}
	case waitsFor:
		return p.awaited(i, e)
	}
	return nil
}

// awaited is [plan.blockers] for a wait for another issue's children.
func (p *plan) awaited(i int, e edge) []int {
	var awaited []int
	children := p.children[e.to]
	satisfied := e.fanIn.Gate == "any-children" && children.anyClosed
	// An open task waits for its own children, those that it has yet to make too.
	throughParent := !satisfied && p.nodes[e.to].fresh && p.issues[e.to].open
	if throughParent || e.fanIn.AlsoBlocks || p.issues[e.to].line == 0 {
		awaited = append(awaited, e.to)
	}
	if satisfied {
		return awaited
	}
	// One more than fit is enough to park the task.
	for _, child := range children.open[:min(len(children.open), protocol.MaxDependencies+1)] {
		if child != i && (!throughParent || !p.nodes[child].fresh) {
			awaited = append(awaited, child)
		}
	}
	return awaited
}

// holdsUnseen reports whether an issue holds others back in beads, and has no task to do so here.
func (p *plan) holdsUnseen(i int) bool {
	return p.issues[i].open && p.issues[i].notWork != "" && p.nodes[i].number == 0
}

// holdChildren follows beads, where a child is not ready while its parent is blocked or deferred. A child inherits the
// dependencies of its own new parent, and is parked for anything else.
func (p *plan) holdChildren() {
	blocked := p.blockedInBeads()
	var held []int
	for i := range p.nodes {
		for _, child := range p.children[i].open {
			inherits := p.nodes[i].fresh && p.nodes[child].parent == i
			if blocked[i] && !inherits || p.nodes[i].held {
				held = p.holdChild(held, child, i)
			}
		}
	}
	for ; len(held) > 0; held = held[1:] {
		for _, child := range p.children[held[0]].open {
			held = p.holdChild(held, child, held[0])
		}
	}
	// Putting an issue off reaches its direct children alone.
	for i := range p.issues {
		if p.issues[i].deferred && p.issues[i].open {
			for _, child := range p.children[i].open {
				p.holdChild(nil, child, i)
			}
		}
	}
}

// holdChild adds a child to held, unless it was held before.
func (p *plan) holdChild(held []int, child, parent int) []int {
	if p.nodes[child].held {
		return held
	}
	p.nodes[child].held = true
	if p.nodes[child].fresh {
		p.skip(child, "readiness", "its parent, "+p.issues[parent].id+", is held back"+reasonParked)
	}
	return append(held, child)
}

// blockedInBeads marks the issues that wait for an open one, and their descendants.
func (p *plan) blockedInBeads() []bool {
	blocked := make([]bool, len(p.issues))
	var reached []int
	for i := range p.issues {
		if p.issues[i].open && p.waitsForOpenIssue(i) {
			blocked[i] = true
			reached = append(reached, i)
		}
	}
	for ; len(reached) > 0; reached = reached[1:] {
		for _, child := range p.children[reached[0]].open {
			if !blocked[child] {
				blocked[child] = true
				reached = append(reached, child)
			}
		}
	}
	return blocked
}

// waitsForOpenIssue passes over an issue's own children, on which an epic often depends.
func (p *plan) waitsForOpenIssue(i int) bool {
	for _, e := range p.issues[i].edges {
		for _, blocker := range p.blockers(i, e) {
			_, ownChild := slices.BinarySearch(p.children[i].open, blocker)
			if p.issues[blocker].open && !ownChild {
				return true
			}
		}
	}
	return false
}
