package access

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"delta/daemon/api"
	"delta/daemon/facts"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Each caller's attempts are recorded at this rate. The rest are counted, and the count goes into its next record.
const (
	recordEvery = time.Minute
	recordBurst = 10
)

// tried says what an operation would have let the caller do, and is empty for one that is of no concern here.
func tried(operation string) string {
	switch operation {
	case protocol.ContextWrite.Name, protocol.ContextSupersede.Name:
		return "to write or change a person's statement"
	case protocol.ContextSettle.Name:
		return "to settle a dispute"
	case protocol.DecisionsAnswer.Name:
		return "to answer a question"
	case protocol.TasksReview.Name:
		return "to accept or send back work"
	case protocol.DecisionsLink.Name:
		return "to get an answer link"
	case protocol.ChannelsCreate.Name, protocol.ChannelsUpdate.Name:
		return "to choose where answer links are sent"
	case protocol.Setup.Name, protocol.OperatorsCreate.Name:
		return "to create an operator"
	case protocol.OperatorsPassphrase.Name:
		return "to change a passphrase"
	case protocol.AgentsCreate.Name, protocol.AgentsRotateKey.Name:
		return "to get another agent's key"
	case protocol.Login.Name:
		return "to sign in with too many wrong passphrases"
	}
	return ""
}

func worthRecording(call *api.Call, err error) bool {
	switch call.Op {
	case protocol.ContextWrite.Spec, protocol.ContextSupersede.Spec:
		return facts.RefusedAsPerson(err)
	case protocol.Login.Spec:
		return protocol.CodeOf(err) == protocol.RateLimited // a slip of the finger is not worth a person's attention
	}
	return tried(call.Op.Name) != "" && protocol.CodeOf(err) == protocol.Forbidden
}

type refusalRecorder struct {
	server *api.Server

	mu      sync.Mutex
	callers map[store.ActorNumber]*allowance
}

type allowance struct {
	*rate.Limiter
	unrecorded int
}

// bindRefusals records refused attempts to speak as a person or to reach a credential, and shows them to operators.
// An agent that makes one may be obeying hostile text.
func bindRefusals(s *api.Server) {
	s.Observe((&refusalRecorder{server: s, callers: map[store.ActorNumber]*allowance{}}).observe)
	api.Read(s, protocol.RefusalsList, listRefusals)
	api.Write(s, protocol.RefusalsDismiss, dismissRefusals)
}

// observe makes only the refused caller wait for the write, and only as often as its allowance lets it.
func (rec *refusalRecorder) observe(call *api.Call, err error, _ time.Duration) {
	if err == nil || call.By != nil && call.By.IsPerson() || !worthRecording(call, err) {
		return
	}
	by := store.Nobody
	if call.By != nil {
		by = call.By.Number
	}
	unrecorded, allowed := rec.admit(by)
	if !allowed {
		return
	}
	if err := rec.server.DB.Write(context.Background(), func(tx *store.Tx) error {
		attempt := store.Refusal{Actor: by, Operation: call.Op.Name, Unrecorded: unrecorded, CreatedAt: tx.Now}
		shown := viewRefusal(&tx.Reader, attempt)
		tx.Emit(store.Daemon, protocol.RefusalRecorded, 0, protocol.Subject{ID: shown.AgentID, Name: string(shown.Agent), Note: shown.Tried})
		return tx.AddRefusal(attempt)
	}); err != nil {
		rec.server.Log.Warn("a refused attempt could not be recorded", "operation", call.Op.Name, "error", err)
	}
}

func (rec *refusalRecorder) admit(by store.ActorNumber) (unrecorded int, allowed bool) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	a := rec.callers[by]
	if a == nil {
		a = &allowance{Limiter: rate.NewLimiter(rate.Every(recordEvery), recordBurst)}
		rec.callers[by] = a
	}
	if !a.AllowN(rec.server.DB.Clock.Now().Time(), 1) {
		a.unrecorded++
		return 0, false
	}
	unrecorded = a.unrecorded
	a.unrecorded = 0
	return unrecorded, true
}

func viewRefusal(r *store.Reader, f store.Refusal) protocol.RefusedAttempt {
	attempt := protocol.RefusedAttempt{
		AgentID: r.AgentID(f.Actor), Operation: f.Operation, Tried: tried(f.Operation), Unrecorded: f.Unrecorded, Dismissed: f.Dismissed, CreatedAt: f.CreatedAt,
	}
	if f.Actor != store.Nobody {
		attempt.Agent = protocol.Text(r.Actor(f.Actor).Name)
	}
	return attempt
}

// refusedAgent also finds, by its id, an agent that has been removed since it was refused.
func refusedAgent(r *store.Reader, ref protocol.ID) (store.ActorNumber, error) {
	for _, actor := range r.Actors() {
		if actor.ID == ref {
			return actor.Number, nil
		}
	}
	return work.AgentNumber(r.Directory, ref)
}

func listRefusals(r *store.Reader, _ *store.Actor, in protocol.RefusalFilter) ([]protocol.RefusedAttempt, error) {
	agent, err := refusedAgent(r, in.AgentID)
	if err != nil {
		return nil, err
	}
	refusals, err := r.Refusals(agent, in.Paging)
	return work.Each(refusals, func(f store.Refusal) protocol.RefusedAttempt { return viewRefusal(r, f) }), err
}

func dismissRefusals(tx *store.Tx, by *store.Actor, in protocol.Dismissal) (protocol.OK, error) {
	agent, err := refusedAgent(&tx.Reader, in.AgentID)
	if err != nil {
		return protocol.OK{}, err
	}
	shown := viewRefusal(&tx.Reader, store.Refusal{Actor: agent})
	tx.Emit(by.Number, protocol.RefusalsDismissed, 0, protocol.Subject{ID: shown.AgentID, Name: string(shown.Agent)})
	return protocol.Done, tx.DismissRefusals(agent)
}

// RefusalInbox has one item for each caller with attempts that nobody has dismissed.
func RefusalInbox(r *store.Reader) ([]protocol.InboxItem, error) {
	callers, err := r.RefusedCallers(protocol.MaxInboxItems)
	return work.Each(callers, func(c store.RefusedCaller) protocol.InboxItem {
		last := viewRefusal(r, store.Refusal{Actor: c.Actor, Operation: c.LastOperation})
		item := protocol.InboxItem{Kind: protocol.InboxRefusal, Ref: protocol.Text(last.AgentID), Title: "Tried " + last.Tried, Agent: last.Agent, Since: c.Since}
		if c.Attempts > 1 {
			item.Title += fmt.Sprintf(" (%d refused attempts in all)", c.Attempts)
		}
		return item
	}), err
}
