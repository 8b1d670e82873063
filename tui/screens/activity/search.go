package activity

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"delta/protocol"
)

// search is what the person typed after the slash.
type search struct {
	task    protocol.ID
	words   []string
	without []string // in the type
	signIns bool     // they are shown only to a search that names them
}

func parseSearch(typed string) search {
	var s search
	for word := range strings.FieldsSeq(strings.ToLower(typed)) {
		switch {
		case strings.HasPrefix(word, "#"):
			s.task = protocol.ID(word[1:])
		case strings.HasPrefix(word, "-") && word != "-":
			s.without = append(s.without, word[1:])
		default:
			s.words = append(s.words, word)
			s.signIns = s.signIns || strings.Contains(word, "sign")
		}
	}
	return s
}

func (s search) matches(e *protocol.Event) bool {
	if e.Type.IsSignIn() && !s.signIns {
		return false
	}
	if s.task != "" && s.task != protocol.TaskNumber(e.TaskNumber) {
		return false
	}
	for _, word := range s.without {
		if strings.Contains(string(e.Type), word) {
			return false
		}
	}
	for _, word := range s.words {
		if !mentions(e, word) {
			return false
		}
	}
	return true
}

func mentions(e *protocol.Event, word string) bool {
	return strings.Contains(string(e.Type), word) ||
		strings.Contains(strings.ToLower(e.Actor.Name), word) ||
		bytes.Contains(bytes.ToLower(e.Data), []byte(word))
}

// read goes back from before an event until it has enough matches, or has scanned as many events as it may.
func (s search) read(ctx context.Context, daemon protocol.Invoker, before int64, wanted int) ([]protocol.Event, error) {
	const maxScanned = 10_000
	var found []protocol.Event
	scanned := 0
	for len(found) < wanted && scanned < maxScanned {
		limit := protocol.MaxPage
		if len(s.words) == 0 && len(s.without) == 0 { // every event will match
			limit = min(limit, wanted-len(found))
		}
		page, err := protocol.EventsList.Call(ctx, daemon, protocol.EventFilter{Latest: true, Before: before, TaskID: s.task, Limit: limit, NoSignIns: !s.signIns})
		if err != nil {
			return nil, err
		}
		for _, e := range slices.Backward(page) {
			if len(found) < wanted && s.matches(&e) {
				found = append(found, e)
			}
		}
		if len(page) < limit {
			break
		}
		before = page[0].Seq
		scanned += limit
	}
	return found, nil
}
