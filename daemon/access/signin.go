package access

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

const (
	guessBurst = 10
	guessEvery = 6 * time.Second
)

var errWrongPassphrase = protocol.Unauthenticated.Errorf("the name or the passphrase is wrong")

// door checks passphrases, and limits how fast they can be guessed.
type door struct {
	db *store.DB

	mu      sync.Mutex
	guesses map[guesser]*rate.Limiter
}

// guesser keeps the socket's allowance apart, so that guesses from the network cannot lock a person out at the machine.
type guesser struct {
	person store.ActorNumber // the daemon's, for a name that is unknown
	local  bool
}

func newDoor(db *store.DB) *door { return &door{db: db, guesses: map[guesser]*rate.Limiter{}} }

func (d *door) allowance(g guesser) *rate.Limiter {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.guesses[g] == nil {
		d.guesses[g] = rate.NewLimiter(rate.Every(guessEvery), guessBurst)
	}
	return d.guesses[g]
}

// verify counts only wrong passphrases against the allowance. An unknown name takes as long as a known one.
func (d *door) verify(ctx context.Context, call *api.Call, person *store.Actor, passphrase string) error {
	allowance := d.allowance(guesser{person.Number, call.Local})
	return oneAtATime(ctx, func() error {
		now := d.db.Clock.Now().Time()
		if allowance.TokensAt(now) < 1 {
			return protocol.RateLimited.Errorf("too many wrong passphrases; wait %s and try again", guessEvery)
		}
		if !passphraseMatches(person.SecretHash, passphrase) {
			allowance.AllowN(now, 1)
			return errWrongPassphrase
		}
		return nil
	})
}

func (d *door) login(ctx context.Context, call *api.Call, in protocol.SignIn) (protocol.Session, error) {
	if err := d.db.Sync(ctx); err != nil {
		return protocol.Session{}, err
	}
	directory := d.db.Directory()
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
	if err := d.verify(ctx, call, person, in.Passphrase); err != nil {
		return protocol.Session{}, err
	}
	return store.Writing(ctx, d.db, func(tx *store.Tx) (protocol.Session, error) {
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

func (d *door) changePassphrase(ctx context.Context, call *api.Call, in protocol.PassphraseChange) (protocol.OK, error) {
	if err := d.verify(ctx, call, call.By, in.Old); protocol.CodeOf(err) == protocol.Unauthenticated {
		return protocol.OK{}, protocol.Forbidden.Errorf("old_passphrase is wrong")
	} else if err != nil {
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
