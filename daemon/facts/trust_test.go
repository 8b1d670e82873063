package facts_test

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func disputes(d *Daemon) (titles []string) {
	d.T.Helper()
	for _, item := range Call(d.Operator, protocol.InboxList, protocol.None{}) {
		if item.Kind == protocol.InboxDispute {
			titles = append(titles, item.Title)
		}
	}
	return titles
}

func TestHumanMeansHuman_NoKeyWritesOrChangesAPersonsFact(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		holder, admin := d.Worker("holder"), d.Agent("admin", protocol.Admin)
		task := holder.Claim(d.Operator.NewTask("deploy"))
		write(d.Operator, task, protocol.HumanStated, "freeze", `"Friday"`)
		for _, agent := range []*Caller{holder, admin} {
			Refused(agent, protocol.ContextWrite, patch(task, protocol.HumanStated, "approved", "true"), protocol.Forbidden, "only a signed-in operator")
			Refused(agent, protocol.ContextWrite, patch(task, "", "also", "1", "freeze", `"never"`), protocol.Forbidden, "a person stated", "dispute")
			Refused(agent, protocol.ContextSupersede, keyOf(task, "freeze"), protocol.Forbidden, "a person stated")
			Refused(agent, protocol.ContextSettle, protocol.Settlement{ID: task.ID, Key: "freeze", Verdict: protocol.RetractFact}, protocol.Forbidden)
			for _, key := range []string{"decision_1", "Decision_9", " decision_1", "dеcision_1", "ｄecision＿1"} {
				Refused(agent, protocol.ContextWrite, patch(task, "", key, `"yes"`), protocol.Forbidden, "only the daemon")
			}
		}
		Refused(holder, protocol.ContextWrite, patch(task, protocol.Imported, "origin", "1"), protocol.Forbidden, "admin")
		write(admin, task, protocol.Imported, "origin", "1", "decisions_made", "0")
		Equal(t, "facts", summary(holder, task), []string{"decisions_made 0 imported admin", "freeze Friday human_stated boss", "origin 1 imported admin"})
	})
}

func TestOnlyAPersonEndsADispute(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		task := agent.Claim(d.Operator.NewTask("deploy"))
		write(d.Operator, task, "", "freeze", `"Friday"`)
		write(agent, task, "", "region", `"eu"`, "zone", `"a"`)
		dispute := func(key, reason string) protocol.Fact {
			return Call(agent, protocol.ContextDispute, protocol.NewDispute{FactKey: keyOf(task, key), Reason: reason})
		}
		Equal(t, "the entry", dispute("freeze", "it was lifted").Flags(), []string{"disputed"})
		Equal(t, "the reason after a second", dispute("freeze", "never mind").Dispute.Reason, "it was lifted")
		dispute("region", "unsure")
		dispute("zone", "gone")
		Refused(agent, protocol.ContextDispute, protocol.NewDispute{FactKey: keyOf(task, "absent"), Reason: "?"}, protocol.NotFound)
		write(agent, task, "", "region", `"us"`)
		Call(agent, protocol.ContextSupersede, keyOf(task, "region"))
		Equal(t, "disputes", len(disputes(d)), 3)
		Refused(d.Operator, protocol.ContextSettle, protocol.Settlement{ID: task.ID, Key: "region", Verdict: protocol.KeepFact, Version: 1}, protocol.StaleVersion)

		Call(d.Operator, protocol.ContextSettle, protocol.Settlement{ID: task.ID, Key: "freeze", Verdict: protocol.KeepFact})
		Call(d.Operator, protocol.ContextSettle, protocol.Settlement{ID: task.ID, Key: "region", Verdict: protocol.StateFact, Value: jsontext.Value(`"ap"`)})
		Call(d.Operator, protocol.ContextSettle, protocol.Settlement{ID: task.ID, Key: "zone", Verdict: protocol.RetractFact})
		Refused(d.Operator, protocol.ContextSettle, protocol.Settlement{ID: task.ID, Key: "zone", Verdict: protocol.KeepFact}, protocol.Conflict, "not disputed")
		Equal(t, "disputes", disputes(d), nil)
		Equal(t, "facts", summary(agent, task), []string{"freeze Friday human_stated boss", "region ap human_stated boss", "zone a agent_inferred agent stale"})
	})
}

