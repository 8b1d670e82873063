package runs_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func TestAConsoleGetsOutputLiveAndOnOpening(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		w := d.Worker("w")
		task := w.Claim(w.NewTask("build"))
		ctx, cancel := context.WithTimeout(t.Context(), Patience)
		defer cancel()
		var live protocol.Output
		_ = d.Operator.Follow(ctx, client.Follower{
			Connected: func(protocol.Subscribed) {
				go func() {
					// The stream may begin to listen for signals just after it has answered.
					for ctx.Err() == nil {
						_, _ = protocol.OutputShow.Call(ctx, w, protocol.NewOutput{Fence: task.Fence(), Lines: []string{"one", "two\x1b[2J"}})
					}
				}()
			},
			Signal: func(signal protocol.Signal) {
				Must(t, protocol.Unmarshal(signal.Data, &live))
				cancel()
			},
		})
		Equal(t, "live", live.Lines, []string{"one", "two␛[2J"})
		Equal(t, "on opening", Call(d.Operator, protocol.OutputGet, protocol.ByID{ID: task.ID}), live)

		Call(w, protocol.TasksRelease, protocol.Release{Fence: task.Fence()})
		w.Claim(task)
		Equal(t, "under the next claim", Call(d.Operator, protocol.OutputGet, protocol.ByID{ID: task.ID}).Lines, nil)
		Refused(w, protocol.OutputShow, protocol.NewOutput{Fence: task.Fence(), Lines: []string{"late"}}, protocol.LeaseLost)
		Refused(w, protocol.OutputGet, protocol.ByID{ID: task.ID}, protocol.Forbidden)
	})
}

func TestSecretsStayOut_OfLiveOutputWhichIsBounded(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		w := d.Worker("w")
		task := w.Claim(w.NewTask("build"))
		show := func(lines ...string) []string {
			Call(w, protocol.OutputShow, protocol.NewOutput{Fence: task.Fence(), Lines: lines})
			return Call(d.Operator, protocol.OutputGet, protocol.ByID{ID: task.ID}).Lines
		}
		Lacks(t, fmt.Sprint(show("DELTA_KEY="+w.Key)), w.Key)
		Equal(t, "short lines kept", len(show(strings.Repeat("line\n", 500))), protocol.MaxOutputLines)

		long := show(append(slices.Repeat([]string{strings.Repeat(`"`, 5000)}, 30), "last")...)
		encoded, err := protocol.Marshal(long)
		Must(t, err)
		if long[len(long)-1] != "last" || len(encoded) > 7000 {
			t.Fatalf("kept %d bytes, ending in %.20q", len(encoded), long[len(long)-1])
		}
	})
}

func TestPrintingIsASignOfLife(t *testing.T) {
	t.Parallel()
	d := Start(t)
	w := d.Worker("w")
	task := w.Claim(w.NewTask("build"))
	d.Advance(2 * time.Minute)
	Call(w, protocol.OutputShow, protocol.NewOutput{Fence: task.Fence(), Lines: []string{"still here"}})
	Equal(t, "last activity", w.Get(task.ID).LastActivityAt, d.Now())
}

func TestOutputReachesAConsoleOnAnotherDaemon(t *testing.T) {
	NeedPostgres(t)
	t.Parallel()
	d := Start(t)
	other, w := d.Beside(), d.Worker("w")
	task := w.Claim(w.NewTask("build"))
	widest := slices.Repeat([]string{strings.Repeat(`"`, protocol.MaxOutputLine)}, protocol.MaxOutputLines)
	for giveUp := time.Now().Add(Patience); len(Call(other.Operator, protocol.OutputGet, protocol.ByID{ID: task.ID}).Lines) == 0; {
		Call(w, protocol.OutputShow, protocol.NewOutput{Fence: task.Fence(), Lines: widest})
		if time.Now().After(giveUp) {
			t.Fatal("the other daemon never got the output")
		}
	}
}
