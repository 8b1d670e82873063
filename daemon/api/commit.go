package api

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"

	"github.com/go-json-experiment/json"

	"delta/protocol"
	"delta/store"
)

// Replayer rebuilds an answer that was a task. generation is set where the answer was a claim.
type Replayer func(r *store.Reader, by *store.Actor, task, generation int64) (protocol.Task, error)

// Commit runs a call's write. The caller is checked again inside the transaction, so that nothing is written after a
// revocation. If the call has an idempotency key, a repeat gets the first answer and changes nothing.
func Commit[Out any](ctx context.Context, call *Call, change func(*store.Tx, *store.Actor) (Out, error)) (Out, error) {
	var out Out
	attempt, err := call.attempt()
	if err != nil {
		return out, err
	}
	err = call.server.DB.Write(ctx, func(tx *store.Tx) error {
		by, err := call.callerIn(tx)
		if err != nil {
			return err
		}
		if attempt.Key == "" {
			out, err = change(tx, by)
			return err
		}
		return tx.Once(attempt, func() (store.Reply, error) {
			out, err = change(tx, by)
			if err != nil {
				return store.Reply{}, err
			}
			if call.Op.Secret {
				return store.Reply{}, nil
			}
			return keep(&out)
		}, func(kept store.Reply) error {
			var empty Out
			out = empty // a run that was undone may have filled it
			return call.replay(&tx.Reader, by, kept, &out)
		})
	})
	return out, err
}

// CommitRepeatable is [Commit] for a write that has the same effect when it is repeated, so no answer is kept for it.
func CommitRepeatable(ctx context.Context, call *Call, change func(*store.Tx, *store.Actor) error) (protocol.OK, error) {
	call.idempotencyKey = ""
	return Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.OK, error) { return protocol.Done, change(tx, by) })
}

func (c *Call) callerIn(tx *store.Tx) (*store.Actor, error) {
	if c.By == nil {
		return tx.Actor(store.Daemon), nil
	}
	by, err := c.identify(tx.Directory, tx.Now)
	if err != nil {
		return nil, err
	}
	return by, requireRole(by, c.Op.Role)
}

func (c *Call) attempt() (store.Attempt, error) {
	if c.idempotencyKey == "" || c.By == nil {
		return store.Attempt{}, nil
	}
	input, err := protocol.Marshal(c.Input)
	if err != nil {
		return store.Attempt{}, err
	}
	return store.Attempt{Key: c.idempotencyKey, Actor: c.By.Number, Operation: c.Op.Name, Fingerprint: c.fingerprint(input)}, nil
}

// fingerprint tells a repeat from another request. Where the input may hold a secret, it is keyed with the caller's
// credential, which is not stored, so that whoever reads the database cannot test guesses against it.
func (c *Call) fingerprint(input []byte) int64 {
	if !c.Op.Secret || len(exactMembers(c.Op.In)) == 0 {
		return int64(crc32.ChecksumIEEE(input))
	}
	mac := hmac.New(sha256.New, []byte(c.secret))
	mac.Write(input)
	return int64(binary.BigEndian.Uint32(mac.Sum(nil)))
}

// keep holds a task by reference, which is cheap and cannot outlive an erasure, and any other answer as it was.
func keep(out any) (store.Reply, error) {
	switch out := out.(type) {
	case *protocol.Task:
		return store.Reply{Task: out.Number}, nil
	case *protocol.Claim:
		if out.Task != nil {
			return store.Reply{Task: out.Task.Number, Generation: out.Task.ClaimGeneration}, nil
		}
	}
	body, err := protocol.Marshal(out)
	return store.Reply{Body: string(body)}, err
}

func (c *Call) replay(r *store.Reader, by *store.Actor, kept store.Reply, out any) error {
	switch {
	case kept.Body != "":
		return json.Unmarshal([]byte(kept.Body), out)
	case kept.Task == 0:
		return protocol.AlreadyDone.Errorf("this %s took effect the first time, and its answer was not kept; a secret that it held must be rotated", c.Op.Name)
	}
	task, err := c.server.Replay(r, by, kept.Task, kept.Generation)
	if err != nil {
		return err
	}
	switch out := out.(type) {
	case *protocol.Task:
		*out = task
	case *protocol.Claim:
		out.Task = &task
	}
	return nil
}