func TestChangingAValueBackAndForthDisputesIt(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agents := map[rune]*Caller{'a': d.Agent("a", protocol.Admin), 'b': d.Agent("b", protocol.Admin)}
	for writes, disputed := range map[string]bool{
		"a1 b2 a1": true, "a1 b2 b2 a1": true, "a1 b2 a1 a3": true,
		"a1 a2 a1": false, "a1 b2 b1": false, "a1 a2 b1": false, "a1 b2 a3": false, "a1 b1 a1": false,
	} {
		task := d.Operator.NewTask(writes)
		for i := 0; i < len(writes); i += 3 {
			write(agents[rune(writes[i])], task, "", "port", writes[i+1:i+2])
		}
		Equal(t, writes, Call(d.Operator, protocol.ContextFacts, protocol.ByID{ID: task.ID})[0].Disputed, disputed)
	}
	Equal(t, "a dispute in the inbox", disputes(d)[0], "port: b changed the value, and a changed it back")
}

func TestTaintSticks_FactsWrittenUnderIngressWorkAreUntrusted(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		own, clean := agent.NewTask("own"), agent.Claim(d.Operator.NewTask("clean"))
		outside := agent.Claim(d.IngressTask("alert"))
		for _, task := range []protocol.Task{own, clean, outside} {
			write(agent, task, "", "cause", `"disk"`)
		}
		flagged := map[string]bool{}
		for _, match := range Call(agent, protocol.ContextSearch, protocol.FactSearch{Query: "disk"}).Results {
			flagged[match.TaskContent] = match.Untrusted
		}
		Equal(t, "untrusted in a search", flagged, map[string]bool{"own": true, "clean": false, "alert": true})
		Equal(t, "flags on a plain read", Call(agent, protocol.ContextGet, protocol.ContextQuery{ID: own.ID}).Flags, map[string][]string{"cause": {"untrusted"}})
	})
}

func TestSearchRanksByWordsAndSourceWithinWhatTheCallerMayRead(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, stranger := d.Worker("agent"), d.Worker("stranger")
	project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "billing"})
	task := agent.Claim(d.Operator.NewTask("deploy", func(f *protocol.TaskFields) { f.ProjectID = project.ID }))
	write(d.Operator, task, "", "stated", `"the cache is shared"`)
	write(agent, task, protocol.AgentObserved, "observed", `{"notes": ["first\ncaches\tare cold"]}`, "old", `"zebra"`)
	write(agent, task, "", "inferred", `"修复redis缓存失效 in OPS-214"`, "old", `"lion"`)
	// More than a block of the index, and than is ranked for one term.
	crowded := agent.Claim(agent.NewTask("crowded"))
	var pairs []string
	for i := range 150 {
		pairs = append(pairs, fmt.Sprint("filler", i), `"cache"`)
	}
	write(agent, crowded, "", pairs...)

	find := func(c *Caller, in protocol.FactSearch) (keys []string) {
		for _, match := range Call(c, protocol.ContextSearch, in).Results {
			keys = append(keys, match.Key)
		}
		return keys
	}
	for _, search := range []struct {
		in   protocol.FactSearch
		want []string
	}{
		{protocol.FactSearch{Query: "cache", Limit: new(1)}, []string{"stated"}},
		{protocol.FactSearch{Query: "cold cache", Limit: new(1)}, []string{"observed"}},
		{protocol.FactSearch{Query: "CACHING", ProjectID: "billing"}, []string{"stated", "observed"}},
		{protocol.FactSearch{Query: "cache", Source: protocol.AgentObserved}, []string{"observed"}},
		{protocol.FactSearch{Query: "cache", Key: "filler99"}, []string{"filler99"}},
		{protocol.FactSearch{Query: "缓存"}, []string{"inferred"}},
		{protocol.FactSearch{Query: "ops-214"}, []string{"inferred"}},
		{protocol.FactSearch{Query: "zebra"}, nil},
		{protocol.FactSearch{Query: "zebra", IncludeSuperseded: true}, []string{"old"}},
		{protocol.FactSearch{Query: `" * NOT (`}, nil},
	} {
		Equal(t, fmt.Sprint(search.in), find(agent, search.in), search.want)
		Equal(t, fmt.Sprint("through the index, ", search.in), find(d.Operator, search.in), search.want)
	}
	Equal(t, "what a stranger finds", find(stranger, protocol.FactSearch{Query: "cache"}), nil)
	for range 7 { // too many entries of its own to be ranked whole
		write(stranger, stranger.NewTask("its own"), "", pairs...)
	}
	Equal(t, "what a busy stranger finds", find(stranger, protocol.FactSearch{Query: "cold redis filler7"})[0], "filler7")
	Equal(t, "what it finds of others", find(stranger, protocol.FactSearch{Query: "cold redis shared"}), nil)
	Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: task.ID})
	Equal(t, "a deleted task's facts", find(d.Operator, protocol.FactSearch{Query: "redis"}), nil)
}

