package duty

import (
	"context"

	"delta/protocol"
	"delta/store"
)

// FollowUps finishes those that their own call did not, as after a crash. Run it on the daemon that leads.
func FollowUps(db *store.DB) Loop {
	return Loop{
		Name:    "follow-ups",
		WakesOn: func(e *store.Event) bool { return e.Type == protocol.FollowUpStarted },
		Step:    func(ctx context.Context) (protocol.Time, error) { return 0, db.FinishFollowUps(ctx) },
	}
}
