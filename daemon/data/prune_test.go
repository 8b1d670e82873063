package data_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

const day = 24 * time.Hour

// Pruning emits no event to wait for.
func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	_, err := backoff.Retry(t.Context(), func() (any, error) {
		if !holds() {
			return nil, errors.New("it never happened: " + what)
		}
		return nil, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(5*time.Millisecond)), backoff.WithMaxElapsedTime(Patience))
	Must(t, err)
}

func TestOldRepliesAndRunsArePrunedAndYoungOnesStay(t *testing.T) {
	t.Parallel()
	d := Start(t, Configure(func(c *daemon.Config) { c.KeepLogsDays = 1 }))
	rule := Call(d.Operator, protocol.RulesCreate, protocol.NewRule{Name: "label", RuleLogic: protocol.RuleLogic{
		Event: protocol.TaskCreated, Actions: []protocol.Action{{Type: protocol.DoAddLabel, Label: "seen"}},
	}})
	agent := d.Worker("agent")
	create := func(key string) int64 {
		task, err := protocol.TasksCreate.Call(client.WithIdempotencyKey(t.Context(), key), agent, protocol.NewTask{TaskFields: protocol.TaskFields{Content: key}})
		Must(t, err)
		return task.Number
	}
	old := create("old")
	d.Advance(day - time.Hour)
	young := create("young")
	Equal(t, "a repeat within the day", create("old"), old)

	d.Advance(8 * time.Hour)
	waitUntil(t, "the old run goes", func() bool { return len(Call(d.Operator, protocol.RulesRuns, protocol.LogPage{ID: rule.ID})) == 1 })
	waitUntil(t, "the old key is free", func() bool { return create("old") != old })
	Equal(t, "a repeat of the young one", create("young"), young)
}

func TestPruningWalksALongLog(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Stop()
	Must(t, daemon.Offline(t.Context(), d.Config, func(db *store.DB) error {
		// Keys of the two ages alternate.
		keep := func(parity int) (replayed int) {
			Must(t, db.Write(t.Context(), func(tx *store.Tx) (err error) {
				replayed = 0
				for i := parity; i < 5000 && err == nil; i += 2 {
					err = tx.Once(store.Attempt{Key: fmt.Sprint(i)}, func() (store.Reply, error) { return store.Reply{}, tx.SaveCursor("test", 1) },
						func(store.Reply) error { replayed++; return nil })
				}
				return err
			}))
			return replayed
		}
		keep(0)
		d.Clock.Advance(time.Hour)
		keep(1)
		oldest, err := db.Prune(t.Context(), store.Replies, d.Now())
		Equal(t, "the oldest left", oldest, d.Now())
		Equal(t, "old and young replies left", []int{keep(0), keep(1)}, []int{0, 2500})
		return err
	}))
}
