package store

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

// Event is one entry of the log. Those that the feed hands out are shared, and must not be changed.
type Event struct {
	Seq   int64
	Type  protocol.EventType
	At    protocol.Time
	Actor ActorNumber
	Task  int64 // zero for none
	Data  string
	cause string

	encodeOnce sync.Once
	encoded    []byte
}

// Decode reads the event's data.
func (e *Event) Decode(into any) error { return json.Unmarshal([]byte(e.Data), into) }

// Cause says which rule brought the event about, or is nil.
func (e *Event) Cause() (cause *protocol.Cause) {
	if e.cause != "" {
		_ = json.Unmarshal([]byte(e.cause), &cause) // written by Emit
	}
	return cause
}

// Event returns the wire form.
func (d *Directory) Event(e *Event) protocol.Event {
	return protocol.Event{
		Seq: e.Seq, Type: e.Type, At: e.At, Actor: d.Actor(e.Actor).Ref(),
		TaskID: d.TaskID(e.Task), TaskNumber: e.Task, Data: jsontext.Value(e.Data), Cause: e.Cause(),
	}
}

// EncodedEvent returns the wire form as JSON. It is encoded once, however many streams carry it.
func (d *Directory) EncodedEvent(e *Event) []byte {
	e.encodeOnce.Do(func() {
		wire := d.Event(e)
		var err error
		e.encoded, err = protocol.Marshal(&wire)
		if err != nil {
			wire.Data = nil // damaged data must not end every stream; verifying the chain reports it
			e.encoded, _ = protocol.Marshal(&wire)
		}
	})
	return e.encoded
}

// link is the end of the chain.
type link struct {
	seq  int64
	hash [sha256.Size]byte
}

// chain returns the link that e adds. It covers a hash of the data, not the data, so that a text can be erased later.
func (l link) chain(e *Event, dataHash [sha256.Size]byte) link {
	var room [192]byte
	message := append(append(room[:0], l.hash[:]...), dataHash[:]...)
	for _, n := range [...]int64{e.Seq, int64(e.At), int64(e.Actor), e.Task, int64(len(e.Type))} {
		message = binary.BigEndian.AppendUint64(message, uint64(n))
	}
	return link{seq: e.Seq, hash: sha256.Sum256(append(append(message, e.Type...), e.cause...))}
}

func (r *Reader) head() (head link, err error) {
	var hash []byte
	_, err = r.one("SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1", nil, &head.seq, &hash)
	copy(head.hash[:], hash)
	return head, err
}

// Emit appends an event to the log, in this transaction. task is a task's number, or zero.
func (tx *Tx) Emit(by ActorNumber, kind protocol.EventType, task int64, data any) {
	e := &Event{Type: kind, At: tx.Now, Actor: by, Task: task, Data: mustEncode(data)}
	if tx.Cause != nil {
		e.cause = mustEncode(tx.Cause)
	}
	tx.events = append(tx.events, e)
	tx.wrote = true
}

// mustEncode panics on a type that is not JSON, which is a mistake in the code; the writer turns that into an error.
func mustEncode(value any) string {
	text, err := protocol.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (tx *Tx) flushEvents() error {
	fresh := tx.events[tx.flushedEvents:]
	if len(fresh) == 0 {
		return nil
	}
	head, err := tx.cache.head.get(tx.head)
	if err != nil {
		return err
	}
	const width = 8
	args := make([]any, 0, width*len(fresh))
	for _, e := range fresh {
		e.Seq = head.seq + 1
		head = head.chain(e, sha256.Sum256([]byte(e.Data)))
		args = append(args, e.Seq, string(e.Type), int64(e.At), int64(e.Actor), e.Task, e.cause, e.Data, slices.Clone(head.hash[:]))
	}
	tx.cache.head.set(head)
	tx.flushedEvents = len(tx.events)
	return tx.insertRows("INSERT INTO events (seq, type, at, actor, task, cause, data, hash)", "", width, args)
}

// EventQuery selects events. They come back oldest first.
type EventQuery struct {
	After, Before int64 // exclusive; zero is no bound
	Task          int64
	Type          protocol.EventType
	Actor         ActorNumber
	Latest        bool // the last Limit, not the first
	Limit         int
}

const eventColumns = "seq, type, at, actor, task, cause, data"

func (e *Event) fields() []any {
	return []any{&e.Seq, &e.Type, &e.At, &e.Actor, &e.Task, &e.cause, &e.Data}
}

// Events reads the log.
func (r *Reader) Events(q EventQuery) ([]*Event, error) {
	c := q.bounds()
	c.addIf(q.Task != 0, "task = ?", q.Task)
	c.addIf(q.Type != "", "type = ?", q.Type)
	c.addIf(q.Actor != Nobody, "actor = ?", q.Actor)
	events, err := r.eventsWhere(c.where()+q.order(), append(c.args, q.Limit)...)
	if q.Latest {
		slices.Reverse(events)
	}
	return events, err
}

func (q EventQuery) bounds() conditions {
	var c conditions
	c.add("seq > ?", q.After)
	c.addIf(q.Before != 0, "seq < ?", q.Before)
	return c
}

// order takes the limit as its parameter.
func (q EventQuery) order() string {
	if q.Latest {
		return " ORDER BY seq DESC LIMIT ?"
	}
	return " ORDER BY seq LIMIT ?"
}

func (r *Reader) eventsWhere(clause string, args ...any) ([]*Event, error) {
	return all(r, func(e **Event) []any {
		*e = new(Event)
		return (*e).fields()
	}, "SELECT "+eventColumns+" FROM events"+clause, args...)
}

// TasksWithEvent returns the tasks that have had an event of a type since seq, in this batch of writes too.
func (tx *Tx) TasksWithEvent(kind protocol.EventType, seq int64) ([]int64, error) {
	tasks, err := column[int64](&tx.Reader, "SELECT task FROM events WHERE seq > ? AND type = ?", seq, kind)
	for _, e := range tx.events[tx.flushedEvents:] {
		if e.Type == kind {
			tasks = append(tasks, e.Task)
		}
	}
	slices.Sort(tasks)
	return slices.Compact(tasks), err
}

// Cursor returns the last event that the named reader of the log has dealt with.
func (r *Reader) Cursor(name string) (int64, error) {
	return scalar[int64](r, "SELECT seq FROM cursors WHERE name = ?", name)
}

// SaveCursor moves a reader's cursor.
func (tx *Tx) SaveCursor(name string, seq int64) error {
	return tx.exec("INSERT INTO cursors (name, seq) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET seq = excluded.seq", name, seq)
}
