package tui_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/tui"
)

func TestAHalfTypedAnswerSurvivesAnExpiredSignIn(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	question := ask(worker, worker.Claim(d.Operator.NewTask("Deploy")), "When?")
	p := watch(d, 100, 30)
	p.sees("enter answer")
	p.types(enter+"After ", "After")
	p.leaves("After")
	p.types(enter, "After")

	d.Advance(protocol.SessionLength + time.Minute)
	p.sees("signed out")
	p.types("lunch"+enter, "Your sign-in has ended")
	p.types(Passphrase+enter, "After lunch", "● live")
	p.types(enter, "Nothing needs you")
	Equal(t, "the answer", Call(d.Operator, protocol.DecisionsGet, protocol.AwaitDecision{ID: question.ID}).Answer, "After lunch")
}

func TestANewQuestionRingsWithoutTakingTheFocus(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	finish(worker, worker.Claim(d.Operator.NewTask("Handed in", needsReview)))
	p := watch(d, 120, 30)
	p.sees("a accept")
	ask(worker, worker.Claim(d.Operator.NewTask("Urgent")), "May I?")
	p.received(ansi.Notify("Delta: api-1 asks about task 2") + "\a")
	p.received(ansi.SetWindowTitle("(2) Delta"))
	p.sees("May I?")
	p.isOn("Handed in")
}

func TestAHolderTurnsSilentWithNoEvent(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	held := claimFor(worker, d.Operator.NewTask("A long build"), time.Hour)
	p := watch(d, 120, 30)
	p.sees("Nothing needs you", "● working")
	d.Clock.Advance(protocol.SilentAfter + time.Second)
	p.sees("Silent holder", "44:59")
	Call(worker, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: protocol.StateReport{Fence: held.Fence()}})
	p.isOn("gone")
	Call(worker, protocol.OutputShow, protocol.NewOutput{Fence: held.Fence(), Lines: []string{"linking…"}})
	p.sees("linking…")
}

func TestReadOnlyChangesNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	newOffice(d)
	last := func() []protocol.Event {
		return Call(d.Operator, protocol.EventsList, protocol.EventFilter{Latest: true, Limit: 1})
	}
	before := last()
	p := watch(d, 120, 30, func(o *tui.Options) { o.ReadOnly = true })
	p.sees("read-only", "Drop it now")
	p.types("?", "Whose words")
	Lacks(t, p.Text(), "accept", "pause claims")
	p.leaves("Whose words")
	for screen, loaded := range map[string]string{"1": "Drop it now", "2": "Held by", "3": "Made by", "4": "added", "6": "Runs"} {
		p.types(screen, loaded)
		p.types("Dyrysyauxy" + "Py")
	}
	p.types("5/staging"+enter, "Read by")
	p.types(tab+tab, "Briefing #1", "Migrate the users table")
	Equal(t, "the last event", last(), before)
}

func TestMouseCopyAndTree(t *testing.T) {
	t.Parallel()
	d := Start(t)
	first := d.Operator.NewTask("Design it")
	second := d.Operator.NewTask("Build it", func(f *protocol.TaskFields) { f.DependsOn = []protocol.ID{first.ID} })
	d.Operator.NewTask("Ship it", func(f *protocol.TaskFields) { f.DependsOn = []protocol.ID{second.ID} })
	Call(d.Operator, protocol.TasksDelegate, protocol.Delegation{Fence: protocol.Fence{ID: first.ID}, TaskFields: protocol.TaskFields{Content: "Sketch it"}})
	p := watch(d, 120, 30)
	mouse := func(button int, text string) {
		t.Helper()
		p.sees(text)
		before, _, _ := strings.Cut(p.Text(), text)
		lines := strings.Split(before, "\n")
		p.types(fmt.Sprintf("\x1b[<%d;%d;%dM", button, ansi.StringWidth(lines[len(lines)-1])+1, len(lines)))
	}
	const click, wheelUp = 0, 64
	mouse(click, "Tasks")
	mouse(click, "Ship it")
	p.isOn("Ship it")
	p.sees("Not ready")
	p.types("y", "Copied")
	p.received(ansi.SetSystemClipboard("#3 Ship it"))
	mouse(wheelUp, "TASK")
	p.isOn("Build it")
	p.types("k"+enter, "├ needed by #2 Build it", "│ └ needed by #3 Ship it", "└ #4 Sketch it")
	p.leaves("Tasks ›")
	p.isOn("Design it")
}

