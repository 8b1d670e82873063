package notify

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"delta/daemon/duty"
	"delta/protocol"
	"delta/store"
)

const (
	// A courier passes over unwanted events this often, while they are still in memory.
	skimEvery = 1024
	// Its stored place may lag this far behind, so that unwanted events cost next to no writes.
	mostLag = 16 * skimEvery

	longestPause = 10 * time.Minute
)

// pauseAfter is the wait after so many failures in a row: 1 s, 3 s, 9 s and so on.
func pauseAfter(failures int) time.Duration {
	return time.Duration(min(math.Pow(3, float64(failures-1)), longestPause.Seconds())) * time.Second
}

// Run keeps a courier going for each active destination, and returns when ctx ends.
func (s *Service) Run(ctx context.Context, db *store.DB, log *slog.Logger) {
	type posting struct {
		id       protocol.ID
		revision int64
	}
	var running sync.WaitGroup
	recalls := map[posting]func(){}
	duty.Loop{
		Name: "webhooks and channels",
		WakesOn: func(e *store.Event) bool {
			return e.Task == 0 && slices.Contains([]string{webhooks.noun, channels.noun}, e.Type.Subject())
		},
		Step: func(ctx context.Context) (protocol.Time, error) {
			destinations, err := store.Reading(ctx, db, (*store.Reader).Destinations)
			if err != nil {
				return 0, err
			}
			for p, recall := range recalls {
				if !slices.ContainsFunc(destinations, func(d store.Destination) bool { return p == posting{d.ID, d.Revision} }) {
					recall()
					delete(recalls, p)
				}
			}
			for _, d := range destinations {
				if p := (posting{d.ID, d.Revision}); d.Active && recalls[p] == nil {
					serving, recall := context.WithCancel(ctx)
					recalls[p] = recall
					running.Go(func() { (&courier{Service: s, to: d, seen: d.SentThrough}).loop().Run(serving, db, log) })
				}
			}
			return 0, nil
		},
	}.Run(ctx, db, log)
	running.Wait()
	s.sender.close()
}

// courier serves one revision of one destination, an event at a time and in order. It stores its place only after the
// receiver has answered, so a crash repeats a delivery and never loses one.
type courier struct {
	*Service
	to   store.Destination // as last stored
	seen int64
}

func (c *courier) loop() duty.Loop {
	wanted := c.to.Events
	return duty.Loop{
		Name:    "delivery to " + title(&c.to),
		WakesOn: func(e *store.Event) bool { return e.Seq%skimEvery == 0 || slices.Contains(wanted, e.Type) },
		Step:    c.step,
	}
}

