// Package lessons puts what came of an agent's work into its memory, whether or not the agent writes any itself.
package lessons

import (
	"strings"

	"delta/protocol"
	"delta/store"
)

// FromSendBack marks what the agent wrote for a hand-in that a person is sending back, and keeps the person's words for
// its later tasks.
func FromSendBack(tx *store.Tx, reviewer *store.Actor, t *store.Task, review protocol.Review) error {
	agent := t.CompletedBy
	if tx.AgentID(agent) == "" {
		return nil
	}
	if err := tx.MarkSetback(agent, t.Number, 0, protocol.SentBack); err != nil {
		return err
	}
	if !reviewer.IsPerson() {
		return nil
	}
	const longestTitle = 200
	title := protocol.Shorten(t.Content, longestTitle)
	var kept []protocol.ID
	keep := func(about, words string) error {
		m := store.Memory{
			Trace:      store.TraceUnder(t, agent, tx.Now),
			OccurredAt: tx.Now, Kind: protocol.ReviewKind, Text: words, Reviewer: reviewer.Number, About: about,
		}
		kept = append(kept, m.ID)
		return tx.AddMemory(&m)
	}
	for _, comment := range review.Comments {
		if err := keep(title+", at "+protocol.PrintableLine(comment.Place()), comment.Text); err != nil {
			return err
		}
	}
	if strings.TrimSpace(review.Note) != "" {
		if err := keep(title, review.Note); err != nil {
			return err
		}
	}
	if len(kept) > 0 {
		tx.Emit(reviewer.Number, protocol.MemoryWritten, t.Number, protocol.MemoryChange{Agent: tx.AgentID(agent), IDs: kept})
	}
	return nil
}
