package evidence_test

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	. "delta/daemon/daemontest"
)

func TestAStartRemovesTheScratchRepositoryOfAKilledDaemon(t *testing.T) {
	t.Parallel()
	d := Start(t)
	left := d.Home.Path("delta-evidence-1/objects")
	Must(t, os.MkdirAll(left, 0o700))
	d.Restart()
	_, err := os.Stat(left)
	Equal(t, "it is gone", errors.Is(err, fs.ErrNotExist), true)
}
