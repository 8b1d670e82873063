package tui_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestADisabledRuleIsSwitchedOnFromTheInbox(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Worker("api-1")
	rule := d.Operator.NewRule("Note the date", protocol.TaskCreated, "add_comment {{task.due_date}}")
	p := watch(d, 140, 36)
	for range protocol.FailuresToDisable {
		d.Operator.NewTask("With no date, the comment is blank")
	}
	p.isOn("✗ rule")
	p.sees("Note the date", "Runs", "✗ #10", "must not be blank")
	p.types(enter, "Switched the rule on", "Nothing needs you")
	Equal(t, "it is on", Call(d.Operator, protocol.RulesGet, protocol.ByID{ID: rule.ID}).Active, true)
}

func TestAFailingChannelIsTriedAgainFromTheInbox(t *testing.T) {
	t.Parallel()
	d := Start(t)
	phone, worker := NewReceiver(t), d.Worker("api-1")
	phone.Status.Store(http.StatusServiceUnavailable)
	Call(d.Operator, protocol.ChannelsCreate, protocol.NewChannel{Name: "phone", Kind: protocol.NtfyChannel, URL: phone.URL + "/topic"})
	p := watch(d, 140, 36)
	ask(worker, worker.Claim(d.Operator.NewTask("Deploy")), "When?")
	phone.Next()
	p.sees("✗ channel")
	p.types("G", "Failing channel", "Deliveries", "HTTP 503")

	phone.Status.Store(http.StatusOK)
	p.types(enter, "Switched the channel on")
	Contains(t, phone.Next().Body, "When?")
	p.seesNo("✗ channel")
}

func TestAFailedWebhookIsTriedAgainFromTheInbox(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Worker("api-1")
	tracker := NewReceiver(t)
	tracker.Status.Store(http.StatusInternalServerError)
	Call(d.Operator, protocol.WebhooksCreate, protocol.NewWebhook{URL: tracker.URL, Events: []protocol.EventType{protocol.TaskCreated}})
	p := watch(d, 140, 36)
	d.Operator.NewTask("Tell the tracker")
	p.types("6" + tabs(3))
	for failures := 1; failures < protocol.MaxWebhookFailures; failures++ {
		p.sees(fmt.Sprint(failures, " in a row"), "Next try")
		d.Advance(10 * time.Minute)
	}
	p.types("1")
	p.isOn("✗ webhook")
	p.sees("Failing webhook", "HTTP 500")

	tracker.Status.Store(http.StatusOK)
	p.types(enter, "Switched the webhook on", "Nothing needs you")
	Equal(t, "it is on", Call(d.Operator, protocol.WebhooksList, protocol.None{})[0].Active, true)
}

func TestRefusedAttemptsAreShownAndDismissed(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	p := watch(d, 140, 36)
	Refused(worker, protocol.AgentsCreate, protocol.NewAgent{Name: "accomplice"}, protocol.Forbidden)
	p.isOn("! refused")
	p.sees("tried to get another agent's key", "enter dismiss")
	p.types(enter, "Dismissed the attempts", "Nothing needs you")
	p.types("4", "Refused attempts", "agents.create")
}

func TestMarkedSilentHoldersAreReleasedTogether(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	var held []protocol.Task
	for _, title := range []string{"First build", "Second build", "Third build"} {
		held = append(held, claimFor(worker, d.Operator.NewTask(title), time.Hour))
	}
	d.Advance(protocol.SilentAfter + time.Second)
	p := watch(d, 140, 36)
	p.sees("1/3", "r release")
	p.types("  ", "2 marked")
	p.types("r", "Release 2 tasks?", "#1 First build", "#2 Second build")
	p.types("y", "Released 2 tasks", "1/1")
	for i, want := range []protocol.Status{protocol.Open, protocol.Open, protocol.Claimed} {
		Equal(t, held[i].Content, d.Operator.Get(held[i].ID).Status, want)
	}
}

func TestALeakedTextIsErased(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const leaked = "plum-orchard-7731"
	task := d.Operator.NewTask("The door code is " + leaked)
	p := watch(d, 140, 36)
	p.types("7", leaked)
	p.types("X"+"never stored anywhere"+enter, "stored nowhere")
	p.types("X"+leaked+enter, "Erase it from", "events")
	p.types("y", "Erased the text", "The door code is")
	p.seesNo(leaked)
	Lacks(t, d.Operator.Get(task.ID).Content, leaked)
	p.types("V", "The chain is intact")
}
