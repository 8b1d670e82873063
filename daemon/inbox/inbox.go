// Package inbox gathers what needs a person from the parts of the daemon that know.
package inbox

import (
	"cmp"
	"slices"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

// Source lists up to [protocol.MaxInboxItems] items of each kind that it knows of.
type Source func(*store.Reader) ([]protocol.InboxItem, error)

type union []Source

// Bind serves the items of all the sources.
func Bind(s *api.Server, sources ...Source) { api.Read(s, protocol.InboxList, union(sources).list) }

func (sources union) list(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.InboxItem, error) {
	var items []protocol.InboxItem
	for _, source := range sources {
		more, err := source(r)
		if err != nil {
			return nil, err
		}
		items = append(items, more...)
	}
	slices.SortStableFunc(items, func(a, b protocol.InboxItem) int {
		return cmp.Or(
			cmp.Compare(slices.Index(protocol.InboxOrder, a.Kind), slices.Index(protocol.InboxOrder, b.Kind)),
			cmp.Compare(a.Priority, b.Priority),
			cmp.Compare(a.Since, b.Since))
	})
	return items, nil
}

// AboutTask starts an item about a task, titled with its content.
func AboutTask(r *store.Reader, kind protocol.InboxKind, t *store.Task, agent store.ActorNumber, since protocol.Time) (protocol.InboxItem, error) {
	waiting, err := r.CountWaitingOn(t)
	item := protocol.InboxItem{
		Kind: kind, Title: t.Content, TaskID: r.TaskID(t.Number), TaskNumber: t.Number, Priority: t.Priority,
		Generation: t.Generation, Since: since, Waiting: waiting, Untrusted: t.Untrusted(),
	}
	if agent != store.Nobody {
		item.Agent = protocol.Text(r.Actor(agent).Name)
	}
	return item, err
}