func TestTheLogFollowsPausesAndFilters(t *testing.T) {
	t.Parallel()
	d := Start(t)
	p := watch(d, 140, 30)
	p.types("7", "following")
	d.Operator.NewTask("Before the pause")
	p.isOn("Before the pause")
	p.types("p", "paused")
	d.Operator.NewTask("During the pause")
	p.sees("1 event since")
	Lacks(t, p.Text(), "During the pause")
	p.types("p")
	p.isOn("During the pause")
	p.types("/created before" + enter)
	p.isOn("Before the pause")
	p.types("/" + wipe + "-task" + enter)
	p.isOn("operator created")
	p.types("V", "The chain is intact")
}

func TestSettingThingsUp(t *testing.T) {
	t.Parallel()
	d := Start(t)
	boss, none := d.Operator, protocol.None{}
	p := watch(d, 140, 40)

	p.types("4n"+"api-1"+submit, "api-1.key")
	key, err := d.Home.Key("api-1")
	Must(t, err)
	Equal(t, "whose key it is", Call(d.Connect(key), protocol.AgentsMe, none).Agent.Name, "api-1")
	p.types(enter, "r rotate key")
	p.types("ry", "The earlier key file is now")
	earlier, err := os.ReadFile(d.Home.KeyFile("api-1") + ".old")
	Must(t, err)
	Equal(t, "the key that was kept", string(earlier), key+"\n")
	Refused(d.Connect(key), protocol.AgentsMe, none, protocol.Unauthenticated)

	bug := boss.NewTask("A bug", func(f *protocol.TaskFields) { f.Labels = []string{"bug"} })
	p.types(enter+"6n"+"Route bugs"+tab+tab+"label is bug"+tab+"assign api-1"+submit, "op must be one of")
	p.types("\x1b[Z"+wipe+"label has bug"+"\x14", "It matches 1 of")
	p.types(enter+submit, "Added the rule", "s switch off")
	p.types("s", "○ off")
	Equal(t, "the rule", Call(boss, protocol.RulesList, none)[0].Active, false)

	p.types(tab, "Nothing from outside", "n add")
	p.types("n", "github-ci-failure")
	p.types(enter+submit, "Have the sender post to")
	p.types(enter, "t test")
	p.types("t{}"+enter, "filtered")

	p.types(enter+tab+"n"+"Check dependencies"+tab+tab+" "+tab+tab+"mon"+tab+tab+"09:30"+submit, "Added the recurrence")
	Equal(t, "its weekday", *Call(boss, protocol.RecurrencesList, protocol.Paging{})[0].Weekday, 1)
	p.types(tab+"n"+NewReceiver(t).URL+tab+"task.deleted"+submit, "Added the webhook")
	p.types(enter, "D remove")
	p.types("Dy", "Removed the webhook")

	p.types("3", "Task #1", "Timeline")
	p.types("e"+" in checkout"+submit, "Saved #1")
	p.types("fn"+"owner"+tab+"payments"+enter, "Stated owner", "◆ boss stated")
	Equal(t, "the title", boss.Get(bug.ID).Content, "A bug in checkout")
	p.types("Py", "No agent gets a new task")
	p.types("P", "handed out again")
	Lacks(t, p.Received(), protocol.KeyPrefix, protocol.WebhookSecretPrefix)
}

func TestTheSmallestWindow(t *testing.T) {
	t.Parallel()
	d := Start(t)
	newOffice(d)
	p := watch(d, 40, 12)
	for _, screen := range "1234567" {
		p.types(string(screen)+"?", "Help")
		p.types("q:", "Commands")
		p.leaves("Commands")
	}
}

func TestTheWayToTheHelpAlwaysFits(t *testing.T) {
	t.Parallel()
	d := Start(t)
	newOffice(d)
	p := watch(d, 80, 24)
	for screen, loaded := range map[string]string{"1": "enter answer", "2": "r release", "4": "r rotate key", "6": "t test"} {
		p.types(screen, loaded, "? help")
	}
}
