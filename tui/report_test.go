package tui_test

import (
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestTheConsoleOpensOnTheReportAfterAnAbsence(t *testing.T) {
	d := Start(t)
	agent := d.Worker("agent")
	Call(d.Operator, protocol.ReportAttend, protocol.None{})
	d.Advance(time.Hour)
	Call(agent, protocol.TasksComplete, protocol.Completion{Fence: new(agent.Claim(agent.NewTask("night work"))).Fence()})
	d.Advance(20 * time.Hour)
	d.Operator = d.SignIn("boss", Passphrase)

	p := watch(d, 140, 40)
	p.sees("night work", "1 finished", "while you were away")
	p.types(escape, "Needs you")
	p.types("7", "following", "agent created")
	Lacks(t, p.Text(), "signed in")
	p.types("/sign"+enter, "signed in")
	Equal(t, "the last visit", Call(d.Operator, protocol.ReportAttend, protocol.None{}).Since, d.Now())
}
