package store

import (
	"slices"

	"delta/protocol"
	"delta/task"
)

// Demand says which tasks an agent would claim.
type Demand struct {
	Agent       ActorNumber
	Project     protocol.ID
	Labels      []string
	TrustedOnly bool // unless assigned to the agent

	ExceptProjects []protocol.ID
	Avoid          []int64 // tasks to take only if no other fits
	Paused         bool    // the runner that asks is, so nothing fits

	overBudget []int64 // sorted; see [Reader.ExceptOverBudget]
}

// Fits reports whether the demand could be met with t.
func (d Demand) Fits(t *Task) bool {
	if _, over := slices.BinarySearch(d.overBudget, t.Number); over || d.Paused {
		return false
	}
	return t.ReadyFor(d.Agent) && (d.Project == "" || d.Project == t.Project) && !slices.Contains(d.ExceptProjects, t.Project) &&
		(!d.TrustedOnly || !t.Untrusted() || t.AssignedTo == d.Agent) &&
		!slices.ContainsFunc(d.Labels, func(label string) bool { return !slices.Contains(t.Labels, label) })
}

// NextTask returns the most urgent, then oldest, task that fits the demand, or nil.
func (tx *Tx) NextTask(d Demand) (*Task, error) {
	candidates, err := tx.candidates(d)
	if err != nil {
		return nil, err
	}
	if len(candidates) == 0 && len(d.Avoid) > 0 {
		d.Avoid = nil
		return tx.NextTask(d)
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	return tx.Task(slices.MinFunc(candidates, place.compare).number)
}

func (tx *Tx) candidates(d Demand) ([]place, error) {
	// Daemons that share a database would have to read the ready tasks anew after each other's every write.
	if tx.dialect.SQLite && d.Project == "" && len(d.Labels) == 0 && !d.TrustedOnly && len(d.ExceptProjects) == 0 && len(d.Avoid) == 0 && len(d.overBudget) == 0 {
		free, err := tx.firstReady(task.Free, Nobody)
		if err != nil {
			return nil, err
		}
		reserved, err := tx.firstReady(task.Reserved, d.Agent)
		return slices.Concat(free, reserved), err
	}
	q := TaskQuery{Project: d.Project, Labels: d.Labels}
	if err := q.hideStaged(&tx.Reader); err != nil {
		return nil, err
	}
	trusted := ""
	if d.TrustedOnly {
		trusted = "source_ingress = ''"
	}
	branches := append(q.byStage([]task.Stage{task.Free}, Nobody, trusted), q.byStage([]task.Stage{task.Reserved}, d.Agent, "")...)
	for i := range branches {
		for _, project := range d.ExceptProjects {
			branches[i].term += " AND project <> ?"
			branches[i].args = append(branches[i].args, project)
		}
		if len(d.overBudget) > 0 {
			branches[i].term += " AND number NOT IN (" + underReachedBudgets + ")"
		}
		for _, number := range d.Avoid {
			branches[i].term += " AND number <> ?"
			branches[i].args = append(branches[i].args, number)
		}
	}
	return tx.places(tx.dialect.merge(q.selects(tx.dialect, branches, ""), " ORDER BY 1, 2 LIMIT 1"))
}