func (c *courier) step(ctx context.Context) (protocol.Time, error) {
	for c.to.Active {
		if retryAt := c.to.Trouble.RetryAt; retryAt > c.db.Clock.Now() {
			return retryAt, nil
		}
		events, _, err := c.db.EventsAfter(ctx, c.seen)
		if err != nil || len(events) == 0 {
			return 0, err
		}
		if err := c.serve(ctx, events); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// serve returns early when an event has to be tried again.
func (c *courier) serve(ctx context.Context, events []*store.Event) error {
	for _, e := range events {
		if slices.Contains(c.to.Events, e.Type) {
			if err := c.deliver(ctx, e); err != nil || c.to.SentThrough < e.Seq {
				return err
			}
		}
		c.seen = e.Seq
	}
	if c.seen-c.to.SentThrough < mostLag {
		return nil
	}
	return c.passOver(ctx, c.seen)
}

func (c *courier) deliver(ctx context.Context, e *store.Event) error {
	if problem := ownerProblem(c.db.Directory(), &c.to); problem != "" {
		return c.change(ctx, func(tx *store.Tx, d *store.Destination) error {
			d.Trouble.Since = tx.Now
			d.Trouble.LastError = problem
			disable(tx, d)
			return nil
		})
	}
	composedAt := c.db.Head()
	attempts, err := c.attempt(ctx, e)
	if err != nil {
		return err
	}
	if len(attempts) == 0 {
		return c.passOver(ctx, e.Seq)
	}
	return c.change(ctx, func(tx *store.Tx, d *store.Destination) error {
		note(tx, d, e, attempts[len(attempts)-1].result)
		// The log must not bring back a text that was erased while the request was under way.
		erased, err := tx.ErasedSince(composedAt)
		if err != nil {
			return err
		}
		for _, a := range attempts {
			delivery := a.delivery(tx.Now, d, a.sent)
			if erased {
				delivery.Payload = ""
			}
			if err := tx.AddDelivery(delivery); err != nil {
				return err
			}
		}
		return nil
	})
}

type attempt struct {
	sent *message
	result
}

// attempt sends an event, and again without its text if that may be why it failed. It returns none for an event that is not owed.
func (c *courier) attempt(ctx context.Context, e *store.Event) ([]attempt, error) {
	var attempts []attempt
	for _, reduced := range []bool{false, true} {
		m, err := c.compose(ctx, e, reduced)
		if err != nil || m == nil {
			return attempts, err
		}
		outcome := c.sender.send(ctx, m)
		attempts = append(attempts, attempt{m, outcome})
		if !outcome.mayBeTheText(c.to.Trouble.Failures+1, c.to.IsChannel()) {
			break
		}
	}
	return attempts, nil
}

func (c *courier) compose(ctx context.Context, e *store.Event, reduced bool) (*message, error) {
	if c.to.IsChannel() && e.Type == protocol.DecisionAsked {
		return store.Writing(ctx, c.db, func(tx *store.Tx) (*message, error) {
			d, err := c.current(tx)
			if d == nil {
				return nil, err
			}
			return c.questionMessage(tx, d, e, reduced)
		})
	}
	return store.Reading(ctx, c.db, func(r *store.Reader) (*message, error) {
		switch {
		case !c.to.IsChannel():
			return eventMessage(r, &c.to, e, reduced)
		case e.Type == protocol.ChannelReportDue:
			return c.reportMessage(r, c.to.ID, e, reduced)
		}
		return c.reviewMessage(r, &c.to, e, reduced)
	})
}

func (c *courier) passOver(ctx context.Context, seq int64) error {
	return c.change(ctx, func(_ *store.Tx, d *store.Destination) error {
		d.SentThrough = seq
		d.Trouble.RetryAt = 0
		return nil
	})
}

// current returns the stored destination. It is nil once somebody else has changed or removed it.
func (c *courier) current(tx *store.Tx) (*store.Destination, error) {
	d, err := tx.Destination(c.to.ID)
	if err != nil || d == nil || d.Revision != c.to.Revision {
		return nil, err
	}
	return d, nil
}

// change edits the stored destination. If that is no longer this courier's, its work is over.
func (c *courier) change(ctx context.Context, edit func(*store.Tx, *store.Destination) error) error {
	changed, err := store.Writing(ctx, c.db, func(tx *store.Tx) (store.Destination, error) {
		d, err := c.current(tx)
		if d == nil {
			return store.Destination{}, err
		}
		err = edit(tx, d)
		if err != nil {
			return store.Destination{}, err
		}
		return *d, tx.SaveDestination(d)
	})
	if err == nil {
		c.to = changed
	}
	return err
}

// note moves a destination on after a success, and otherwise decides when to try again. A webhook is switched off in
// the end. A channel never is, because somebody waits for its questions; it drops only what the service rejects.
func note(tx *store.Tx, d *store.Destination, e *store.Event, outcome result) {
	failures := d.Trouble.Failures
	if outcome.problem == "" {
		if e.Type == protocol.ChannelReportDue {
			d.Daily.Covered = e.At
		}
		d.SentThrough = e.Seq
		d.Trouble = (store.Trouble{})
		if failures > 0 {
			announce(tx, store.Daemon, d, familyOf(d).recovered)
		}
		return
	}
	failures++
	d.Trouble = store.Trouble{
		Failures: failures, Since: cmp.Or(d.Trouble.Since, tx.Now), LastError: outcome.problem,
		RetryAt: tx.Now.Add(max(pauseAfter(failures), outcome.retryAfter)),
	}
	announce(tx, store.Daemon, d, familyOf(d).failing)
	switch {
	case d.IsChannel() && outcome.rejected():
		d.SentThrough = e.Seq
		d.Trouble.RetryAt = 0
	case !d.IsChannel() && failures >= protocol.MaxWebhookFailures:
		disable(tx, d)
	}
}

func disable(tx *store.Tx, d *store.Destination) {
	d.Active = false
	d.Trouble.RetryAt = 0
	d.Revision = d.Revision + 1
	announce(tx, store.Daemon, d, familyOf(d).disabled)
}
