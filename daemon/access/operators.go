package access

import (
	"context"
	"slices"
	"strings"

	"delta/daemon/api"
	"delta/daemon/peer"
	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

func setupStatus(r *store.Reader, _ *store.Actor, _ protocol.None) (protocol.SetupState, error) {
	people := len(r.Operators())
	return protocol.SetupState{Needed: people == 0, Several: people > 1}, nil
}

type firstOperator struct{ home client.Home }

func (f firstOperator) setup(ctx context.Context, call *api.Call, in protocol.Credentials) (protocol.Person, error) {
	if !call.Local {
		return protocol.Person{}, protocol.Forbidden.Errorf("the first operator is created over the unix socket only; run deltatui on the daemon's machine")
	}
	if err := peer.RefuseUnderAgent(peer.PID(ctx), f.home); err != nil {
		return protocol.Person{}, err
	}
	return addOperator(ctx, call, in, func(d *store.Directory) error {
		if len(d.Operators()) > 0 {
			return protocol.Conflict.Errorf("there is already an operator; sign in, or ask one to add you")
		}
		return nil
	})
}

func createOperator(ctx context.Context, call *api.Call, in protocol.Credentials) (protocol.Person, error) {
	return addOperator(ctx, call, in, func(d *store.Directory) error {
		if slices.ContainsFunc(d.Actors(), func(a *store.Actor) bool { return !a.Removed && work.LooksLike(a.Name, in.Name) }) ||
			d.FindActor(protocol.ID(in.Name)) != nil {
			return protocol.NameTaken.Errorf("the name %q is taken, or looks like one that is; choose another", in.Name)
		}
		return nil
	})
}

// addOperator checks before the costly hash, and again in the transaction.
func addOperator(ctx context.Context, call *api.Call, in protocol.Credentials, check func(*store.Directory) error) (protocol.Person, error) {
	if err := check(call.DB().Directory()); err != nil {
		return protocol.Person{}, err
	}
	hash, err := hashPassphrase(ctx, in.Passphrase)
	if err != nil {
		return protocol.Person{}, err
	}
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.Person, error) {
		if err := check(tx.Directory); err != nil {
			return protocol.Person{}, err
		}
		person, err := tx.SaveActor(store.Actor{Name: strings.TrimSpace(in.Name), Role: protocol.Operator, SecretHash: hash, Active: true})
		emitAbout(tx, by, protocol.OperatorCreated, person)
		return protocol.Person{ID: person.ID, Name: person.Name, CreatedAt: person.CreatedAt}, err
	})
}

func emitAbout(tx *store.Tx, by *store.Actor, kind protocol.EventType, person *store.Actor) {
	tx.Emit(by.Number, kind, 0, protocol.Subject{ID: person.ID, Name: person.Name})
}

func listOperators(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.Person, error) {
	seen, err := r.LastSeen()
	return work.Each(r.Operators(), func(a *store.Actor) protocol.Person {
		return protocol.Person{ID: a.ID, Name: a.Name, CreatedAt: a.CreatedAt, LastSeenAt: seen[a.Number]}
	}), err
}

func findOperator(d *store.Directory, ref protocol.ID) (*store.Actor, error) {
	person := d.FindActor(ref)
	if person == nil || !person.IsPerson() {
		return nil, protocol.NotFound.Errorf("there is no operator %.100q", ref)
	}
	return person, nil
}

func deleteOperator(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	person, err := findOperator(tx.Directory, in.ID)
	if err != nil {
		return protocol.OK{}, err
	}
	if person.Number == by.Number {
		return protocol.OK{}, protocol.Conflict.Errorf("you cannot remove yourself; ask another operator")
	}
	return protocol.Done, replaceOperator(tx, by, removed(person), protocol.OperatorDeleted, "")
}

// replaceOperator stores a change after which the person's sessions, but for the one to keep, must not go on.
func replaceOperator(tx *store.Tx, by *store.Actor, person store.Actor, kind protocol.EventType, keep string) error {
	if _, err := tx.SaveActor(person); err != nil {
		return err
	}
	emitAbout(tx, by, kind, &person)
	return tx.EndSessions(func(s store.Session) bool { return s.Actor == person.Number && s.TokenHash != keep })
}

// ResetPassphrase replaces a lost passphrase. It is for a database that no daemon is serving, and shows in the history.
func ResetPassphrase(ctx context.Context, db *store.DB, name, passphrase string) error {
	if err := protocol.CheckPassphrase(passphrase); err != nil {
		return err
	}
	hash, err := hashPassphrase(ctx, passphrase)
	if err != nil {
		return err
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		found, err := findOperator(tx.Directory, protocol.ID(name))
		if err != nil {
			return err
		}
		person := *found
		person.SecretHash = hash
		return replaceOperator(tx, tx.Actor(store.Daemon), person, protocol.OperatorPassphraseReset, "")
	})
}
