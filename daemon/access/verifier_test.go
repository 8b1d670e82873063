package access_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// signInFrom signs in as a proxy on the daemon's machine would for a caller.
func signInFrom(d *Daemon, forwarded, passphrase string) (status int) {
	d.T.Helper()
	status, _ = d.HTTP(http.MethodPost, "/v1/login", fmt.Sprintf(`{"passphrase":%q}`, passphrase), "X-Forwarded-For", forwarded)
	return status
}

func TestGuessingAPassphraseIsSlowed(t *testing.T) {
	t.Parallel()
	d := Start(t)
	Refused(d.Connect(""), protocol.Login, protocol.SignIn{Name: "nobody", Passphrase: Passphrase}, protocol.Unauthenticated, "name or the passphrase")
	for i := range 10 {
		Equal(t, "a guess within the allowance", signInFrom(d, fmt.Sprintf("2001:db8::%d", i), "a guess"), http.StatusUnauthorized)
	}
	for _, sameHost := range []string{"2001:db8::ffff", "[2001:db8::1]:4000", "192.0.2.7, 2001:db8::1", "127.0.0.1,2001:db8::1"} {
		Equal(t, "the right passphrase from "+sameHost, signInFrom(d, sameHost, Passphrase), http.StatusTooManyRequests)
	}
	Equal(t, "a first guess from a new address", signInFrom(d, "192.0.2.1", "a guess"), http.StatusTooManyRequests)
	d.Advance(6 * time.Second)
	Equal(t, "after the wait", signInFrom(d, "2001:db8::1", Passphrase), http.StatusOK)
}

func TestOneAddressKeepsNoOtherOut(t *testing.T) {
	t.Parallel()
	d := Start(t, OverREST)
	for range 10 {
		Equal(t, "a guess within the allowance", signInFrom(d, "192.0.2.1", "a guess"), http.StatusUnauthorized)
	}
	Equal(t, "the guesser's address", signInFrom(d, "192.0.2.1", Passphrase), http.StatusTooManyRequests)
	Equal(t, "another address", signInFrom(d, "192.0.2.2", Passphrase), http.StatusOK)
	Refused(d.Connect(""), protocol.Login, protocol.SignIn{Passphrase: "a slip"}, protocol.Unauthenticated)
	d.SignIn(OperatorName, Passphrase).AwaitEvent(protocol.RefusalRecorded)
}

func TestNoGuesserKeepsAPersonOutAtTheDaemonsMachine(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		guesser := d.Connect("")
		guess := protocol.SignIn{Name: "BOSS", Passphrase: "a guess"}
		for range 10 {
			Refused(guesser, protocol.Login, guess, protocol.Unauthenticated)
		}
		var flood sync.WaitGroup
		defer flood.Wait()
		for range 5 {
			flood.Go(func() {
				if _, err := protocol.Login.Call(t.Context(), guesser, guess); protocol.CodeOf(err) != protocol.RateLimited {
					t.Errorf("a guess past the allowance got %v", err)
				}
			})
		}
		person := d.SignIn(OperatorName, Passphrase)
		Equal(t, "paused", Call(person, protocol.ClaimsPause, protocol.None{}).Paused, true)
		person.AwaitEvent(protocol.RefusalRecorded)
	})
}
