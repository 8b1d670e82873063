// Package facts holds each task's context: values under keys, with who wrote each, how they knew it, and whether it
// has grown stale or is in dispute.
package facts

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Book shows facts with their flags.
type Book struct{ StaleAfter time.Duration }

// Bind serves the context of tasks.
func (b Book) Bind(s *api.Server) {
	api.Read(s, protocol.ContextGet, b.get)
	api.Read(s, protocol.ContextFacts, b.list)
	api.Read(s, protocol.ContextHistory, b.history)
	api.Read(s, protocol.ContextSearch, b.search)
	api.Write(s, protocol.ContextWrite, b.patch)
	api.Write(s, protocol.ContextSupersede, b.supersede)
	api.Write(s, protocol.ContextDispute, b.dispute)
	api.Write(s, protocol.ContextSettle, b.settle)
}

// Current returns the facts that make up a task's context, by key. It checks no permission.
func (b Book) Current(r *store.Reader, t *store.Task) ([]protocol.Fact, error) {
	entries, err := r.CurrentFacts(t)
	slices.SortFunc(entries, func(x, y store.Fact) int { return strings.Compare(x.Key, y.Key) })
	return b.views(r, entries), err
}

func (b Book) views(r *store.Reader, entries []store.Fact) []protocol.Fact {
	return work.Each(entries, func(f store.Fact) protocol.Fact { return b.view(r, &f) })
}

func (b Book) view(r *store.Reader, f *store.Fact) protocol.Fact {
	fact := protocol.Fact{
		ID: f.ID, Key: f.Key, Value: jsontext.Value(f.Value), SupersededBy: f.SupersededBy, SupersededAt: f.SupersededAt,
		Provenance: protocol.Provenance{
			Source: f.Source, AuthorAgentID: r.AgentID(f.Author), AuthorName: r.Actor(f.Author).Name, Version: f.Version, CreatedAt: f.CreatedAt,
			Stale: f.SupersededAt != 0 || f.ConfirmedAt == 0 || r.Now.Sub(f.ConfirmedAt) >= b.StaleAfter, Disputed: f.Dispute.At != 0, Untrusted: f.Untrusted,
		},
	}
	if d := f.Dispute; fact.Disputed {
		fact.Dispute = &protocol.Dispute{Reason: d.Reason, By: r.Actor(d.By).Ref(), At: d.At, Untrusted: d.Untrusted}
	}
	return fact
}
