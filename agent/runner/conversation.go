package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"delta/protocol"
)

// conversation is what the model has had so far. With no id, the next turn starts a new one.
type conversation struct {
	id   string
	seen *protocol.Seen // nil until the model has had a briefing
	file string         // keeps seen between runs
	// owed are a person's words that count as heard, since a prompt has them, but that the model may not have had yet.
	owed protocol.Unheard
}

func (c *conversation) owe(unheard protocol.Unheard) {
	for _, word := range unheard.Words {
		if !slices.Contains(c.owed.Words, word) {
			c.owed.Words = append(c.owed.Words, word)
		}
	}
}

// resumable are the outcomes of a run whose conversation is sound, and whose runner has noted what the model has had.
var resumable = []protocol.Outcome{
	protocol.OutcomeWaiting, protocol.OutcomeInReview, protocol.OutcomeCompleted, protocol.OutcomeGivenUp, protocol.OutcomeHeld, protocol.OutcomeOverBudget,
}

// conversation returns that of the task's last run, if this one can go on in it. A new one is always safe, so any
// doubt gives that.
func (j *job) conversation(ctx context.Context) *conversation {
	talk := &conversation{file: filepath.Join(j.site.taskState(j.name()), "seen.json")}
	if j.progress.Run == 1 || j.ground.Restart {
		return talk
	}
	last, err := protocol.RunsGet.Call(ctx, j.site.patient, protocol.AwaitRun{RunRef: protocol.RunRef{ID: j.task.ID, Run: j.progress.Run - 1}})
	if err != nil || last.Agent != j.site.agent || last.Harness != j.harness.Name() || !slices.Contains(resumable, last.Outcome) {
		return talk
	}
	content, err := os.ReadFile(talk.file)
	if err != nil || last.Conversation == "" {
		return talk
	}
	var seen *protocol.Seen
	if protocol.Unmarshal(content, &seen) == nil {
		talk.id, talk.seen = string(last.Conversation), seen
	}
	return talk
}

func (c *conversation) restart() { c.id, c.seen = "", nil }

// keep notes the id that a turn ended with. A command that has no conversations gives none.
func (c *conversation) keep(id string) {
	if id == "" {
		c.restart()
		return
	}
	c.id = id
	content, err := protocol.Marshal(c.seen)
	if err == nil && os.MkdirAll(filepath.Dir(c.file), 0o700) == nil {
		_ = os.WriteFile(c.file, content, 0o600) // without it, the next run starts a new conversation
	}
}
