package store_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store"
)

// offline opens the database of a stopped test daemon.
func offline(t *testing.T, d *Daemon, use func(*store.DB)) {
	t.Helper()
	d.Stop()
	Must(t, daemon.Offline(t.Context(), d.Config, func(db *store.DB) error {
		use(db)
		return nil
	}))
}

func TestAcknowledgedMeansKept_AFailedRequestHarmsNoNeighbour(t *testing.T) {
	t.Parallel()
	d := Start(t)
	acknowledged := map[string]bool{}
	offline(t, d, func(db *store.DB) {
		random := rand.New(rand.NewPCG(1, 2))
		errs := make([]error, 200)
		var writing sync.WaitGroup
		// A write that waits makes the rest queue up behind it, and so share a batch.
		inside, release := make(chan struct{}), make(chan struct{})
		writing.Go(func() { _ = db.Write(t.Context(), func(*store.Tx) error { close(inside); <-release; return nil }) })
		<-inside
		for i := range errs {
			fate := random.IntN(6)
			writing.Go(func() {
				errs[i] = db.Write(context.Background(), func(tx *store.Tx) error { return fatedWrite(tx, fmt.Sprint(i), fate) })
			})
			writing.Go(func() {
				if err := db.Write(context.Background(), touchFirstTask); err != nil {
					t.Error(err)
				}
			})
		}
		close(release)
		writing.Wait()
		for i, err := range errs {
			if err == nil {
				acknowledged[fmt.Sprint(i)] = true
			}
		}
	})
	d.Resume()

	tasks, agents, events := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i, task := range Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Paging: protocol.Paging{Limit: 500}}).Items {
		tasks[task.Content] = true
		Equal(t, "a task's number", task.Number, int64(i+1))
	}
	for _, agent := range Call(d.Operator, protocol.AgentsList, protocol.AgentFilter{}) {
		agents[agent.Name] = true
	}
	for i, e := range Call(d.Operator, protocol.EventsList, protocol.EventFilter{Limit: 500}) {
		var change protocol.TaskChange
		Must(t, protocol.Unmarshal(e.Data, &change))
		if e.Type == protocol.TaskCreated {
			events[change.Content] = true
		}
		Equal(t, "an event's number", e.Seq, int64(i+1))
	}
	if len(acknowledged) < 50 {
		t.Fatalf("only %d writes succeeded", len(acknowledged))
	}
	Equal(t, "tasks", tasks, acknowledged)
	Equal(t, "agents", agents, acknowledged)
	Equal(t, "events", events, acknowledged)
	Equal(t, "the tally", Call(d.Operator, protocol.FiguresStats, protocol.None{}).Total, len(acknowledged))
}

// touchFirstTask changes a task and no count, as a heartbeat does.
func touchFirstTask(tx *store.Tx) error {
	task, err := tx.Task(1)
	if task == nil {
		return err
	}
	task.ActiveAt++
	return tx.SaveTask(task)
}

func fatedWrite(tx *store.Tx, name string, fate int) error {
	if fate == 0 {
		return protocol.Invalid.Errorf("refused before writing")
	}
	task := &store.Task{Content: name, Status: protocol.Open, Priority: 1}
	_, err := tx.SaveActor(store.Actor{Name: name, Role: protocol.Worker, SecretHash: name})
	err = errors.Join(err, tx.SaveTask(task))
	tx.Emit(store.Daemon, protocol.TaskCreated, task.Number, protocol.TaskChange{Content: name})
	switch fate {
	case 1:
		return protocol.Invalid.Errorf("refused after writing")
	case 2:
		panic("a bug")
	case 3:
		edge := store.Dependency{Task: task.Number, Requires: task.Number}
		return errors.Join(tx.AddDependency(edge), tx.AddDependency(edge))
	}
	return err
}
