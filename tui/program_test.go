package tui_test

import (
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func TestFirstStartToAcceptedWork(t *testing.T) {
	t.Parallel()
	home, deltad := NewHome(t), Binary(t, "deltad")
	run := func(input string, args ...string) {
		t.Helper()
		command := exec.Command(deltad, append(args, "--home", string(home))...)
		command.Stdin = strings.NewReader(input)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("deltad %v: %v\n%s", args, err, output)
		}
	}
	t.Cleanup(func() { run("", "stop") })
	p := sit(t, 120, 32, color.Black)
	console := p.launch(home, nil)

	p.sees("First start")
	p.types("pilot"+enter+Passphrase+enter+"mistyped"+enter, "passphrases differ")
	p.types(Passphrase+enter, "deltad agent add NAME")
	run(Passphrase+"\n", "agent", "add", "api-1")
	p.sees("Nothing needs you")
	p.types("N", "New task")
	p.types("Migrate the users table"+tab+"Keep it **reversible**."+tab+tab+tab+tab+tab+tab+tab+" "+submit, "Created #1")

	key, err := home.Key("api-1")
	Must(t, err)
	agent := &Caller{Client: client.New(client.Options{Socket: home.Socket(), Key: key}), T: t, Name: "api-1"}
	defer agent.Close()
	held := *Call(agent, protocol.TasksClaim, protocol.ClaimNext{}).Task
	question := ask(agent, held, "Drop the legacy column?", "Drop it now", "Keep it one release")

	p.sees("? question", "Keep it one release", "Keep it reversible.", "enter answer")
	p.received("\x1b]9;Delta: api-1 asks about task 1\a\a")
	p.received("\x1b]2;(1) Delta\a")
	p.types(enter, "Write another answer")
	p.types("j"+enter, "Answered api-1")
	Equal(t, "the answer", answerTo(agent, question), "Keep it one release")

	finish(agent, held, protocol.Evidence{Kind: protocol.EvidenceOutput, Ref: "go test ./...", Summary: "41 passed"})
	p.sees("◐ review", "41 passed", "a accept", "◆ pilot answered")
	p.types("a", "Accepted #1", "Nothing needs you")
	Equal(t, "who accepted", agent.Get(held.ID).AcceptedBy, "pilot")

	p.types("q")
	Must(t, console.Wait())
	Lacks(t, p.Received(), Passphrase, protocol.KeyPrefix)
}

func TestAnOperatorsDay(t *testing.T) {
	t.Parallel()
	d := Start(t)
	o := newOffice(d)
	d.Jump(8 * time.Hour)
	editor := filepath.Join(t.TempDir(), "editor")
	Must(t, os.WriteFile(editor, []byte("#!/bin/sh\nprintf 'Rotate the staging keys\\r\\n\\r\\nAll of them.\\r\\n' > \"$1\"\n"), 0o700))
	p := sit(t, 140, 44, color.Black)
	p.launch(NewHome(t), []string{"VISUAL=" + editor}, "--url", d.URL)
	p.sees("Sign in")
	p.types("not it"+enter, "passphrase is wrong")

	// What needs her comes first, and the agents that slept with the machine still hold their work.
	p.types(Passphrase+enter, "? question", "◐ review", "! parked", "Leases 3", "enter answer")
	p.isOn("Drop users.legacy_id")
	p.types(enter, "Write another answer")
	p.types(enter, "Answered api-1")
	Equal(t, "the first answer", answerTo(o.api, o.column), "Drop it now")
	p.isOn("Which region")
	p.sees("enter answer")
	p.types(enter+"eu-west, ", "eu-west,")

	// At noon the daemon restarts, in the middle of her sentence.
	d.Stop()
	p.sees("reconnecting", "eu-west,")
	Must(t, p.Resize(120, 40))
	d.Resume()
	p.seesNo("reconnecting")
	p.types("like the rest"+enter, "Answered web-1")
	Equal(t, "the second answer", answerTo(o.web, o.region), "eu-west, like the rest")

	// One completion cites a commit, which is checked and shown. Another only claims success.
	p.isOn("Fix the login redirect")
	p.sees("● confirmed", "+return next", "a review")
	p.types(enter, "Delta saw  ○ not checked", "1 │+return next")
	p.types("a", "Accepted #")
	p.isOn("Speed up the export")
	p.sees("The agent only says that it is done")
	p.types("b"+"Show me the timings."+enter, "Sent back #")
	Equal(t, "the next holder's note", o.ops.Claim(o.export).HandoffNote, "Show me the timings.")

	p.isOn("≠ dispute")
	p.sees("enter settle")
	p.types(enter+"2"+enter+wipe+"Thursday"+enter, "Settled the dispute")
	p.isOn("! parked")
	p.sees("u let it go on")
	p.types("u", "to the queue")

	// A signed CI failure has become a task, marked as outside text, and a rule has routed it.
	p.types("3/label:ingress"+enter, "outside text", "Assigned to ops-1", "ingress source ci")
	p.types("6", "Route CI failures", "source eq ingress", "✓ #")

	// An agent repeats a wrong fact. She traces it to the task that recorded it, and has it forgotten.
	p.types("5/staging port"+enter, "Staging listens on port 8443", "Written by", "Migrate the users table")
	p.types("D", "Forget the memory?")
	p.types("y", "Forgot the memory")
	Equal(t, "what is recalled", len(Call(o.api, protocol.MemoriesRecall, protocol.Recall{Reading: protocol.Reading{TaskID: o.users.ID}, Query: "staging port"})), 0)

	p.types(":go tasks all"+enter, "▸All")
	p.types("\x0e", "Created #", "Rotate the staging keys")

	// Before she leaves she checks that nobody is waiting on her.
	p.types("1")
	p.seesNo("? question")
	for _, item := range Call(d.Operator, protocol.InboxList, protocol.None{}) {
		Equal(t, "what is left", item.Kind, protocol.InboxSilent)
	}
}

func TestTerminalsOfEveryKind(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Operator.NewTask("修复 redis 缓存失效 ⚠️ 🚀")
	for name, c := range map[string]struct {
		background color.Color
		env        []string
		has, lacks string
	}{
		"dark":       {color.Black, nil, `38;2;12\d;162;247`, `38;2;43;91;215`},
		"light":      {color.White, nil, `38;2;43;91;215`, `38;2;12\d;162;247`},
		"16 colours": {color.Black, []string{"TERM=xterm", "COLORTERM="}, `\[(1;)?94m`, `[34]8;[25];`},
		"NO_COLOR":   {color.Black, []string{"NO_COLOR=1"}, `\[1;7m`, `[\[;]([349]\d|10\d)[;m]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := sit(t, 80, 24, c.background)
			console := p.launch(d.Home, c.env)
			p.sees("Sign in")
			p.types(Passphrase+enter, "Needs you")
			p.types("3", "Made by")
			p.isOn("修复 redis 缓存失效")
			p.seesWholeFrame()
			Equal(t, "it uses "+c.has, regexp.MustCompile(c.has).MatchString(p.Received()), true)
			Equal(t, "it uses "+c.lacks, regexp.MustCompile(c.lacks).FindString(p.Received()), "")

			Must(t, console.Process.Signal(syscall.SIGTERM))
			p.received(ansi.ResetModeAltScreenSaveCursor)
			Must(t, console.Wait())
		})
	}
}

func TestWithoutATerminalItSaysSo(t *testing.T) {
	t.Parallel()
	output, err := exec.Command(Binary(t, "deltatui"), "--home", string(NewHome(t))).CombinedOutput()
	Equal(t, "it fails", err != nil, true)
	Contains(t, string(output), "needs a terminal")
}
