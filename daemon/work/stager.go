package work

import (
	"context"

	"delta/daemon/duty"
	"delta/protocol"
	"delta/store"
)

// Stager lets a daemon run one job at a time that stages tasks: an import, or a large plan. See [store.Staging].
type Stager struct {
	db   *store.DB
	turn chan struct{}
}

// NewStager returns the daemon's one stager.
func NewStager(db *store.DB) *Stager { return &Stager{db: db, turn: make(chan struct{}, 1)} }

// Run waits for its turn, removes what a job that died left behind, and runs this one.
func (s *Stager) Run(ctx context.Context, job func() error) error {
	return s.inTurn(ctx, func() error {
		if _, err := s.discardAbandoned(ctx); err != nil {
			return err
		}
		return job()
	})
}

// Cleanup removes what a job left behind in a crash. Run it on the daemon that leads.
func (s *Stager) Cleanup() duty.Loop {
	return duty.Loop{Name: "unfinished imports", Step: func(ctx context.Context) (protocol.Time, error) {
		var again protocol.Time
		err := s.inTurn(ctx, func() error {
			var err error
			again, err = s.discardAbandoned(ctx)
			return err
		})
		return again, err
	}}
}

func (s *Stager) inTurn(ctx context.Context, do func() error) error {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-s.turn }()
	return do()
}

// discardAbandoned removes the hidden tasks of a job that has died. If another daemon's may still be alive, it returns
// when to look again. The caller has the turn.
func (s *Stager) discardAbandoned(ctx context.Context) (protocol.Time, error) {
	until, err := store.Reading(ctx, s.db, (*store.Reader).StagedUntil)
	if err != nil || until == 0 {
		return 0, err
	}
	return store.Writing(ctx, s.db, func(tx *store.Tx) (protocol.Time, error) {
		until, err := tx.StagedUntil()
		if err != nil || until == 0 || until > tx.Now {
			return until, err
		}
		return 0, tx.DiscardStaged()
	})
}
