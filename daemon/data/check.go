package data

import (
	"context"
	"log/slog"
	"time"

	"delta/store"
)

const checkEvery = 24 * time.Hour

// DamageCheck reads all of a SQLite database at the start and then daily, so that damage in a place that no call visits
// is known while the backups are still good.
type DamageCheck struct{}

// Run returns when ctx ends.
func (DamageCheck) Run(ctx context.Context, db *store.DB, log *slog.Logger) {
	for ctx.Err() == nil {
		next := db.Clock.Now().Add(checkEvery)
		err := db.Check(ctx)
		if err != nil && ctx.Err() == nil {
			log.Error("checking the database", "error", err)
		}
		sleepUntil(ctx, db, next)
	}
}
