package work

import (
	"cmp"
	"slices"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

// InboxSource lists up to [protocol.MaxInboxItems] items of each kind that it knows of.
type InboxSource func(*store.Reader) ([]protocol.InboxItem, error)

type inboxSources []InboxSource

// BindInbox serves what needs a person, gathered from the parts of the daemon that know. It returns the whole as one source.
func BindInbox(s *api.Server, sources ...InboxSource) InboxSource {
	whole := inboxSources(sources).list
	api.Read(s, protocol.InboxList, func(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.InboxItem, error) { return whole(r) })
	return whole
}

func (sources inboxSources) list(r *store.Reader) ([]protocol.InboxItem, error) {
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

// InboxItem starts an item about a task, titled with its content.
func InboxItem(r *store.Reader, kind protocol.InboxKind, t *store.Task, agent store.ActorNumber, since protocol.Time) (protocol.InboxItem, error) {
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
