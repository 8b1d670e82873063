package work

import (
	"slices"

	"delta/protocol"
	"delta/store"
)

const maxLinks = 500

func listLinks(r *store.Reader, by *store.Actor, in protocol.ByID) ([]protocol.Link, error) {
	t, err := Find(r, by, in.ID)
	if err != nil {
		return nil, err
	}
	links, err := r.Links(t.Number)
	return Each(links, r.WireLink), err
}

func writableLinks(tx *store.Tx, by *store.Actor, fence protocol.Fence) (*store.Task, []store.Link, error) {
	t, err := Writable(&tx.Reader, by, fence)
	if err != nil {
		return nil, nil, err
	}
	links, err := tx.Links(t.Number)
	return t, links, err
}

func createLink(tx *store.Tx, by *store.Actor, in protocol.NewLink) (protocol.Link, error) {
	t, links, err := writableLinks(tx, by, in.Fence)
	if err != nil {
		return protocol.Link{}, err
	}
	if i := slices.IndexFunc(links, func(l store.Link) bool { return l.Kind == in.Kind && l.Repo == in.Repo && l.Ref == in.Ref }); i >= 0 {
		existing := tx.WireLink(links[i])
		existing.Existing = true
		return existing, nil
	}
	if len(links) >= maxLinks {
		return protocol.Link{}, protocol.Invalid.Errorf("task %d already has %d links, which is the limit; remove some", t.Number, len(links))
	}
	link := store.Link{ID: protocol.NewID(), Task: t.Number, Kind: in.Kind, Ref: in.Ref, Repo: in.Repo, URL: in.URL, Actor: by.Number, CreatedAt: tx.Now}
	if err := tx.AddLink(link); err != nil {
		return protocol.Link{}, err
	}
	return tx.WireLink(link), Record(tx, by, t, protocol.TaskLinked, &protocol.TaskChange{Ref: link.ID})
}

func deleteLink(tx *store.Tx, by *store.Actor, in protocol.Unlink) (protocol.OK, error) {
	t, links, err := writableLinks(tx, by, in.Fence)
	if err != nil {
		return protocol.OK{}, err
	}
	i := slices.IndexFunc(links, func(l store.Link) bool { return l.ID == in.LinkID })
	switch {
	case i < 0:
		return protocol.OK{}, protocol.NotFound.Errorf("task %d has no link %.40q", t.Number, in.LinkID)
	case tx.Actor(links[i].Actor).IsPerson() && !by.IsPerson():
		return protocol.OK{}, personOnly("remove a link that a person added", t)
	}
	if err := tx.RemoveLink(links[i]); err != nil {
		return protocol.OK{}, err
	}
	return protocol.Done, Record(tx, by, t, protocol.TaskUnlinked, &protocol.TaskChange{Ref: in.LinkID})
}
