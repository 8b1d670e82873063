package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"delta/protocol"
)

// Verify checks the whole chain of events. anchor is a head that an earlier check reported, or empty.
func (r *Reader) Verify(anchor string) (protocol.Verification, error) {
	w := chainWalk{erased: map[int64]protocol.Seal{}, sealed: map[int64]protocol.Seal{}, anchor: strings.ToLower(anchor)}
	if anchor != "" {
		_, err := fmt.Sscanf(anchor, "%d:%x", &w.anchorSeq, new([]byte))
		if err != nil || w.anchorSeq < 1 {
			return protocol.Verification{}, protocol.Invalid.Errorf("anchor must be the head that an earlier check reported, as SEQ:HASH")
		}
	}
	err := w.walk(r)
	result := protocol.Verification{Intact: err == nil, Events: w.last.seq, Erased: len(w.erased)}
	if fault, broken := errors.AsType[chainFault](err); broken {
		result.BrokenAt = fault.seq
		result.Problem = protocol.Text(fault.Error())
		return result, nil
	}
	if w.last.seq != 0 {
		result.Head = protocol.Text(w.last.String())
	}
	return result, err
}

// storedEvent is an event with its place in the chain.
type storedEvent struct {
	Event
	hash         []byte
	originalHash []byte // of its data, if a text has been erased from that
}

const storedEventColumns = eventColumns + ", hash, data_hash"

func (e *storedEvent) fields() []any { return append(e.Event.fields(), &e.hash, &e.originalHash) }

func (e *storedEvent) erased() bool {
	return len(e.originalHash) > 0 && e.Type != protocol.EventsResealed
}

// dataHash is what the chain holds of the event's data.
func (e *storedEvent) dataHash() [sha256.Size]byte {
	hash := sha256.Sum256([]byte(e.Data))
	if e.erased() {
		copy(hash[:], e.originalHash)
	}
	return hash
}

func (l link) String() string { return fmt.Sprintf("%d:%x", l.seq, l.hash) }

type chainFault struct {
	seq  int64
	what string
}

func (f chainFault) Error() string { return fmt.Sprintf("event %d %s", f.seq, f.what) }

type chainWalk struct {
	last      link
	anchor    string
	anchorSeq int64
	// The chain holds only the hash of what an erased event once said. What it says now must be what an erasure sealed.
	erased, sealed map[int64]protocol.Seal
}

func (w *chainWalk) step(row row) error {
	var e storedEvent
	next := w.last.seq + 1
	if err := row.Scan(e.fields()...); err != nil {
		return chainFault{next, "cannot be read"}
	}
	if e.Seq != next {
		return chainFault{next, "is missing"}
	}
	if e.erased() {
		w.erased[e.Seq] = sealOf(e.Seq, e.Data)
	}
	added := w.last.chain(&e.Event, e.dataHash())
	switch {
	case !bytes.Equal(added.hash[:], e.hash):
		return chainFault{next, "has been changed: it does not match its hash"}
	case next == w.anchorSeq && added.String() != w.anchor:
		return chainFault{next, "does not match the anchor: the history up to there has been written anew"}
	}
	w.last = added
	if e.Type != protocol.EventsResealed {
		return nil
	}
	var resealing protocol.Resealing
	err := e.Decode(&resealing)
	for _, seal := range resealing.Seals {
		w.sealed[seal.Seq] = seal
	}
	return err
}

func (w *chainWalk) finish() error {
	for _, seq := range slices.Sorted(maps.Keys(w.erased)) {
		if w.erased[seq] != w.sealed[seq] {
			return chainFault{seq, "has been changed, and no erasure accounts for that"}
		}
	}
	if w.last.seq < w.anchorSeq {
		return chainFault{w.last.seq + 1, "is missing: the history ends before the anchor"}
	}
	return nil
}

func (w *chainWalk) walk(r *Reader) error {
	if err := r.conn.Query("SELECT "+storedEventColumns+" FROM events ORDER BY seq", nil, w.step); err != nil {
		return err
	}
	return w.finish()
}
