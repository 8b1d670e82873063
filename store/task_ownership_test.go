package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

const randomAgents = 4

func randomTask(random *rand.Rand) *task.Task {
	agent := func() task.ActorNumber { return task.ActorNumber(max(random.IntN(randomAgents+3)-2, 0)) }
	statuses := []protocol.Status{protocol.Open, protocol.Open, protocol.Claimed, protocol.Delegated, protocol.InReview, protocol.Completed}
	return &task.Task{
		Content: "title", Description: "needle", Priority: 1 + random.IntN(4), Status: statuses[random.IntN(len(statuses))],
		CreatedBy: agent(), AssignedTo: agent(), Holder: agent(), Blockers: random.IntN(5) / 4, Deleted: random.IntN(20) == 0,
		SourceIngress: protocol.ID([]string{"", "source"}[random.IntN(2)]), Labels: []string{fmt.Sprint("label-", random.IntN(2))},
	}
}

func TestSeeingIsNotOwning_QueriesAgreeWithTheRuleOfOwnership(t *testing.T) {
	t.Parallel()
	offline(t, Start(t), func(db *store.DB) {
		var tasks []*task.Task
		Must(t, db.Write(t.Context(), func(tx *store.Tx) error {
			random := rand.New(rand.NewPCG(1, 2))
			tasks = nil
			for range 400 {
				added := randomTask(random)
				if err := tx.SaveTask(added); err != nil {
					return err
				}
				if err := tx.AddFact(&store.Fact{Task: added.Number, Key: "key", Value: "1"}, []string{"term"}); err != nil {
					return err
				}
				tasks = append(tasks, added)
			}
			return nil
		}))
		for agent := task.ActorNumber(1); agent <= randomAgents; agent++ {
			Must(t, db.Read(t.Context(), func(r *store.Reader) error {
				checkTaskQueries(t, r, tasks, agent)
				checkFactQueries(t, r, tasks, agent)
				return nil
			}))
		}
	})
}

func numbersWhere(tasks []*task.Task, wanted func(*task.Task) bool) []int64 {
	var numbers []int64
	for _, candidate := range tasks {
		if !candidate.Deleted && wanted(candidate) {
			numbers = append(numbers, candidate.Number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

func checkTaskQueries(t *testing.T, r *store.Reader, tasks []*task.Task, agent task.ActorNumber) {
	for name, c := range map[string]struct {
		query store.TaskQuery
		rule  func(*task.Task) bool
	}{
		"own":               {store.TaskQuery{}, func(x *task.Task) bool { return x.OwnedBy(agent) }},
		"visible":           {store.TaskQuery{OrFree: true}, func(x *task.Task) bool { return x.VisibleTo(agent) }},
		"visible by update": {store.TaskQuery{OrFree: true, ByUpdate: true}, func(x *task.Task) bool { return x.VisibleTo(agent) }},
		"visible by label": {store.TaskQuery{OrFree: true, Labels: []string{"label-0"}},
			func(x *task.Task) bool { return x.VisibleTo(agent) && x.Labels[0] == "label-0" }},
		"searchable": {store.TaskQuery{OrFree: true, Search: "needle"},
			func(x *task.Task) bool { return x.VisibleTo(agent) && x.DescriptionVisibleTo(agent) }},
	} {
		c.query.Stages, c.query.Involving, c.query.Limit = task.ListedStages, agent, len(tasks)
		want := numbersWhere(tasks, c.rule)
		listed, err := r.Tasks(c.query)
		Must(t, err)
		Equal(t, name, numbersWhere(listed, func(*task.Task) bool { return true }), want)
		count, err := r.CountTasks(c.query)
		Must(t, err)
		Equal(t, "the count of "+name, count, len(want))
	}
}

// Each task has one fact, which has the task's number.
func checkFactQueries(t *testing.T, r *store.Reader, tasks []*task.Task, agent task.ActorNumber) {
	want := numbersWhere(tasks, func(x *task.Task) bool { return x.VisibleTo(agent) })
	scope := store.FactScope{ReadableBy: agent}
	found, err := r.FactsHolding([]string{"term"}, scope, len(tasks))
	Must(t, err)
	Equal(t, "facts by word", slices.Sorted(slices.Values(found)), want)
	found, _, err = r.FewFacts(scope, 20*len(tasks))
	Must(t, err)
	Equal(t, "facts by scope", slices.Sorted(slices.Values(found)), want)
}
