package runner

import (
	"context"
	"fmt"
	"strings"

	"delta/protocol"
)

// The briefing is most of the prompt. The descriptions of the task and its plan come on top of this.
const briefingBytes = 128 << 10

// prompt is the whole briefing with how to work here, or in a conversation that goes on, only what is new.
func (j *job) prompt(ctx context.Context, talk *conversation, feedback string) (string, error) {
	// Words that come after this stay unheard, even if the briefing has them. They are then repeated, and never lost.
	unheard, err := protocol.WordsUnheard.Call(ctx, j.site.patient, protocol.AwaitWords{Fence: j.held.Fence()})
	if err != nil {
		return "", err
	}
	briefing, err := protocol.TasksBriefing.Call(ctx, j.site.patient, protocol.BriefingRequest{ID: j.task.ID, MaxBytes: briefingBytes, WholeDescriptions: true, Seen: talk.seen, SkipHeard: true})
	if err != nil {
		return "", err
	}
	first := talk.seen == nil
	talk.seen = &briefing.Seen

	talk.owe(unheard)
	parts := []string{briefing.Text, talk.owed.Beyond(briefing.Text).Text()}
	if len(j.place.notes) > 0 && (first || !j.toldNotes) {
		parts = append(parts, "## The state of the workspace\n"+bullets(j.place.notes, j.task.Untrusted()))
		j.toldNotes = true
	}
	parts = append(parts, feedback)
	if first {
		parts = append(parts, j.instructions())
	} else {
		parts = append(parts, "Go on with the task. End with a summary of the whole work for its reviewer.\n")
	}
	if len(unheard.Words) > 0 {
		if _, err := protocol.WordsHeard.Call(ctx, j.site.patient, protocol.HeardWords{Fence: j.held.Fence(), IDs: unheard.IDs()}); err != nil {
			return "", err
		}
	}
	return paragraphs(parts), nil
}

func paragraphs(parts []string) string {
	var filled []string
	for _, part := range parts {
		if part != "" {
			filled = append(filled, strings.TrimRight(part, "\n")+"\n")
		}
	}
	return strings.Join(filled, "\n")
}

func (j *job) instructions() string {
	lines := []string{fmt.Sprintf("You hold task %d already, and nobody is watching this terminal. Do the task in the current folder.", j.task.Number)}
	switch {
	case j.place.branch != "":
		lines = append(lines, fmt.Sprintf("The folder is a clone of your own, on the branch %s, which is compared with %s. Commit your work there. Do not push.",
			j.place.branch, protocol.Inert(j.site.repository.Base)))
	case j.place.save != nil:
		lines = append(lines, "Others may work in this checkout too. Commit your work, and only yours.")
	}
	if !j.site.NoSandbox {
		lines = append(lines, "You are in a sandbox: files outside the folder are read-only, and credentials are hidden. A server may listen on $PORT.")
	}
	if j.project.Check != "" {
		lines = append(lines, "Your work has to pass the project's check: "+protocol.Inert(j.project.Check))
	}
	if j.harness.HasTools() {
		lines = append(lines,
			"When a person has to decide something, use Delta's tool ask_human. If the answer does not come at once, end your turn: you will go on when it has.",
			"Use Delta's tool remember for what later tasks should know.")
	} else {
		lines = append(lines,
			"When a person has to decide something, run: deltad decision ask \"QUESTION\". Then exit: you will be run again with the answer.",
			"For what later tasks should know, run: deltad memory add \"TEXT\"")
	}
	lines = append(lines, "When you are done, end with a summary for the reviewer: what you changed, how you tested it, and what is left. Your work is then handed in for you.")
	return "## How to work here\n- " + strings.Join(lines, "\n- ") + "\n"
}
