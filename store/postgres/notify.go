package postgres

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
	"delta/store/engine"
)

const (
	commitChannel = "commits"
	signalChannel = "signals"

	signalPiece = 7800 // a notification holds less than 8000 bytes

	signalBacklog = 1024
)

// notifications are what daemons tell each other through LISTEN and NOTIFY: that they have committed, and their signals.
type notifications struct {
	sender   string // names this daemon in its signals
	behind   chan struct{}
	outgoing chan protocol.Signal
	pieces   bytes.Buffer // of the signals that are arriving

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (n *notifications) prepare() {
	n.sender = string(protocol.NewID())
	n.behind = make(chan struct{}, 1)
	n.outgoing = make(chan protocol.Signal, signalBacklog)
	n.ctx, n.cancel = context.WithCancel(context.Background())
}

func (n *notifications) stop() {
	n.cancel()
	n.running.Wait()
}

// markBehind has the daemon read what others have committed.
func (n *notifications) markBehind() {
	select {
	case n.behind <- struct{}{}:
	default:
	}
}

func (e *Engine) channel(name string) string {
	return fmt.Sprintf("delta_%s_%x", name, e.schemaHash)
}

// Follow implements [engine.Engine].
func (e *Engine) Follow() {
	for _, run := range []func(context.Context){e.listen, e.keepUp, e.sendSignals} {
		e.notifications.running.Go(func() { run(e.notifications.ctx) })
	}
}

func (e *Engine) listen(ctx context.Context) {
	config, commits := e.config.Copy(), e.channel(commitChannel)
	config.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) {
		if n.Channel != commits {
			e.hearSignals(n.Payload)
		} else if n.PID != e.writerPID.Load() {
			e.notifications.markBehind()
		}
	}
	c := &conn{config: config, settings: []string{"SET idle_session_timeout = 0", "LISTEN " + commits, "LISTEN " + e.channel(signalChannel)}}
	e.session(ctx, c, func() error {
		// A restarted server can give the old writer's process number to another daemon.
		e.writerPID.Store(0)
		e.notifications.markBehind()
		for {
			if err := c.pg.PgConn().WaitForNotification(ctx); err != nil {
				return err
			}
		}
	})
}

func (e *Engine) keepUp(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-e.notifications.behind:
			if err := e.options.Sync(ctx); err != nil {
				engine.Sleep(ctx, reconnectAfter)
				e.notifications.markBehind()
			}
		case <-ctx.Done():
		}
	}
}

// Broadcast implements [engine.Engine].
func (e *Engine) Broadcast(signal protocol.Signal) {
	select {
	case e.notifications.outgoing <- signal:
	default:
	}
}

// sendSignals sends all that are waiting as one message. The notifications of one transaction arrive together and in
// order, so a long message goes in pieces, each headed by its sender, its number and the last one's.
func (e *Engine) sendSignals(ctx context.Context) {
	c := &conn{config: e.config}
	defer c.close()
	for {
		var signals []protocol.Signal
		select {
		case signal := <-e.notifications.outgoing:
			signals = append(signals, signal)
		case <-ctx.Done():
			return
		}
		for range len(e.notifications.outgoing) {
			signals = append(signals, <-e.notifications.outgoing)
		}
		_ = e.notify(c, signals) // signals are not worth keeping, so those that cannot be sent are dropped
	}
}

func (e *Engine) notify(c *conn, signals []protocol.Signal) error {
	message, err := protocol.Marshal(signals)
	if err != nil {
		return err
	}
	encoded := base64.StdEncoding.AppendEncode(nil, message)
	pieces := slices.Collect(slices.Chunk(encoded, signalPiece))
	return c.transact(e.calls.context(), "BEGIN", func() error {
		for i, piece := range pieces {
			payload := fmt.Sprintf("%s %d %d %s", e.notifications.sender, i, len(pieces)-1, piece)
			if err := c.Exec("SELECT pg_notify(?, ?)", e.channel(signalChannel), payload); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *Engine) hearSignals(payload string) {
	fields := strings.Split(payload, " ")
	if len(fields) != 4 || fields[0] == e.notifications.sender {
		return
	}
	number, last, piece := fields[1], fields[2], fields[3]
	if number == "0" {
		e.notifications.pieces.Reset()
	}
	e.notifications.pieces.WriteString(piece)
	if number != last {
		return
	}
	var signals []protocol.Signal
	if err := json.UnmarshalRead(base64.NewDecoder(base64.StdEncoding, &e.notifications.pieces), &signals); err != nil {
		return
	}
	for _, signal := range signals {
		e.options.Deliver(signal)
	}
}
