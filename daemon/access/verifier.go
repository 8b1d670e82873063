package access

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"delta/daemon/api"
	"delta/daemon/peer"
	"delta/protocol"
	"delta/store"
)

const (
	guessBurst = 10
	guessEvery = 6 * time.Second
	// Once the socket's allowance is spent, its passphrases are checked at this pace, and a wrong one waits for its answer.
	localCheckEvery = 100 * time.Millisecond
	localPenalty    = time.Second
)

var (
	errWrongPassphrase = protocol.Unauthenticated.Errorf("the name or the passphrase is wrong")
	errWrongOnceMore   = protocol.RateLimited.Errorf("the name or the passphrase is wrong, and there have been too many wrong passphrases")
	errNoMoreGuesses   = protocol.RateLimited.Errorf("too many wrong passphrases; wait %s and try again, or sign in on the daemon's machine", guessEvery)
)

// passphraseVerifier checks passphrases, and limits how fast they can be guessed.
//
// Over TCP, a spent allowance refuses every passphrase unread. Over the socket it only slows the checks, because a
// person must always be able to sign in and pause. That gives little away: the socket is open only to the daemon's OS
// user, who can also read the hash.
type passphraseVerifier struct {
	db        *store.DB
	localPace *rate.Limiter

	mu      sync.Mutex
	guesses map[guesser]*rate.Limiter
	turns   map[int]*turn // by process
}

// guesser keeps the socket's allowance apart, so that guesses from the network do not slow a person at the machine.
type guesser struct {
	person store.ActorNumber // the daemon's, for a name that is unknown
	local  bool
}

// turn lets one of a process's passphrases wait for a check at a time, so that a flood queues behind itself.
type turn struct {
	taken   chan struct{}
	callers int
}

func newPassphraseVerifier(db *store.DB) *passphraseVerifier {
	return &passphraseVerifier{db: db, localPace: rate.NewLimiter(rate.Every(localCheckEvery), 1), guesses: map[guesser]*rate.Limiter{}, turns: map[int]*turn{}}
}

func (v *passphraseVerifier) allowance(g guesser) *rate.Limiter {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.guesses[g] == nil {
		v.guesses[g] = rate.NewLimiter(rate.Every(guessEvery), guessBurst)
	}
	return v.guesses[g]
}

// verify counts only wrong passphrases against the allowance. An unknown name takes as long as a known one.
func (v *passphraseVerifier) verify(ctx context.Context, call *api.Call, person *store.Actor, passphrase string) error {
	allowance := v.allowance(guesser{person.Number, call.Local})
	check := func() error {
		if !passphraseMatches(person.SecretHash, passphrase) {
			return errWrongPassphrase
		}
		return nil
	}
	err := oneAtATime(ctx, func() error {
		now := v.db.Clock.Now().Time()
		if allowance.TokensAt(now) < 1 {
			return errNoMoreGuesses
		}
		err := check()
		if err != nil {
			allowance.AllowN(now, 1)
		}
		return err
	})
	if call.Local && protocol.CodeOf(err) == protocol.RateLimited {
		return v.verifySlowly(ctx, check)
	}
	return err
}

func (v *passphraseVerifier) verifySlowly(ctx context.Context, check func() error) error {
	err := v.inTurn(ctx, func() error {
		if err := v.localPace.Wait(ctx); err != nil {
			return err
		}
		return oneAtATime(ctx, check)
	})
	if protocol.CodeOf(err) != protocol.Unauthenticated {
		return err
	}
	select {
	case <-time.After(localPenalty):
	case <-ctx.Done():
	}
	return errWrongOnceMore
}

func (v *passphraseVerifier) inTurn(ctx context.Context, act func() error) error {
	pid := peer.PID(ctx)
	v.mu.Lock()
	t := v.turns[pid]
	if t == nil {
		t = &turn{taken: make(chan struct{}, 1)}
		v.turns[pid] = t
	}
	t.callers++
	v.mu.Unlock()
	defer func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		t.callers--
		if t.callers == 0 {
			delete(v.turns, pid)
		}
	}()
	return holding(ctx, t.taken, act)
}
