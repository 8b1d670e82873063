package access

import (
	"context"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

func (v *passphraseVerifier) login(ctx context.Context, call *api.Call, in protocol.SignIn) (protocol.Session, error) {
	if err := v.db.Sync(ctx); err != nil {
		return protocol.Session{}, err
	}
	directory := v.db.Directory()
	person, err := findOperator(directory, protocol.ID(in.Name))
	switch people := directory.Operators(); {
	case len(people) == 0:
		return protocol.Session{}, protocol.Unauthenticated.Errorf("there is no operator yet; run deltatui, or deltad operator setup, on the daemon's machine")
	case in.Name == "" && len(people) > 1:
		return protocol.Session{}, protocol.Invalid.Errorf("name is required, as there are several operators")
	case in.Name == "":
		person = people[0]
	case err != nil:
		person = directory.Actor(store.Daemon)
	}
	if err := v.verify(ctx, call, person, in.Passphrase); err != nil {
		return protocol.Session{}, err
	}
	return store.Writing(ctx, v.db, func(tx *store.Tx) (protocol.Session, error) {
		if tx.Actor(person.Number).SecretHash != person.SecretHash {
			return protocol.Session{}, errWrongPassphrase
		}
		if err := tx.EndSessions(func(s store.Session) bool { return s.ExpiresAt <= tx.Now }); err != nil {
			return protocol.Session{}, err
		}
		token, hash := NewSecret(protocol.TokenPrefix)
		session := store.Session{TokenHash: hash, Actor: person.Number, ExpiresAt: tx.Now.Add(protocol.SessionLength)}
		emitAbout(tx, person, protocol.OperatorSignedIn, person)
		return protocol.Session{Token: token, ExpiresAt: session.ExpiresAt, Name: person.Name}, tx.AddSession(session)
	})
}

func logout(ctx context.Context, call *api.Call, _ protocol.None) (protocol.OK, error) {
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.OK, error) {
		emitAbout(tx, by, protocol.OperatorSignedOut, by)
		return protocol.Done, tx.EndSessions(func(s store.Session) bool { return s.TokenHash == call.Credential })
	})
}

func (v *passphraseVerifier) changePassphrase(ctx context.Context, call *api.Call, in protocol.PassphraseChange) (protocol.OK, error) {
	err := v.verify(ctx, call, call.By, in.Old)
	if protocol.CodeOf(err) == protocol.Unauthenticated {
		return protocol.OK{}, protocol.Forbidden.Errorf("old_passphrase is wrong")
	}
	if err != nil {
		return protocol.OK{}, err
	}
	hash, err := hashPassphrase(ctx, in.New)
	if err != nil {
		return protocol.OK{}, err
	}
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.OK, error) {
		person := *by
		person.SecretHash = hash
		return protocol.Done, replaceOperator(tx, by, person, protocol.OperatorPassphrase, call.Credential)
	})
}
