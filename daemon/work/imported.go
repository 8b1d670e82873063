package work

import (
	"cmp"

	"delta/store"
)

// These join a task that has just been imported to tasks that were there before.

// Require makes t wait for target, unless that would make a cycle. Nothing is written before a refusal.
func Require(tx *store.Tx, by *store.Actor, t, target *store.Task) error {
	return cmp.Or(addDependencies(tx, by, t, []*store.Task{target}), tx.SaveTask(t))
}

// NoteChild makes an open parent wait for its new child, if that is unfinished.
func NoteChild(tx *store.Tx, by *store.Actor, child *store.Task) error {
	return settleParent(tx, by, child)
}
