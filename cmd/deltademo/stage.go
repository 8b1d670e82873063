package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"delta/daemon"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store/clock"
)

const operatorName = "demo"

// stage is a daemon in a temporary folder, with a repository, an operator and the agents.
type stage struct {
	pace       pace
	clock      *storyClock
	home       client.Home
	daemon     *daemon.Daemon
	repository *repository
	token      string // the operator's; it stays in this process
	operator   *client.Client
	builder    *client.Client // the storefront's runner
	crew       map[string]*member
	source     protocol.Source
	outside    *http.Server // stands for the operator's phone and for a tracker

	scripts     sync.Map // a task's content to its part
	chores      atomic.Int64
	historyOver atomic.Bool

	mu      sync.Mutex
	clients []*client.Client
}

func newStage(ctx context.Context, pace pace) (*stage, error) {
	folder, err := os.MkdirTemp("", "deltademo")
	if err != nil {
		return nil, err
	}
	s := &stage{pace: pace, home: client.Home(folder), crew: map[string]*member{}}
	s.clock = &storyClock{past: clock.NewDriven(time.Now().Add(-historyLength))}
	var building errgroup.Group
	building.Go(func() (err error) {
		s.repository, err = newRepository(s.home.Path("shop"))
		return err
	})
	if err := errors.Join(s.start(ctx), building.Wait()); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *stage) start(ctx context.Context) (err error) {
	s.daemon, err = daemon.Start(ctx, daemon.Config{Home: s.home, Listen: "127.0.0.1:0", Clock: s.clock, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	nobody := s.connect("")
	passphrase := rand.Text()
	if _, err := protocol.Setup.Call(ctx, nobody, protocol.Credentials{Name: operatorName, Passphrase: passphrase}); err != nil {
		return err
	}
	session, err := protocol.Login.Call(ctx, nobody, protocol.SignIn{Passphrase: passphrase})
	s.token = session.Token
	s.operator = s.connect(session.Token)
	return err
}

func (s *stage) connect(key string) *client.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	connection := client.New(client.Options{Socket: s.home.Socket(), Key: key})
	s.clients = append(s.clients, connection)
	return connection
}

// play lets the agents work for as long as watch runs.
func (s *stage) play(ctx context.Context, watch func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	players, ctx := errgroup.WithContext(ctx)
	s.clock.goLive()
	for _, m := range s.crew {
		players.Go(func() error { return m.serve(ctx) })
	}
	players.Go(func() error { return s.serveStorefront(ctx) })
	players.Go(func() error {
		if wait(ctx, s.pace.alertIn) != nil {
			return nil
		}
		return s.sendAlert(context.WithoutCancel(ctx))
	})
	err := watch(ctx)
	stop()
	return errors.Join(err, players.Wait())
}

func (s *stage) close() (err error) {
	for _, connection := range s.clients {
		connection.Close()
	}
	if s.daemon != nil {
		err = s.daemon.Close()
	}
	if s.outside != nil {
		err = errors.Join(err, s.outside.Close())
	}
	return errors.Join(err, os.RemoveAll(string(s.home)))
}

func wait(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// do makes a call whose result does not matter.
func do[In, Out any](ctx context.Context, as protocol.Invoker, op protocol.Op[In, Out], in In) error {
	_, err := op.Call(ctx, as, in)
	return err
}
