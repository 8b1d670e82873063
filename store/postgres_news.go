package store

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgconn"

	"delta/protocol"
)

const (
	commitChannel = "commits"
	signalChannel = "signals"

	signalPiece = 7800 // a notification holds less than 8000 bytes
)

// news is what daemons tell each other through LISTEN and NOTIFY: that they have committed, and their signals.
type news struct {
	sender   string // names this daemon in its signals
	behind   chan struct{}
	outgoing chan protocol.Signal
	pieces   bytes.Buffer // of the signals that are arriving

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (n *news) prepare() {
	n.sender, n.behind, n.outgoing = string(protocol.NewID()), make(chan struct{}, 1), make(chan protocol.Signal, signalBacklog)
	n.ctx, n.cancel = context.WithCancel(context.Background())
}

func (n *news) stop() {
	n.cancel()
	n.running.Wait()
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (e *postgresEngine) channel(name string) string {
	return fmt.Sprintf("delta_%s_%x", name, e.space)
}

func (e *postgresEngine) follow() {
	for _, run := range []func(context.Context){e.listen, e.keepUp, e.sendSignals} {
		e.news.running.Go(func() { run(e.news.ctx) })
	}
}

func (e *postgresEngine) listen(ctx context.Context) {
	config, commits := e.config.Config.Copy(), e.channel(commitChannel)
	config.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) {
		if n.Channel != commits {
			e.hearSignals(n.Payload)
		} else if n.PID != e.writerPID.Load() {
			nudge(e.news.behind)
		}
	}
	c := newPostgresConn(config, "SET idle_session_timeout = 0", "LISTEN "+commits, "LISTEN "+e.channel(signalChannel))
	e.session(ctx, c, func() (err error) {
		// A restarted server can give the old writer's process number to another daemon.
		e.writerPID.Store(0)
		nudge(e.news.behind)
		for err == nil {
			err = c.pg.WaitForNotification(ctx)
		}
		return err
	})
}

func (e *postgresEngine) keepUp(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-e.news.behind:
			if e.db.Sync(ctx) != nil {
				pause(ctx, reconnectAfter)
				nudge(e.news.behind)
			}
		case <-ctx.Done():
		}
	}
}

func (e *postgresEngine) broadcast(signal protocol.Signal) {
	select {
	case e.news.outgoing <- signal:
	default:
	}
}

// sendSignals sends all that are waiting as one message. The notifications of one transaction arrive together and in
// order, so a long message goes in pieces, each headed by its sender, its number and the last one's.
func (e *postgresEngine) sendSignals(ctx context.Context) {
	c := newPostgresConn(&e.config.Config)
	defer c.close()
	for {
		var signals []protocol.Signal
		select {
		case signal := <-e.news.outgoing:
			signals = append(signals, signal)
		case <-ctx.Done():
			return
		}
		for range len(e.news.outgoing) {
			signals = append(signals, <-e.news.outgoing)
		}
		pieces := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, []byte(mustEncode(signals))), signalPiece))
		// Signals are not worth keeping, so those that cannot be sent are dropped.
		_ = c.transact(e.calls.context(), "BEGIN", func() error {
			for i, piece := range pieces {
				payload := fmt.Sprintf("%s %d %d %s", e.news.sender, i, len(pieces)-1, piece)
				if err := c.exec("SELECT pg_notify(?, ?)", e.channel(signalChannel), payload); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

func (e *postgresEngine) hearSignals(payload string) {
	fields := strings.Split(payload, " ")
	if len(fields) != 4 || fields[0] == e.news.sender {
		return
	}
	number, last, piece := fields[1], fields[2], fields[3]
	if number == "0" {
		e.news.pieces.Reset()
	}
	e.news.pieces.WriteString(piece)
	var signals []protocol.Signal
	if number == last && json.UnmarshalRead(base64.NewDecoder(base64.StdEncoding, &e.news.pieces), &signals) == nil {
		for _, signal := range signals {
			e.db.signals.deliver(signal)
		}
	}
}
