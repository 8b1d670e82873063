package store

import (
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

const signalBacklog = 1024

// signals carries news that is not worth keeping. A listener that falls behind loses some.
type signals struct {
	mu        sync.RWMutex
	listeners map[chan protocol.Signal]struct{}
}

// Signal tells listeners, on every daemon, of a passing change to a task.
func (db *DB) Signal(kind protocol.SignalType, task int64, data any) {
	signal := protocol.Signal{Type: kind, TaskID: db.Directory().TaskID(task), Data: jsontext.Value(mustEncode(data))}
	db.signals.deliver(signal)
	db.engine.Broadcast(signal)
}

// Signal is [DB.Signal], once the transaction is on disk.
func (tx *Tx) Signal(kind protocol.SignalType, task int64, data any) {
	tx.OnCommit(func() { tx.db.Signal(kind, task, data) })
}

func (s *signals) deliver(signal protocol.Signal) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for listener := range s.listeners {
		select {
		case listener <- signal:
		default:
		}
	}
}

// Signals returns the signals from now on.
func (db *DB) Signals() (signals <-chan protocol.Signal, stop func()) {
	s := &db.signals
	listener := make(chan protocol.Signal, signalBacklog)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners == nil {
		s.listeners = map[chan protocol.Signal]struct{}{}
	}
	s.listeners[listener] = struct{}{}
	return listener, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, listener)
	}
}
