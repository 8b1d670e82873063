package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"delta/daemon"
	"delta/protocol"
	"delta/protocol/client"
)

// Senders' signatures and the countdowns of leases both rest on clocks that roughly agree.
const tolerableSkew = 5 * time.Second

func (in Installation) checkDaemon(ctx context.Context) []Finding {
	anyone := in.client("")
	defer anyone.Close()
	findings, err := in.checkAnswers(ctx, anyone)
	if err != nil {
		return []Finding{in.explainAbsence(ctx, err)}
	}
	asked := time.Now()
	ready, err := protocol.ReadyCheck.Call(ctx, anyone, protocol.None{})
	if err != nil {
		return append(findings, Finding{"database", Problem, err.Error(), "see the daemon's log; on PostgreSQL, check that the server runs"})
	}
	return append(findings, Finding{"database", Healthy, "the daemon can read it", ""}, checkClock(asked, ready.Timestamp.Time()))
}

// checkAnswers fails if no daemon answers.
func (in Installation) checkAnswers(ctx context.Context, anyone *client.Client) ([]Finding, error) {
	health, err := protocol.HealthCheck.Call(ctx, anyone, protocol.None{})
	if err != nil {
		return nil, err
	}
	setup, err := protocol.SetupStatus.Call(ctx, anyone, protocol.None{})
	if err != nil {
		return nil, err
	}
	address := in.URL
	if !in.isRemote() {
		process, err := daemon.Running(ctx, in.Home)
		if err != nil {
			return nil, err
		}
		address = process.URL
	}
	version := Finding{"daemon", Healthy, fmt.Sprintf("version %s answers at %s", health.Version, address), ""}
	if health.Version != protocol.Version {
		version.Verdict = Warning
		version.Fix = SameVersionAdvice()
	}
	findings := []Finding{version}
	if setup.Needed {
		findings = append(findings, Finding{"operator", Warning, "there is none yet", "open deltatui, or run: deltad operator setup NAME"})
	}
	return findings, nil
}

func checkClock(asked, answered time.Time) Finding {
	skew := answered.Sub(asked).Abs()
	if skew > tolerableSkew+time.Since(asked) {
		return Finding{"clock", Warning, fmt.Sprintf("it is %s away from the daemon's", skew.Round(time.Second)),
			"turn on time synchronization here, on the daemon's machine and on the database's"}
	}
	return Finding{"clock", Healthy, "it agrees with the daemon's", ""}
}

func (in Installation) explainAbsence(ctx context.Context, cause error) Finding {
	if in.isRemote() || errors.Is(cause, os.ErrPermission) {
		return Finding{"daemon", Problem, cause.Error(), "check that it runs, and set DELTA_URL to the address that \"deltad status\" prints for the daemon's own user"}
	}
	if process, err := daemon.Running(context.WithoutCancel(ctx), in.Home); err == nil {
		return Finding{"daemon", Problem, fmt.Sprintf("process %d holds the socket, but does not answer", process.PID), "deltad stop && deltad start"}
	}
	if _, err := os.Stat(in.Home.Socket()); err == nil {
		return Finding{"daemon", Problem, "none runs, and its socket was left behind, so it did not stop cleanly", "deltad start"}
	}
	return Finding{"daemon", Problem, fmt.Sprint("none runs in ", in.Home), "deltad start"}
}

func (in Installation) checkAgentKey(ctx context.Context) []Finding {
	options, err := in.Home.FromEnv()
	if err != nil {
		return []Finding{{"key", Problem, err.Error(), "add that agent, or correct DELTA_AGENT"}}
	}
	if options.Key == "" {
		return nil
	}
	agent := in.client(options.Key)
	defer agent.Close()
	me, err := protocol.AgentsMe.Call(ctx, agent, protocol.None{})
	switch {
	case protocol.CodeOf(err) == protocol.Unauthenticated:
		return []Finding{{"key", Problem, err.Error(), "have an operator run deltad agent restore NAME, or deltad agent rotate NAME"}}
	case err != nil:
		return nil // the daemon's check has the cause
	}
	return []Finding{{"key", Healthy, fmt.Sprintf("it is that of the %s %s", me.Agent.Role, me.Agent.Name), ""}}
}

// SameVersionAdvice says what to do about a daemon of another version.
func SameVersionAdvice() string {
	return "this deltad is " + protocol.Version + "; run the same on both sides, as with: deltad stop && deltad start"
}
