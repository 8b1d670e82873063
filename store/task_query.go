package store

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"delta/protocol"
	"delta/task"
)

// TaskQuery selects tasks. Every field that is set must match.
type TaskQuery struct {
	Stages []task.Stage // required

	// Involving limits the query to an agent's own work: what it created, is assigned, holds or held last.
	Involving ActorNumber
	OrFree    bool // with Involving: also what anyone could claim

	AssignedTo ActorNumber
	Unassigned bool
	WorkedBy   ActorNumber // holds it, or ever did; for a query of leased tasks alone, holds it
	Project    protocol.ID
	Priority   int
	Labels     []string
	State      protocol.State
	Search     string

	DueFrom, DueTo string        // inclusive
	SilentSince    protocol.Time // the holder has shown no life since, and waits for no answer
	Abandoned      bool
	Reopened       int // at least this often

	ByUpdate      bool // latest change first, instead of by priority and age
	Limit, Offset int

	staged stagedRange // left out
}

func itoa[N ~int | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// Stages are written into the SQL, not bound, so that the planner sees them.
func atStage(stage task.Stage) string { return "stage = " + itoa(stage) }

// inStages filters by stage; the "+ 0" keeps the planner from preferring the queue's index for it.
func inStages(stages []task.Stage) string {
	numbers := make([]string, len(stages))
	for i, stage := range stages {
		numbers[i] = itoa(stage)
	}
	return "stage + 0 IN (" + strings.Join(numbers, ",") + ")"
}

const labelIndex = "task_labels"

// branch is one range of one index. A query is the union of a few, each already in order, so the database merges
// them and stops when the page is full, however many tasks there are.
type branch struct {
	through  string // a table that is read first, with the columns at_priority and task
	overlaps bool   // its tasks may be in two of the other branches as well
	term     string
	args     []any
}

// filter holds the conditions that every branch shares.
func (q *TaskQuery) filter(d dialect) conditions {
	var c conditions
	c.addIf(q.AssignedTo != Nobody, "assigned_to + 0 = ?", q.AssignedTo)
	c.addIf(q.Unassigned, "assigned_to + 0 = 0")
	if q.onlyLeased() {
		c.addIf(q.WorkedBy != Nobody, "holder + 0 = ?", q.WorkedBy)
	} else {
		c.addIf(q.WorkedBy != Nobody, "(holder + 0 = ? OR EXISTS (SELECT 1 FROM former_holders f WHERE f.agent = ? AND f.task = number))", q.WorkedBy, q.WorkedBy)
	}
	c.addIf(q.Project != "", "project = ?", q.Project)
	c.addIf(q.Priority != 0, "priority = ?", q.Priority)
	c.addIf(q.State != "", "state = ?", q.State)
	c.addIf(q.DueFrom != "", "due_date <> '' AND due_date >= ?", q.DueFrom)
	c.addIf(q.DueTo != "", "due_date <> '' AND due_date <= ?", q.DueTo)
	c.addIf(q.SilentSince != 0, "active_at <= ? AND pending_decisions = 0", q.SilentSince)
	c.addIf(q.Abandoned, "abandoned")
	c.addIf(q.Reopened != 0, "reopen_count >= ?", q.Reopened)
	for _, label := range q.Labels {
		c.add("EXISTS (SELECT 1 FROM task_labels l WHERE l.label = ? AND l.at_stage = stage AND l.at_priority = priority AND l.task = number)", label)
	}
	if q.Search != "" {
		operator, pattern := d.contains(q.Search)
		description := "description " + operator + " ?"
		if q.Involving != Nobody {
			// A worker must not learn by searching what it may not read.
			description += " AND " + descriptionVisibleTo(q.Involving)
		}
		c.add("(content "+operator+" ? OR "+description+")", pattern, pattern)
	}
	return c
}

func (q *TaskQuery) onlyLeased() bool {
	return !slices.ContainsFunc(q.Stages, func(s task.Stage) bool { return s != task.Leased })
}

func (q *TaskQuery) filtered(r *Reader) bool { return len(q.filter(r.dialect).terms) > 0 }

// scope is the condition that keeps a branch within the query's stages and agent.
func (q *TaskQuery) scope() string {
	if q.Involving == Nobody {
		return inStages(q.Stages)
	}
	if q.OrFree {
		return inStages(q.Stages) + " AND " + visibleTo(q.Involving)
	}
	return inStages(q.Stages) + " AND " + ownedBy(q.Involving)
}

func (q *TaskQuery) hideStaged(r *Reader) error {
	staged, err := r.stagedTasks()
	q.staged = staged
	return err
}

func (q *TaskQuery) branches(r *Reader) ([]branch, error) {
	if err := q.hideStaged(r); err != nil {
		return nil, err
	}
	if q.Search != "" {
		numbers, few, err := r.searchCandidates(q.Search, maxSearchCandidates)
		if err != nil {
			return nil, err
		}
		if few {
			return []branch{{term: r.dialect.among("number") + " AND " + q.scope(), args: []any{asJSON(&numbers)}}}, nil
		}
	}
	switch {
	case q.Abandoned || q.Reopened != 0:
		return []branch{{term: "reopen_count > 0 AND NOT done AND " + q.scope()}}, nil
	case q.DueFrom != "" || q.DueTo != "":
		return q.byDone(q.scope()), nil
	case q.onlyLeased():
		return []branch{{term: atStage(task.Leased) + " AND " + q.scope()}}, nil
	case q.WorkedBy != Nobody:
		heldLast := q.byOwner(asHolder, q.WorkedBy, q.scope())
		return append(heldLast, formerlyHeldBy(q.WorkedBy, q.scope())), nil
	case q.AssignedTo != Nobody:
		return q.byStage(q.Stages, q.AssignedTo, q.scope()), nil
	}
	if q.Involving == Nobody {
		return q.byStage(q.Stages, Nobody, q.scope()), nil
	}
	return q.workersBranches(r)
}

// workersBranches chooses between two ways to an agent's tasks. Its own indexes know nothing of labels, projects or
// stages, so all its tasks may have to be read. The other indexes know nothing of the agent, so the smaller its share,
// the more is read for each task on the page.
func (q *TaskQuery) workersBranches(r *Reader) ([]branch, error) {
	narrow := len(q.Labels) > 0 || q.Project != "" || len(q.Stages) < 3 && !q.Stages[0].Done()
	if !narrow {
		return q.ownBranches(), nil
	}
	own, err := r.TalliesOf(q.Involving)
	if err != nil {
		return nil, err
	}
	everyones, err := r.lastTaskNumber()
	if err != nil {
		return nil, err
	}
	owned := int64(own.InStages("", task.ListedStages...))
	if owned*owned <= everyones*int64(q.Offset+q.Limit) {
		return q.ownBranches(), nil
	}
	occupied := slices.DeleteFunc(slices.Clone(q.Stages), func(stage task.Stage) bool {
		return own.InStages(q.Project, stage) == 0 && (stage != task.Free || !q.OrFree)
	})
	return q.byStage(occupied, Nobody, q.scope()), nil
}

// ownBranches is [TaskQuery.scope] for an agent, read from an index for each of [task.Task.Owners].
func (q *TaskQuery) ownBranches() []branch {
	stages := inStages(q.Stages)
	branches := slices.Concat(
		q.byOwner(asCreator, q.Involving, stages),
		q.byOwner(asHolder, q.Involving, stages),
		q.byStage(q.Stages, q.Involving, ""))
	if q.OrFree && slices.Contains(q.Stages, task.Free) {
		branches = append(branches, q.byStage([]task.Stage{task.Free}, Nobody, "")...)
	}
	for i := range branches {
		branches[i].overlaps = true
	}
	return branches
}

func (q *TaskQuery) wantsUnfinished() bool {
	return slices.ContainsFunc(q.Stages, func(s task.Stage) bool { return !s.Done() })
}

func (q *TaskQuery) wantsDone() bool { return slices.ContainsFunc(q.Stages, task.Stage.Done) }

func (q *TaskQuery) byDone(term string) []branch {
	var branches []branch
	if q.wantsUnfinished() {
		branches = append(branches, branch{term: "done = FALSE AND " + term})
	}
	if q.wantsDone() {
		branches = append(branches, branch{term: "done = TRUE AND " + term})
	}
	return branches
}

// byStage reads each stage from the narrowest index that has it in order: the assignee's, a label's, the project's,
// or the whole queue's.
func (q *TaskQuery) byStage(stages []task.Stage, assignee ActorNumber, also string) []branch {
	branches := make([]branch, len(stages))
	for i, stage := range stages {
		b := branch{term: atStage(stage)}
		switch {
		case assignee != Nobody:
			b.term += " AND assigned_to <> 0 AND assigned_to = ?"
			b.args = []any{int64(assignee)}
		case len(q.Labels) > 0:
			b = branch{through: labelIndex, term: "label = ? AND at_" + b.term, args: []any{q.Labels[0]}}
		case q.Project != "":
			b.term += " AND project <> ''"
		}
		if also != "" {
			b.term += " AND " + also
		}
		branches[i] = b
	}
	return branches
}

// selects returns, for each branch, a query for the wanted columns of its tasks: by default, the sort key and number.
func (q *TaskQuery) selects(d dialect, branches []branch, wanted string) []selection {
	selects := make([]selection, len(branches))
	for i, b := range branches {
		from, priority, number := "tasks", "priority", "number"
		unchecked := *q
		if b.through != "" {
			from, priority, number = b.through+" CROSS JOIN tasks", "at_priority", "task"
			b.term += " AND number = task"
		}
		if b.through != "" && q.Priority != 0 {
			b.term += " AND at_priority = " + itoa(q.Priority) // or all that is more urgent would be read first
		}
		if b.through == labelIndex {
			unchecked.Labels = q.Labels[1:]
		}
		columns := priority + ", " + number
		if q.ByUpdate {
			columns = "updated_at, number"
		}
		filter := unchecked.filter(d)
		terms := append([]string{b.term + q.staged.andOutside(number)}, filter.terms...)
		selects[i].query = "SELECT " + cmp.Or(wanted, columns) + " FROM " + from + " WHERE " + strings.Join(terms, " AND ")
		selects[i].args = slices.Concat(b.args, filter.args)
	}
	return selects
}
