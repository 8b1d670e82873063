// Package work holds the rules of tasks: who may see and change one, and its life from the queue through leases to
// completion and review. Other packages change tasks through the functions that it exports.
package work

import (
	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

// Questions is what tasks need from decisions.
type Questions interface {
	// Open asks a question on a task that the caller may write, unless it has been asked already.
	Open(tx *store.Tx, by *store.Actor, t *store.Task, q protocol.Question) (*store.Decision, error)
	// WithdrawAll takes back a task's pending questions.
	WithdrawAll(tx *store.Tx, by *store.Actor, t *store.Task) error
}

type service struct {
	db        *store.DB
	questions Questions
	waiters   *Waiters
}

// Bind serves tasks, leases, comments and links. The waiters that it returns must be run on every daemon.
func Bind(s *api.Server, questions Questions) *Waiters {
	w := service{db: s.DB, questions: questions, waiters: newWaiters(s.DB)}
	s.Replay = replay
	s.ExpandTaskIDs = new(idIndex).expand

	api.Write(s, protocol.TasksCreate, create)
	api.Write(s, protocol.TasksCreateMany, createMany)
	api.Read(s, protocol.TasksGet, get)
	writeCheckingCycles(s, protocol.TasksUpdate, update)
	api.Write(s, protocol.TasksDelete, w.delete)
	api.Read(s, protocol.TasksList, list)
	api.Read(s, protocol.TasksDedup, dedup)
	writeCheckingCycles(s, protocol.TasksDelegate, delegate)
	api.Write(s, protocol.ConversationsOpen, openConversation)
	api.Read(s, protocol.TasksChain, chain)
	api.Read(s, protocol.TasksChildren, children)

	api.Handle(s, protocol.TasksClaim, w.claimNext)
	api.Write(s, protocol.TasksClaimByID, claimByID)
	api.Write(s, protocol.TasksHeartbeat, w.heartbeat)
	api.Write(s, protocol.TasksState, w.state)
	api.Write(s, protocol.TasksRelease, release)
	api.Handle(s, protocol.LeasesAwait, awaitLeaseEnd)
	api.Write(s, protocol.TasksUnpark, unpark)
	api.Read(s, protocol.ClaimsStatus, claimsStatus)
	api.Write(s, protocol.ClaimsPause, setPaused(true, protocol.ClaimsPaused))
	api.Write(s, protocol.ClaimsResume, setPaused(false, protocol.ClaimsResumed))

	api.Write(s, protocol.TasksComplete, complete)
	api.Write(s, protocol.TasksCompleteAndClaim, w.completeAndClaim)
	api.Write(s, protocol.TasksUncomplete, uncomplete)
	api.Write(s, protocol.TasksReview, review)

	api.Read(s, protocol.CommentsList, listComments)
	api.Write(s, protocol.CommentsCreate, createComment)
	api.Handle(s, protocol.WordsUnheard, awaitWords)
	api.Write(s, protocol.WordsHeard, markHeard)
	api.Read(s, protocol.LinksList, listLinks)
	api.Write(s, protocol.LinksCreate, createLink)
	api.Write(s, protocol.LinksDelete, deleteLink)

	api.Read(s, protocol.FleetAttention, attention)
	return w.waiters
}

// Record saves a change to a task together with its event. Anything that a holder records shows that it is alive.
func Record(tx *store.Tx, by *store.Actor, t *store.Task, kind protocol.EventType, data any) error {
	t.UpdatedAt = tx.Now
	if t.HeldBy(by.Number) {
		t.ActiveAt = tx.Now
	}
	if err := tx.SaveTask(t); err != nil {
		return err
	}
	tx.Emit(by.Number, kind, t.Number, data)
	return nil
}

// Touch notes that a task's holder is alive, for a call that names the task and does not change it.
func Touch(tx *store.Tx, by *store.Actor, t *store.Task) error {
	if !t.HeldBy(by.Number) {
		return nil
	}
	t.ActiveAt = tx.Now
	return tx.SaveTask(t)
}
