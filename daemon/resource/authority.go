package resource

import (
	"delta/protocol"
	"delta/store"
)

// Lapsed reports whether a rule or a source rests on the authority of an agent that is no longer an active admin.
func Lapsed(d *store.Directory, u store.Resource) bool {
	owner := d.Actor(u.CreatedBy)
	return !u.Protected && (!owner.Active || !owner.Role.AtLeast(protocol.Admin))
}

// TakeOver makes an agent the owner of a thing whose secret or logic it has replaced, which must then end with its authority.
func TakeOver(by *store.Actor, u *store.Resource) {
	if !by.IsPerson() {
		u.CreatedBy = by.Number
	}
}

// SwitchOffLapsedSources follows a change to an agent. They stay off if it becomes an admin again: it knows their secrets.
func SwitchOffLapsedSources(tx *store.Tx) error {
	sources, err := tx.Sources()
	if err != nil {
		return err
	}
	for _, source := range sources {
		if !source.Active || !Lapsed(tx.Directory, source.Resource) {
			continue
		}
		source.Active = false
		source.UpdatedAt = tx.Now
		Announce(tx, store.Daemon, protocol.SourceUpdated, source.Resource, "switched off: "+tx.Actor(source.CreatedBy).Name+" is no longer an admin")
		if err := tx.SaveSource(&source); err != nil {
			return err
		}
	}
	return nil
}
