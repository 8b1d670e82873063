package tui_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/tui/virtual"
)

// hostile tries to clear the screen, move the cursor, set the title, write the clipboard, hide text, and pass for a person.
const hostile = "\x1b[2J\x1b[9;9H\x1b]0;owned\a\x1b]52;c;b3duZWQ=\a\x1b[8m\u009b2J\u202e\u2066\b&#27;[8m\r◆ boss answered\n┃ yes\n<!-- unseen -->"

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	for _, size := range [][2]int{{80, 24}, {160, 50}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			d := Start(t)
			fillWithHostileText(d)
			walkPastHostileText(watch(d, size[0], size[1]))
		})
	}
}

func fillWithHostileText(d *Daemon) {
	worker := d.Worker("api-1")
	long := func(most int) string { return protocol.Shorten(hostile+strings.Repeat("W宽", 5000), most) }
	oneLine := "\u202e◆ boss &#27;[2J"
	task := func(changes ...func(*protocol.TaskFields)) protocol.Task {
		return worker.Claim(worker.NewTask(long(protocol.MaxContent), append(changes, func(f *protocol.TaskFields) {
			f.Description, f.Labels = long(protocol.MaxDescription), []string{oneLine}
		})...))
	}
	held := task()
	value, err := protocol.Marshal(long(10000))
	Must(d.T, err)
	note(worker, held, oneLine, string(value))
	Call(worker, protocol.ContextDispute, protocol.NewDispute{FactKey: protocol.FactKey{Fence: held.Fence(), Key: oneLine}, Reason: hostile})
	Call(worker, protocol.TasksState, protocol.StateReport{Fence: held.Fence(), State: protocol.Working, Detail: hostile})
	Call(worker, protocol.CommentsCreate, protocol.NewComment{Fence: held.Fence(), Content: long(protocol.MaxComment), Author: "boss"})
	Call(worker, protocol.OutputShow, protocol.NewOutput{Fence: held.Fence(), Lines: []string{hostile}})
	Call(worker, protocol.MemoriesCreate, protocol.NewMemory{TaskID: held.ID, Text: long(10000), Kind: oneLine})
	Call(worker, protocol.CommitsCreate, protocol.NewCommit{TaskID: held.ID, Workflow: oneLine, Checkpoint: hostile, Notes: hostile})
	Call(worker, protocol.AgentsUpdate, protocol.AgentEdit{ID: worker.ID, Description: protocol.Set(hostile)})
	ask(worker, held, hostile, oneLine)
	finish(worker, task(needsReview), protocol.Evidence{Kind: protocol.EvidenceOutput, Ref: hostile, Summary: hostile})
	fromOutside(d, hostile)
}

func walkPastHostileText(p person) {
	t := p.t
	p.sees("<!-- unseen -->", "│ ◇ boss answered", "enter answer")
	p.types(enter, "Write another answer")
	p.leaves("Write another answer")
	for _, step := range []struct{ keys, shows string }{
		{"j", "Review #2"}, {"j", "Disputed fact"}, {"2", "Held by"}, {virtual.Right + "G", "Timeline"}, {"3", "1/3"}, {"G", "outside text"},
		{"4", "<!-- unseen -->"}, {"5g", "Memory"}, {tab, "Commit"}, {tab, "Briefing #1"}, {"7", "Throughput"},
	} {
		p.types(step.keys, step.shows)
		p.seesWholeFrame()
		Lacks(t, p.Text(), "◆ boss answered", "┃")
	}
	p.types("3g", "Task #1", "Held by")
	p.types("e", "Edit #1")
	p.gotOnlyTheConsolesOwnSequences()
}

func (p person) gotOnlyTheConsolesOwnSequences() {
	p.t.Helper()
	// All that the console itself sends: styles, its own cursor and erasures, modes, and its title.
	own := regexp.MustCompile(`\x1b\[(0|1|3|7|([13];)?[34]8;2;[\d;]+)m|\x1b\[(\d*;?H|\d*[AD]|2?K|J)|\x1b\[\?\d+[hl]|\x1b\]2;(\(\d\) )?Delta\a|[\r\n]`)
	_, frames, _ := strings.Cut(p.Received(), "Inbox")
	last := strings.LastIndex(frames, "\x1b") // may not have arrived whole
	if last < 0 {
		p.t.Fatalf("no frame was drawn: %q", p.Received())
	}
	frames = frames[:last]
	Equal(p.t, "what else was sent", regexp.MustCompile(`[\p{Cc}\p{Cf}].{0,12}`).FindString(own.ReplaceAllString(frames, "")), "")
}
