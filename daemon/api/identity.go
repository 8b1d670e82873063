package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/http"
	"strings"
	"time"

	"delta/protocol"
	"delta/store"
)

// HashSecret is how a key or token is stored. They are long and random, so a fast hash is enough.
func HashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func newCall(r *http.Request) Call {
	call := Call{sparse: r.Header.Get(protocol.PreferHeader) == protocol.PreferSparse, remote: r.RemoteAddr, forwarded: r.Header[forwardedHeader]}
	_, call.Local = r.Context().Value(http.LocalAddrContextKey).(*net.UnixAddr)
	if secret := presentedSecret(r); secret != "" {
		call.secret, call.Run = splitRunKey(secret)
		call.Credential = HashSecret(call.secret)
	}
	return call
}

func presentedSecret(r *http.Request) string {
	if key := r.Header.Get(protocol.KeyHeader); key != "" {
		return key
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Admit authenticates a request to a mounted route, and checks the caller's role.
func (s *Server) Admit(r *http.Request, least protocol.Role) (*Call, error) {
	call := newCall(r)
	call.server = s
	return &call, s.admit(r.Context(), &call, least)
}

func (s *Server) admit(ctx context.Context, call *Call, least protocol.Role) error {
	if least == protocol.Anyone {
		return nil
	}
	// A read must not trail another daemon's write, such as a revocation. A write checks again in its transaction.
	if call.Op == nil || !call.Op.Writes() {
		if err := s.DB.Sync(ctx); err != nil {
			return err
		}
	}
	by, err := call.identify(s.DB.Directory(), s.DB.Clock.Now())
	if err != nil && call.Credential != "" {
		// Another daemon may have issued the credential a moment ago.
		if err := s.DB.Sync(ctx); err != nil {
			return err
		}
		by, err = call.identify(s.DB.Directory(), s.DB.Clock.Now())
	}
	if err != nil {
		return err
	}
	call.By = by
	if err := s.noteCall(call.By); err != nil {
		return err
	}
	return requireRole(call.By, least)
}

func identify(d *store.Directory, credential string, now protocol.Time) (*store.Actor, error) {
	if credential == "" {
		return nil, protocol.Unauthenticated.Errorf("send an agent's key or an operator's token in the %s header", protocol.KeyHeader)
	}
	if agent := d.AgentByKey(credential); agent != nil {
		if !agent.Active {
			return nil, protocol.Unauthenticated.Errorf("the agent %s has been revoked; ask an operator", agent.Name)
		}
		return agent, nil
	}
	session, known := d.Session(credential)
	switch {
	case !known:
		return nil, protocol.Unauthenticated.Errorf("the key or token is unknown; it may have been rotated, or its session ended")
	case session.ExpiresAt <= now:
		return nil, protocol.Unauthenticated.Errorf("the session has expired; sign in again")
	}
	return d.Actor(session.Actor), nil
}

func requireRole(by *store.Actor, least protocol.Role) error {
	switch {
	case by.Role.AtLeast(least):
		return nil
	case least == protocol.Operator:
		return protocol.Forbidden.Errorf("only a signed-in operator may do this, and no agent's key will do; ask a person")
	default:
		return protocol.Forbidden.Errorf("this needs the role %s, and %s has the role %s", least, by.Name, by.Role)
	}
}

// Current returns the caller as it is now, or the reason why its credential no longer works.
func (c *Call) Current() (*store.Actor, error) {
	return c.identify(c.server.DB.Directory(), c.server.DB.Clock.Now())
}

// untilRevoked returns once the caller's credential no longer works, with the reason, or with nil when ctx ends.
func (c *Call) untilRevoked(ctx context.Context) error {
	db := c.server.DB
	var expired <-chan struct{}
	if session, ok := db.Directory().Session(c.Credential); ok {
		var cancel func()
		expired, cancel = db.Clock.Alarm(session.ExpiresAt)
		defer cancel()
	}
	for {
		replaced := db.DirectoryReplaced()
		if _, err := c.Current(); err != nil {
			return err
		}
		select {
		case <-replaced:
		case <-expired:
			expired = nil
		case <-ctx.Done():
			return nil
		}
	}
}

// Waiting returns a context for a call that waits. It ends after the given seconds, when the daemon stops, or when the
// caller is revoked; finish then returns the refusal for that last case. Call finish in any case.
func (c *Call) Waiting(ctx context.Context, seconds float64) (waiting context.Context, finish func() error) {
	waiting, cancel := context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
	forget := context.AfterFunc(c.server.stopping, cancel)
	go func() {
		_ = c.untilRevoked(waiting) // finish asks again
		cancel()
	}()
	return waiting, func() error {
		cancel()
		forget()
		_, err := c.Current()
		return err
	}
}

// DB is the database that the call is served from.
func (c *Call) DB() *store.DB { return c.server.DB }