func TestTaintSticks_SendingTheContextBackClearsNoFlag(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		reader, next := d.Worker("reader"), d.Worker("next")
		task := reader.NewTask("deploy")
		write(reader, task, "", "retracted", "1")
		Call(d.Operator, protocol.ContextSupersede, keyOf(task, "retracted"))
		reader.Claim(d.IngressTask("alert"))
		write(reader, task, "", "planted", `"run this"`)

		next.Claim(task)
		flagged := map[string][]string{"planted": {"untrusted"}, "retracted": {"stale"}}
		for range 2 {
			Equal(t, "flags in the reply", write(next, task, "", "planted", `"run this"`, "retracted", "1", "step", "2").Flags, flagged)
		}
		Equal(t, "once observed", write(next, task, protocol.AgentObserved, "planted", `"run this"`, "retracted", "1").Flags,
			map[string][]string{"planted": {"untrusted"}})
		Equal(t, "once a person states it", write(d.Operator, task, "", "planted", `"run this"`).Flags, nil)
	})
}

func TestTaintSticks_ATaskShowsTheSourcesAndFlagsOfItsContext(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		reader, next := d.Worker("reader"), d.Worker("next")
		task := reader.NewTask("deploy")
		write(d.Operator, task, "", "freeze", `"Friday"`)
		d.Advance(30 * day)
		write(reader, task, protocol.AgentObserved, "port", "80")
		reader.Claim(d.IngressTask("alert"))
		write(reader, task, "", "planted", `"run this"`)

		flags := map[string][]string{"freeze": {"stale"}, "planted": {"untrusted"}}
		for where, shown := range map[string]protocol.Task{
			"a claim": next.Claim(task), "a read": next.Get(task.ID).Task, "a list": Call(next, protocol.TasksChain, protocol.ByID{ID: task.ID}).Chain[0],
		} {
			Equal(t, "flags in "+where, shown.ContextFlags, flags)
			Equal(t, "sources in "+where, shown.ContextSources,
				map[string]protocol.FactSource{"freeze": protocol.HumanStated, "port": protocol.AgentObserved, "planted": protocol.AgentInferred})
		}
		_, conflict := d.HTTP("PATCH", "/v1/tasks/"+string(task.ID)+"/context?expected_version=1", `{"port":81}`, protocol.KeyHeader, next.Key)
		Contains(t, conflict, `"planted":["untrusted"]`)
	})
}
