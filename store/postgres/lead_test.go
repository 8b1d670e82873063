package postgres

import (
	"io"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"delta/store/clock"
)

func TestOneHolder_LeasesGetGraceWhenTheServerTakesNoWrites(t *testing.T) {
	const tooManyConnections = "53300"
	for refusal, want := range map[error]bool{
		io.EOF: true, &pgconn.PgError{Code: cannotConnectNow}: true, &pgconn.PgError{Code: readOnly}: true,
		&pgconn.PgError{Code: tooManyConnections}: false,
	} {
		e := &Engine{clock: &serverClock{local: &clock.System{}}, calls: newInFlight()}
		e.noteAbsence(refusal)
		if e.clock.Skipped(0) != want {
			t.Errorf("after %v, grace is not %v", refusal, want)
		}
	}
}
