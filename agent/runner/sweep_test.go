//go:build unix

package runner_test

import (
	"os"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
)

func TestTheNextRunnerRemovesTheTemporaryFolderOfAKilledOne(t *testing.T) {
	s := newShop(t)
	start := func(name string) (runner *process, isThere func() bool) {
		s.Operator.NewTask(name)
		runner = s.start(`echo "$DELTA_HOME" > "$SCRATCH/` + name + `"; echo at work; sleep 600`)
		runner.prints("at work")
		return runner, func() bool {
			_, err := os.Stat(strings.TrimSpace(s.read(name)))
			return err == nil
		}
	}
	living, livingIsThere := start("living")
	killed, killedIsThere := start("killed")
	Must(t, killed.Process.Kill())
	killed.exits(-1)

	s.Operator.NewTask("next")
	s.start("true").exits(0)
	Equal(t, "the killed runner's folder is there", killedIsThere(), false)
	Equal(t, "the living runner's folder is there", livingIsThere(), true)
	Must(t, living.Process.Signal(os.Interrupt))
	living.exits(130)
	Equal(t, "it is there after its run", livingIsThere(), false)
}
