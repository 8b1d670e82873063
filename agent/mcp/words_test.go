package mcp_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"delta/agent/mcp"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAPersonsWordsArrive_InAResultAndBeforeAHandIn(t *testing.T) {
	d := Start(t)
	s := serve(t, d, d.Worker("api-1"))
	task := d.Operator.NewTask("Fix the login")
	comment := func(text string) string {
		Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: task.ID}, Content: text})
		return protocol.ByPerson(OperatorName, text)
	}
	early := comment("Start with the form")
	Equal(t, "mentions in the briefing", strings.Count(s.call("claim_task", `{}`), early), 1)

	next := comment("Use the new provider")
	s.call("recall", `{"query":"login"}`, next)
	Lacks(t, s.call("recall", `{"query":"login"}`), next)

	s.call("ask_human", `{"question":"Which port?"}`, comment("Never mind the port"), "Status: pending")
	s.call("ask_human", `{"withdraw":true}`)

	s.refused("complete_task", `{}`, "was not handed in", comment("And add a test"))
	s.call("complete_task", `{}`, "is completed")
}

// impatient ends every wait at once, and adds up what was asked for.
type impatient struct {
	protocol.Invoker
	waited float64
}

func (i *impatient) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	if await, waits := in.(*protocol.AwaitWords); waits {
		i.waited += await.Wait
		await.Wait = 0
	}
	return i.Invoker.Invoke(ctx, op, in, out)
}

func TestAQuestionWaitsAsLongAsTheClientAllows(t *testing.T) {
	for _, c := range []struct {
		timeout time.Duration
		inRun   bool
		seconds float64
		saying  string
	}{
		{0, false, 25, "Call ask_human again"},
		{25 * time.Minute, false, 1490, "Call ask_human again"},
		{25 * time.Minute, true, 20, "end your turn"},
	} {
		d := Start(t)
		daemon := &impatient{Invoker: d.Worker("api-1")}
		s := serve(t, d, daemon, func(o *mcp.Options) { o.CallTimeout, o.InRun = c.timeout, c.inRun })
		s.call("ask_human", `{"question":"Which port?"}`, c.saying)
		Equal(t, "seconds waited", daemon.waited, c.seconds)
	}
}

func TestTheRuleOnOutsideTextSurvivesCodexsCut(t *testing.T) {
	d := Start(t)
	instructions := serve(t, d, d.Worker("api-1")).InitializeResult().Instructions
	Contains(t, instructions[:245], protocol.LabelLegend)
}
