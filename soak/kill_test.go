package soak_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// mixedWork takes one task through its life. Each write that is acknowledged goes in the ledger, under the name that
// effectOf gives its event.
func mixedWork(ctx context.Context, agent, operator *Caller, name string, acknowledged *ledger) error {
	task, err := protocol.TasksCreate.Call(ctx, agent, protocol.NewTask{TaskFields: protocol.TaskFields{
		Content: name, Description: strings.Repeat("padding ", 100), Labels: []string{agent.Name},
	}})
	if err != nil {
		return err
	}
	note := func(kind protocol.EventType, err error) error {
		if err == nil {
			acknowledged.add(effect(kind, task.Number))
		}
		return err
	}
	_ = note(protocol.TaskCreated, nil)
	claim, err := protocol.TasksClaim.Call(ctx, agent, protocol.ClaimNext{Labels: task.Labels})
	if note(protocol.TaskClaimed, err) != nil {
		return err
	}
	if claim.Task == nil || claim.Task.ID != task.ID {
		return fmt.Errorf("claimed %+v instead of task %d", claim.Task, task.Number)
	}
	fence := claim.Task.Fence()
	if _, err := protocol.LinksCreate.Call(ctx, agent, protocol.NewLink{Fence: fence, Kind: "branch", Ref: name}); note(protocol.TaskLinked, err) != nil {
		return err
	}
	decision, err := protocol.DecisionsAsk.Call(ctx, agent, protocol.Question{Fence: fence, Question: name})
	if note(protocol.DecisionAsked, err) != nil {
		return err
	}
	if _, err := protocol.DecisionsAnswer.Call(ctx, operator, protocol.Answer{ID: decision.ID, Answer: "yes"}); note(protocol.DecisionAnswered, err) != nil {
		return err
	}
	_, err = protocol.TasksComplete.Call(ctx, agent, protocol.Completion{Fence: fence})
	return note(protocol.TaskCompleted, err)
}

func effect(kind protocol.EventType, task int64) string { return fmt.Sprint(kind, " ", task) }

// checkLedger requires that the history holds each acknowledged write once, and no other of their kinds.
func checkLedger(t *testing.T, operator *Caller, acknowledged *ledger) {
	t.Helper()
	var kept ledger
	completed := 0
	for _, e := range history(operator) {
		switch e.Type {
		case protocol.TaskCompleted:
			completed++
			fallthrough
		case protocol.TaskCreated, protocol.TaskClaimed, protocol.TaskLinked, protocol.DecisionAsked, protocol.DecisionAnswered:
			kept.add(effect(e.Type, e.TaskNumber))
		}
	}
	Equal(t, "the history's effects", kept.counts, acknowledged.counts)
	Equal(t, "completed tasks", Call(operator, protocol.FiguresStats, protocol.None{}).CompletedTasks, completed)
}

func TestAcknowledgedMeansKept_ThroughSIGKILL(t *testing.T) {
	t.Parallel()
	p := newProcess(t, NewHome(t))
	var acknowledged ledger
	var working sync.WaitGroup
	progress, done := make(chan struct{}), make(chan struct{})
	for i := range 16 {
		agent := p.worker(fmt.Sprint("agent-", i))
		working.Go(func() {
			for n := 0; ; n++ {
				if err := mixedWork(t.Context(), agent, p.operator, fmt.Sprint(agent.Name, "-", n), &acknowledged); err != nil {
					t.Error(err)
					return
				}
				select {
				case progress <- struct{}{}:
				case <-done:
					return
				default:
				}
			}
		})
	}
	stopped := make(chan struct{})
	go func() {
		working.Wait()
		close(stopped)
	}()
	random, kills := rand.New(rand.NewPCG(9, 9)), Size(6, 200)
	for range kills {
		for range 1 + random.IntN(30) {
			select {
			case <-progress:
			case <-stopped:
				t.FailNow()
			}
		}
		p.kill()
		p.start()
		requireIntactChain(p.connect(p.operator.Key))
	}
	close(done)
	<-stopped
	checkLedger(t, p.operator, &acknowledged)
	t.Logf("%d kills, %d acknowledged writes", kills, len(acknowledged.counts))
}
