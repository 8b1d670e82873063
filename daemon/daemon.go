// Package daemon starts and stops deltad, and wires its parts together. Each part is a package below it.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

const shutdownTimeout = 5 * time.Second

// Daemon is a running deltad.
type Daemon struct {
	// URL is the TCP address that it serves.
	URL string

	config Config
	db     *store.DB
	api    *api.Server
	http   *http.Server

	everywhere []func(context.Context) // run on every daemon
	leading    []func(context.Context) // run on one daemon of those that share a database

	unlock     func()
	stopDuties context.CancelFunc
	running    sync.WaitGroup
}

// Start returns once the daemon is serving. ctx bounds the start only.
func Start(ctx context.Context, config Config) (_ *Daemon, err error) {
	d := &Daemon{config: config.withDefaults()}
	d.unlock, err = LockHome(d.config.Home)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			d.unlock()
		}
	}()
	zone, err := protocol.LoadZone(cmp.Or(d.config.Timezone, "Local"))
	if err != nil {
		return nil, err
	}
	// The address comes first, so that a refused one leaves no new database behind.
	tcp, err := d.listenTCP()
	if err != nil {
		return nil, err
	}
	staleAfter := time.Duration(d.config.StaleAfterDays) * 24 * time.Hour
	d.db, err = store.Open(ctx, store.Options{Location: d.config.DB, Clock: d.config.Clock, StaleAfter: staleAfter, Zone: zone})
	if err != nil {
		return nil, errors.Join(err, tcp.Close())
	}
	if err := d.db.RenewTaskIDs(ctx); err != nil {
		return nil, errors.Join(err, tcp.Close(), d.db.Close())
	}
	if err := d.wire(); err != nil {
		return nil, errors.Join(err, tcp.Close(), d.db.Close())
	}
	socket, err := d.listenLocally(ctx)
	if err != nil {
		return nil, errors.Join(err, tcp.Close(), d.db.Close())
	}
	d.startDuties()
	d.http = d.newHTTPServer()
	for _, listener := range []net.Listener{socket, tcp} {
		d.running.Go(func() {
			if err := d.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				d.config.Log.Error("no longer serving", "address", listener.Addr(), "error", err)
			}
		})
	}
	return d, nil
}

func (d *Daemon) startDuties() {
	ctx, stop := context.WithCancel(context.Background())
	d.stopDuties = stop
	d.running.Go(func() { runAll(ctx, d.everywhere) })
	d.running.Go(func() { d.db.Lead(ctx, func(ctx context.Context) { runAll(ctx, d.leading) }) })
}

func runAll(ctx context.Context, duties []func(context.Context)) {
	var running sync.WaitGroup
	for _, run := range duties {
		running.Go(func() { run(ctx) })
	}
	running.Wait()
}

// Close stops taking calls, answers those in flight, and closes the database.
func (d *Daemon) Close() error {
	defer d.unlock()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	var stopping sync.WaitGroup
	stopping.Go(d.api.Stop)
	if d.http.Shutdown(ctx) != nil {
		_ = d.http.Close() // cuts off the clients that would not finish
	}
	stopping.Wait()
	d.stopDuties()
	d.running.Wait()
	return d.db.Close()
}
