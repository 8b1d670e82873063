package access

import (
	"context"
	"maps"
	"strconv"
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
	// Once a lane's allowance is spent, its passphrases are checked at its pace, and a wrong one waits for its answer.
	localCheckEvery   = 100 * time.Millisecond
	networkCheckEvery = time.Second
	wrongPenalty      = time.Second
	// One IPv6 host commonly has a whole network of this size.
	ipv6HostBits = 64
)

var (
	errWrongPassphrase = protocol.Unauthenticated.Errorf("the name or the passphrase is wrong")
	errWrongOnceMore   = protocol.RateLimited.Errorf("the name or the passphrase is wrong, and there have been too many wrong passphrases")
	errNoMoreGuesses   = protocol.RateLimited.Errorf(
		"too many wrong passphrases from this address; wait %s and try again, or sign in on the daemon's machine", guessEvery)
)

// passphraseVerifier checks passphrases, and limits how fast they can be guessed.
//
// The socket, loopback and the network are three lanes, so that guesses in one slow nobody in another. A lane whose
// allowance is spent only slows its checks, because a person must always be able to sign in and pause. An address on the
// network also has an allowance of its own, past which its passphrases are refused unread.
type passphraseVerifier struct {
	db                        *store.DB
	socket, loopback, network *lane

	mu      sync.Mutex
	guesses map[guesser]*rate.Limiter
}

// guesser is the owner of an allowance: a whole lane, or one caller in it.
type guesser struct {
	person store.ActorNumber // the daemon's, for a name that is unknown
	lane   *lane
	caller string
}

func (g guesser) wholeLane() guesser { return guesser{person: g.person, lane: g.lane} }

func newPassphraseVerifier(db *store.DB) *passphraseVerifier {
	return &passphraseVerifier{
		db: db, socket: newLane(localCheckEvery), loopback: newLane(localCheckEvery), network: newLane(networkCheckEvery),
		guesses: map[guesser]*rate.Limiter{},
	}
}

// guesserOf tells callers apart as well as their lane allows: by process, by connection or by address.
func (v *passphraseVerifier) guesserOf(ctx context.Context, call *api.Call, person *store.Actor) guesser {
	if call.Local {
		return guesser{person.Number, v.socket, strconv.Itoa(peer.PID(ctx))}
	}
	origin := call.Origin()
	if origin.SameMachine {
		return guesser{person.Number, v.loopback, origin.Connection.String()}
	}
	host, _ := origin.Address.Prefix(min(origin.Address.BitLen(), ipv6HostBits)) // fails only for a length out of range
	return guesser{person.Number, v.network, host.String()}
}

func (v *passphraseVerifier) isSpent(g guesser) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	allowance := v.guesses[g]
	return allowance != nil && allowance.TokensAt(v.db.Clock.Now().Time()) < 1
}

// spend also forgets the allowances that have filled up again, as there is no end of addresses.
func (v *passphraseVerifier) spend(g guesser) {
	v.mu.Lock()
	defer v.mu.Unlock()
	now := v.db.Clock.Now().Time()
	maps.DeleteFunc(v.guesses, func(_ guesser, allowance *rate.Limiter) bool { return allowance.TokensAt(now) >= guessBurst })
	if v.guesses[g] == nil {
		v.guesses[g] = rate.NewLimiter(rate.Every(guessEvery), guessBurst)
	}
	v.guesses[g].AllowN(now, 1)
}

// verify counts only wrong passphrases against an allowance. An unknown name takes as long as a known one.
func (v *passphraseVerifier) verify(ctx context.Context, call *api.Call, person *store.Actor, passphrase string) error {
	g := v.guesserOf(ctx, call, person)
	check := func() error {
		if passphraseMatches(person.SecretHash, passphrase) {
			return nil
		}
		v.spend(g.wholeLane())
		if g.lane == v.network {
			v.spend(g)
		}
		return errWrongPassphrase
	}
	slowed := false
	err := g.lane.inTurn(ctx, g.caller, func() error {
		if v.isSpent(g) {
			return errNoMoreGuesses
		}
		err := oneAtATime(ctx, func() error {
			slowed = v.isSpent(g.wholeLane())
			if slowed {
				return nil
			}
			return check()
		})
		if !slowed {
			return err
		}
		if err := g.lane.pace.Wait(ctx); err != nil {
			return err
		}
		return oneAtATime(ctx, check)
	})
	if !slowed || protocol.CodeOf(err) != protocol.Unauthenticated {
		return err
	}
	select {
	case <-time.After(wrongPenalty):
	case <-ctx.Done():
	}
	return errWrongOnceMore
}
