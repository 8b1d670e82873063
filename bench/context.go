package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon/facts"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

func init() { suites = append(suites, suite{"context", measureContext}) }

// Each seeded task has this many keys, and each key has been written twice.
const keysPerTask = 10

// homeWithFacts returns a home folder with that many context entries.
func (r *run) homeWithFacts(entries int) client.Home {
	tasks := max(entries/(2*keysPerTask), 1)
	home := r.homeWithTasks(tasks)
	r.seed(home, 2*tasks, func(tx *store.Tx, i int) error {
		t, err := tx.Task(int64(1 + i/2))
		if err != nil {
			return err
		}
		random, values := rand.New(rand.NewPCG(uint64(i), 2)), protocol.ContextValues{}
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		for key := range keysPerTask {
			values[fmt.Sprint("finding_", key)] = fmt.Appendf(nil, `"The %s %s comes from the %s, see build %d"`, pick(parts), pick(kinds), pick(parts), random.IntN(entries))
		}
		_, err = facts.Write(tx, tx.Actor(t.CreatedBy), t, protocol.AgentObserved, values)
		return err
	})
	return home
}

func measureContext(r *run) {
	large, small := r.serve(r.homeWithFacts(r.large(1_000_000))), r.serve(r.homeWithFacts(1000))
	const task protocol.ID = "31"
	compare := func(work string, call func(*client.Client)) {
		times := medianTimes(100*r.rounds, func() { call(large.operator) }, func() { call(small.operator) })
		r.compareTimes("1,000,000 context entries against 1,000: "+work, times[0], times[1], 1.5)
	}
	compare("read a context", func(c *client.Client) {
		must(protocol.ContextGet.Call(r.ctx, c, protocol.ContextQuery{ID: task, Include: protocol.IncludeProvenance}))
	})
	compare("write a context", func(c *client.Client) {
		must(protocol.ContextWrite.Call(r.ctx, c, protocol.ContextPatch{Fence: protocol.Fence{ID: task}, Context: protocol.ContextValues{
			"finding_3": jsontext.Value(`"` + protocol.NewID() + `"`),
		}}))
	})

	must(protocol.ProjectsCreate.Call(r.ctx, large.operator, protocol.NewProject{Name: "empty"}))
	for _, caller := range []struct {
		name string
		*client.Client
	}{{"an operator", large.operator}, {"a worker", large.worker(historyAgents[0])}, {"a new worker", large.worker("newcomer")}} {
		var slowest time.Duration
		var which []byte
		for _, search := range contextSearches {
			if took := medianTimes(3*r.rounds, func() { must(protocol.ContextSearch.Call(r.ctx, caller, search)) })[0]; took > slowest {
				slowest, which = took, must(protocol.Marshal(search))
			}
		}
		r.atMost(fmt.Sprintf("1,000,000 context entries: the slowest of %d searches as %s", len(contextSearches), caller.name), ms(slowest), 50, " ms", string(which))
	}
}

var contextSearches = []protocol.FactSearch{
	{Query: "build 73123"}, {Query: "nowhere"}, {Query: "build"}, {Query: "billing timeout"},
	{Query: "why does the flaky checkout test come from the cache"},
	{Query: "timeout", ProjectID: "billing"}, {Query: "build", ProjectID: "empty"},
	{Query: "timeout", Source: protocol.HumanStated}, {Query: "timeout", Key: "finding_7"},
}
