package duty

import (
	"context"
	"log/slog"
	"slices"

	"delta/protocol"
	"delta/store"
)

const (
	// A consumer passes over events that it does not want this often, while they are still in memory.
	skimEvery = 1024
	// Its stored cursor may lag this far behind, which is what a restart reads again.
	maxCursorLag = 16 * skimEvery
)

// Consumer applies each wanted event once, in order. Its cursor is stored in the transaction that holds the effects,
// so a crash neither loses nor repeats one. Events that it does not want cost no write.
type Consumer struct {
	Name string // of its cursor
	// Wants runs on the writer's path for every event, so it should look at little more than the type.
	Wants func(*store.Event) bool
	// Apply follows the rules of [store.DB.Write]. An error makes the consumer try the same event again, so a
	// failure that will not pass must be recorded instead.
	Apply func(*store.Tx, *store.Event) error
}

// Run returns when ctx ends.
func (c Consumer) Run(ctx context.Context, db *store.DB, log *slog.Logger) {
	p := position{seen: -1}
	Loop{
		Name:    c.Name,
		WakesOn: func(e *store.Event) bool { return e.Seq%skimEvery == 0 || c.Wants(e) },
		Step:    func(ctx context.Context) (protocol.Time, error) { return 0, c.catchUp(ctx, db, &p) },
	}.Run(ctx, db, log)
}

type position struct{ seen, stored int64 }

func (c Consumer) catchUp(ctx context.Context, db *store.DB, p *position) error {
	if p.seen < 0 {
		stored, err := store.Reading(ctx, db, func(r *store.Reader) (int64, error) { return r.Cursor(c.Name) })
		if err != nil {
			return err
		}
		p.seen = stored
		p.stored = stored
	}
	for {
		events, _, err := db.EventsAfter(ctx, p.seen)
		if err != nil || len(events) == 0 {
			return err
		}
		last := events[len(events)-1].Seq
		if last-p.stored > maxCursorLag || slices.ContainsFunc(events, c.Wants) {
			if err := db.Write(ctx, func(tx *store.Tx) error { return c.apply(tx, events) }); err != nil {
				return err
			}
			p.stored = last
		}
		p.seen = last
	}
}

func (c Consumer) apply(tx *store.Tx, events []*store.Event) error {
	// Another daemon may have led since this one read the cursor.
	done, err := tx.Cursor(c.Name)
	if err != nil {
		return err
	}
	for _, e := range events {
		if e.Seq > done && c.Wants(e) {
			if err := c.Apply(tx, e); err != nil {
				return err
			}
		}
	}
	return tx.SaveCursor(c.Name, max(done, events[len(events)-1].Seq))
}
