package access

import (
	"fmt"

	"delta/protocol"
	"delta/store"
)

// Inbox lists the keys and tokens that were written into a text, for as long as they work.
func Inbox(r *store.Reader) ([]protocol.InboxItem, error) {
	exposures, err := r.Exposures()
	if err != nil {
		return nil, err
	}
	var items []protocol.InboxItem
	listed := map[store.ActorNumber]bool{}
	for _, e := range exposures {
		owner := r.CredentialOwner(e.Hash, r.Now)
		if owner == nil || listed[owner.Number] || len(items) == protocol.MaxInboxItems {
			continue
		}
		listed[owner.Number] = true
		item := protocol.InboxItem{Kind: protocol.InboxExposedKey, Ref: protocol.Text(owner.ID), Since: e.At}
		source := "a text from outside"
		if e.WrittenBy != store.Nobody {
			source = "a text by " + r.Actor(e.WrittenBy).Name
		}
		if owner.IsPerson() {
			item.Title = fmt.Sprintf("A session token of %s was in %s; changing the passphrase ends it", owner.Name, source)
		} else {
			item.Title = fmt.Sprintf("The key of %s was in %s; rotate it", owner.Name, source)
			item.Agent = protocol.Text(owner.Name)
		}
		items = append(items, item)
	}
	return items, nil
}
