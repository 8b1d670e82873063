package clustertest

import (
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store"
	"delta/store/clock"
)

// eachPair runs a test on two daemons, over each transport.
func eachPair(t *testing.T, test func(t *testing.T, a, b *Daemon)) {
	NeedPostgres(t)
	EachTransport(t, func(t *testing.T, d *Daemon) { test(t, d, d.Beside()) })
}

func TestOneHolder_AcrossDaemons(t *testing.T) {
	eachPair(t, func(t *testing.T, a, b *Daemon) {
		holder, rival := a.Worker("holder"), a.Connect(b.Worker("rival").Key)
		task := holder.Claim(a.Operator.NewTask("deploy"))
		elsewhere := b.Connect(holder.Key)
		Refused(b.Connect(rival.Key), protocol.TasksClaimByID, protocol.ClaimByID{ID: task.ID}, protocol.Held)

		// A heartbeat emits no event, and the other daemon must honour it all the same.
		a.Advance(200 * time.Second)
		Call(elsewhere, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: protocol.StateReport{Fence: task.Fence()}})
		a.Advance(200 * time.Second)
		Refused(rival, protocol.TasksClaimByID, protocol.ClaimByID{ID: task.ID}, protocol.Held)

		a.Advance(200 * time.Second)
		rival.Claim(task)
		Refused(elsewhere, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()}, protocol.LeaseLost)
	})
}

func TestWaitersAreWokenByAnotherDaemon(t *testing.T) {
	eachPair(t, func(t *testing.T, a, b *Daemon) {
		agent, woken := b.Worker("agent"), make(chan string)
		go func() {
			claim, _ := protocol.TasksClaim.Call(t.Context(), agent, protocol.ClaimNext{Wait: 50})
			if claim.Task == nil {
				close(woken)
				return
			}
			asked, _ := protocol.DecisionsAsk.Call(t.Context(), agent, protocol.Question{Fence: claim.Task.Fence(), Question: "Now?"})
			woken <- string(asked.ID)
			asked, _ = protocol.DecisionsGet.Call(t.Context(), agent, protocol.AwaitDecision{ID: asked.ID, Wait: 50})
			woken <- string(asked.Answer)
		}()
		a.Operator.NewTask("deploy")
		Call(a.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: protocol.ID(receive(t, "the claim", woken)), Answer: "Yes"})
		Equal(t, "the answer", receive(t, "the answer", woken), "Yes")
	})
}

func TestAChangeTakesEffectOnEveryDaemonAtOnce(t *testing.T) {
	eachPair(t, func(t *testing.T, a, b *Daemon) {
		agent := b.Connect(a.Worker("agent").Key)
		task := agent.NewTask("deploy")
		memory := Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: task.ID, Text: "The replica lags"})
		recall := protocol.Recall{Reading: protocol.Reading{TaskID: task.ID}, Query: "replica"}
		Equal(t, "memories", len(Call(agent, protocol.MemoriesRecall, recall)), 1)
		Call(a.Operator, protocol.MemoriesForget, protocol.ByID{ID: memory.ID})
		Equal(t, "memories after forgetting", len(Call(agent, protocol.MemoriesRecall, recall)), 0)

		rule := Call(a.Operator, protocol.RulesCreate, protocol.NewRule{Name: "label", RuleLogic: protocol.RuleLogic{
			Event: protocol.TaskCreated, Actions: []protocol.Action{{Type: protocol.DoAddLabel, Label: "seen"}},
		}})
		Equal(t, "labels", agent.Get(agent.NewTask("ruled").ID).Labels, []string{"seen"})
		Call(a.Operator, protocol.RulesUpdate, protocol.RuleEdit{ID: rule.ID, Active: new(false)})
		Equal(t, "labels with the rule off", agent.Get(agent.NewTask("free").ID).Labels, nil)

		Call(a.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: "agent", Active: new(false)})
		Refused(agent, protocol.TasksGet, protocol.ByID{ID: task.ID}, protocol.Unauthenticated)
		Refused(agent, protocol.TasksClaim, protocol.ClaimNext{}, protocol.Unauthenticated)
	})
}

func TestADaemonRefusesADatabaseThatHasLostEventsUntilItIsRestarted(t *testing.T) {
	t.Parallel()
	location, name := Postgres(t), string(protocol.NewID())
	stale := open(t, location+"&application_name="+name)
	emit := func(db *store.DB, kind protocol.EventType) error {
		return db.Write(t.Context(), func(tx *store.Tx) error {
			tx.Emit(store.Daemon, kind, 0, protocol.Subject{})
			return nil
		})
	}
	disconnect := "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = '" + name + "'"
	Must(t, emit(stale, "test.kept"))
	Must(t, Script(location, disconnect))
	Must(t, emit(stale, "test.lost"))

	Must(t, Script(location, "DELETE FROM events WHERE seq = 2"))
	Must(t, Script(location, disconnect))
	Must(t, emit(open(t, location), "test.other"))
	for _, err := range []error{stale.Sync(t.Context()), emit(stale, "test.refused")} {
		Equal(t, "the code", protocol.CodeOf(err), protocol.Unavailable)
		Contains(t, err.Error(), "restart every daemon")
	}
	Equal(t, "the history after a restart", open(t, location).Head(), 2)
}

// fastClock is a machine's clock that is an hour ahead.
type fastClock struct{ clock.System }

func (c *fastClock) Now() protocol.Time { return c.System.Now().Add(time.Hour) }

func (c *fastClock) Alarm(at protocol.Time) (<-chan struct{}, func()) {
	return c.System.Alarm(at.Add(-time.Hour))
}

func TestOneHolder_LeasesFollowTheDatabasesClock(t *testing.T) {
	t.Parallel()
	NeedPostgres(t)
	a := Start(t, RealClock)
	b := a.Beside(Configure(func(c *daemon.Config) { c.Clock = &fastClock{} }))
	rival, before := b.Worker("rival"), a.Now()
	task := a.Worker("holder").Claim(rival.NewTask("deploy"))
	Refused(rival, protocol.TasksClaimByID, protocol.ClaimByID{ID: task.ID}, protocol.Held)
	if off := task.CreatedAt.Sub(before).Abs(); off > Patience {
		t.Fatalf("the daemon with the fast clock wrote a time that is off by %v", off)
	}
}
