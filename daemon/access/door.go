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

// door checks passphrases, and limits how fast they can be guessed.
//
// Over TCP, a spent allowance refuses every passphrase unread. Over the socket it only slows the checks, because a
// person must always be able to sign in and pause. That gives little away: the socket is open only to the daemon's OS
// user, who can also read the hash.
type door struct {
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

func newDoor(db *store.DB) *door {
	return &door{db: db, localPace: rate.NewLimiter(rate.Every(localCheckEvery), 1), guesses: map[guesser]*rate.Limiter{}, turns: map[int]*turn{}}
}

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
	check := func() error {
		if !passphraseMatches(person.SecretHash, passphrase) {
			return errWrongPassphrase
		}
		return nil
	}
	err := oneAtATime(ctx, func() error {
		now := d.db.Clock.Now().Time()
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
		return d.verifySlowly(ctx, check)
	}
	return err
}

func (d *door) verifySlowly(ctx context.Context, check func() error) error {
	err := d.inTurn(ctx, func() error {
		if err := d.localPace.Wait(ctx); err != nil {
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

func (d *door) inTurn(ctx context.Context, act func() error) error {
	pid := peer.PID(ctx)
	d.mu.Lock()
	t := d.turns[pid]
	if t == nil {
		t = &turn{taken: make(chan struct{}, 1)}
		d.turns[pid] = t
	}
	t.callers++
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		t.callers--
		if t.callers == 0 {
			delete(d.turns, pid)
		}
	}()
	return holding(ctx, t.taken, act)
}
