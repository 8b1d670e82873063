package work

import (
	"cmp"
	"context"
	"slices"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

// listening returns a task that the actor holds, or that stands for one of its conversations.
func listening(r *store.Reader, by *store.Actor, fence protocol.Fence) (*store.Task, error) {
	t, err := Lookup(r, fence.ID)
	if err != nil {
		return nil, err
	}
	if t.Conversation && t.CreatedBy == by.Number {
		return t, nil
	}
	return Held(r, by, fence)
}

// awaitWords brings what people say on a task to the model that works on it.
func awaitWords(ctx context.Context, call *api.Call, in protocol.AwaitWords) (protocol.Unheard, error) {
	return api.AwaitTask(ctx, call, in.ID, in.Wait, func(r *store.Reader) (protocol.Unheard, bool, error) {
		t, err := listening(r, call.By, in.Fence)
		if err != nil {
			return protocol.Unheard{}, false, err
		}
		words, err := unheardWords(r, t)
		return protocol.Unheard{Words: words}, len(words) > 0, err
	})
}

type datedWord struct {
	protocol.Word
	at protocol.Time
}

func unheardWords(r *store.Reader, t *store.Task) ([]protocol.Word, error) {
	ids, err := r.Unheard(t.Number)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	comments, err := r.UnheardComments(t.Number, protocol.DefaultPage)
	if err != nil {
		return nil, err
	}
	decisions, err := r.TaskDecisions(t)
	if err != nil {
		return nil, err
	}
	notes, err := r.NotesFor(t.Project, t.Holder)
	if err != nil {
		return nil, err
	}
	var dated []datedWord
	for _, n := range notes {
		if slices.Contains(ids, n.ID) {
			dated = append(dated, datedWord{r.NoteWord(n), n.CreatedAt})
		}
	}
	for _, c := range comments {
		dated = append(dated, datedWord{commentWord(r, t, c), c.CreatedAt})
	}
	for _, d := range decisions {
		if slices.Contains(ids, d.ID) {
			dated = append(dated, datedWord{answerWord(r, d), d.AnsweredAt})
		}
	}
	slices.SortStableFunc(dated, func(a, b datedWord) int { return cmp.Compare(a.at, b.at) })
	var words []protocol.Word
	for _, word := range dated[:min(len(dated), protocol.DefaultPage)] {
		words = append(words, word.Word)
	}
	return words, nil
}

func commentWord(r *store.Reader, t *store.Task, c store.Comment) protocol.Word {
	lead := "Comment"
	switch {
	case c.Lines != nil:
		lead = c.Lines.Lead(t.Untrusted())
	case c.Kind == protocol.RejectionNote:
		lead = "Sent back in review"
	}
	return protocol.Word{ID: c.ID, Lead: lead, Quote: protocol.ByPerson(r.Actor(c.Actor).Name, c.Content)}
}

// answerWord keeps the asker's words apart from the person's, which come last.
func answerWord(r *store.Reader, d store.Decision) protocol.Word {
	lead := "Question: " + protocol.Quoted(protocol.Shorten(d.Question, protocol.MaxNote), d.Untrusted) + "\n  Answer"
	lead += protocol.ChoiceNote(d.Options, d.Answer)
	return protocol.Word{ID: d.ID, Lead: lead, Quote: protocol.ByPerson(r.Actor(d.AnsweredBy).Name, d.Answer)}
}

func markHeard(tx *store.Tx, by *store.Actor, in protocol.HeardWords) (protocol.OK, error) {
	t, err := listening(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.OK{}, err
	}
	unheard, err := tx.Unheard(t.Number)
	if err != nil {
		return protocol.OK{}, err
	}
	for _, id := range unheard {
		if !slices.Contains(in.IDs, id) {
			continue
		}
		if err := tx.MarkHeard(t.Number, id); err != nil {
			return protocol.OK{}, err
		}
		tx.Emit(by.Number, protocol.TaskWordsHeard, t.Number, &protocol.TaskChange{Ref: id, Generation: t.Generation})
	}
	return protocol.Done, nil
}
