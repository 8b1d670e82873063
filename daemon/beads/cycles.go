package beads

import "slices"

// mark is how far a depth-first search has come with a task.
type mark uint8

const (
	unseen mark = iota
	entered
	left
)

// breakCycles drops waits of the given kinds until no task waits for itself. The other kinds must have no cycle among
// themselves.
func (p *plan) breakCycles(droppable ...waitKind) {
	marks := make([]mark, len(p.nodes))
	next := make([]int, len(p.nodes))
	// visit fails when waits that must stay lead back to a task on the path. The nearest droppable wait then goes.
	var visit func(i int) bool
	visit = func(i int) bool {
		if marks[i] != unseen {
			return marks[i] == left
		}
		marks[i] = entered
		for waits := p.nodes[i].waits; next[i] < len(waits); next[i]++ {
			w := &waits[next[i]]
			if w.kind == dropped || visit(w.on) {
				continue
			}
			if !slices.Contains(droppable, w.kind) {
				marks[i] = unseen
				return false
			}
			if w.kind != inherited {
				p.skip(i, "dependency on "+p.issues[w.on].id, reasonCycle)
			}
			w.kind = dropped
		}
		marks[i] = left
		return true
	}
	for _, i := range p.order {
		visit(i)
	}
}
