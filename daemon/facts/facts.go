// Package facts holds each task's context: values under keys, with who wrote each, how they knew it, and whether it
// has grown stale or is in dispute.
package facts

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Bind serves the context of tasks.
func Bind(s *api.Server) {
	api.Read(s, protocol.ContextGet, get)
	api.Read(s, protocol.ContextFacts, list)
	api.Read(s, protocol.ContextHistory, history)
	api.Read(s, protocol.ContextSearch, search)
	api.Write(s, protocol.ContextWrite, patch)
	api.Write(s, protocol.ContextSupersede, supersede)
	api.Write(s, protocol.ContextDispute, dispute)
	api.Write(s, protocol.ContextSettle, settle)
}

// Current returns the facts that make up a task's context, by key. It checks no permission.
func Current(r *store.Reader, t *store.Task) ([]protocol.Fact, error) {
	entries, err := r.CurrentFacts(t)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(x, y store.Fact) int { return strings.Compare(x.Key, y.Key) })
	return views(r, entries), nil
}

func views(r *store.Reader, entries []store.Fact) []protocol.Fact {
	return work.Each(entries, func(f store.Fact) protocol.Fact { return view(r, &f) })
}

func view(r *store.Reader, f *store.Fact) protocol.Fact {
	fact := protocol.Fact{
		ID: f.ID, Key: f.Key, Value: jsontext.Value(f.Value), SupersededBy: f.SupersededBy, SupersededAt: f.SupersededAt,
		Provenance: r.Provenance(f),
	}
	if fact.Disputed {
		d := f.Dispute
		fact.Dispute = &protocol.Dispute{Reason: d.Reason, By: r.Actor(d.By).Ref(), At: d.At, Untrusted: d.Untrusted}
	}
	return fact
}
