package notify

import (
	"cmp"
	"slices"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// family is what differs, in names alone, between webhooks and channels.
type family struct {
	noun                                                            string
	leastRole                                                       protocol.Role // of an owner
	created, updated, deleted, failing, recovered, disabled, tested protocol.EventType
}

var (
	webhooks = &family{"webhook", protocol.Admin, protocol.WebhookCreated, protocol.WebhookUpdated, protocol.WebhookDeleted,
		protocol.WebhookFailing, protocol.WebhookRecovered, protocol.WebhookDisabled, protocol.WebhookTested}
	channels = &family{"channel", protocol.Operator, protocol.ChannelCreated, protocol.ChannelUpdated, protocol.ChannelDeleted,
		protocol.ChannelFailing, protocol.ChannelRecovered, protocol.ChannelDisabled, protocol.ChannelTested}
)

func familyOf(d *store.Destination) *family {
	if d.IsChannel() {
		return channels
	}
	return webhooks
}

func (f *family) list(r *store.Reader) ([]store.Destination, error) {
	destinations, err := r.Destinations()
	return slices.DeleteFunc(destinations, func(d store.Destination) bool { return familyOf(&d) != f }), err
}

// find looks a destination up by its id, or a channel by its name too.
func (f *family) find(r *store.Reader, ref protocol.ID) (*store.Destination, error) {
	destinations, err := f.list(r)
	if err != nil {
		return nil, err
	}
	for _, d := range destinations {
		if d.ID == ref || d.IsChannel() && store.FoldName(d.Name) == store.FoldName(string(ref)) {
			return &d, nil
		}
	}
	return nil, protocol.NotFound.Errorf("there is no %s %.100q; list the %[1]ss to see which there are", f.noun, ref)
}

// changeable is find for a destination that the actor is about to change.
func (f *family) changeable(r *store.Reader, by *store.Actor, ref protocol.ID) (*store.Destination, error) {
	d, err := f.find(r, ref)
	if err == nil && d.Locked && !by.IsPerson() {
		return nil, protocol.Forbidden.Errorf("a person set this %s up, so only a person may change it; ask one", f.noun)
	}
	return d, err
}

// add stores a new destination, which is owed the events from now on.
func (f *family) add(tx *store.Tx, by *store.Actor, d *store.Destination) error {
	others, err := f.list(&tx.Reader)
	if err != nil {
		return err
	}
	if len(others) >= protocol.MaxWebhooks {
		return protocol.Conflict.Errorf("there are already %d %ss; remove one first", len(others), f.noun)
	}
	d.ID = protocol.NewID()
	d.Owner = by.Number
	d.Locked = by.IsPerson()
	d.Active = true
	d.CreatedAt = tx.Now
	d.SentThrough, err = tx.SkipToNext(0, nil)
	if err != nil {
		return err
	}
	return save(tx, by.Number, d, f.created)
}

// save stores a change that a destination's courier must learn of.
func save(tx *store.Tx, by store.ActorNumber, d *store.Destination, kind protocol.EventType) error {
	d.Revision++
	announce(tx, by, d, kind)
	return tx.SaveDestination(d)
}

func announce(tx *store.Tx, by store.ActorNumber, d *store.Destination, kind protocol.EventType) {
	tx.Emit(by, kind, 0, protocol.Subject{ID: d.ID, Name: title(d), Note: d.Trouble.LastError})
}

// update applies what an edit of a webhook and one of a channel have in common, and saves the destination.
func (f *family) update(tx *store.Tx, by *store.Actor, d *store.Destination, active *bool) error {
	if active != nil {
		d.Active = *active
		d.Trouble = store.Trouble{}
		if problem := ownerProblem(tx.Directory, d); d.Active && problem != "" {
			return protocol.Conflict.Errorf("%s; remove this %s and add it anew", problem, f.noun)
		}
	}
	d.Locked = d.Locked || by.IsPerson()
	return save(tx, by.Number, d, f.updated)
}

func (f *family) remove(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	d, err := f.changeable(&tx.Reader, by, in.ID)
	if err != nil {
		return protocol.OK{}, err
	}
	announce(tx, by.Number, d, f.deleted)
	return protocol.Done, tx.DeleteDestination(d.ID)
}

func (f *family) deliveries(r *store.Reader, _ *store.Actor, in protocol.DeliveryFilter) ([]protocol.Delivery, error) {
	d, err := f.find(r, in.ID)
	if err != nil {
		return nil, err
	}
	log, err := r.Deliveries(d.ID, in.Paging)
	return work.Each(log, f.wireDelivery), err
}

func (f *family) wireDelivery(d store.Delivery) protocol.Delivery {
	wire := protocol.Delivery{ID: d.ID, Event: d.Event, Success: d.Error == "", Error: protocol.Text(d.Error), CreatedAt: d.CreatedAt}
	if d.StatusCode != 0 {
		wire.StatusCode = &d.StatusCode
	}
	if f == channels {
		wire.ChannelID = d.Destination
	} else {
		wire.WebhookID = d.Destination
		wire.Payload = []byte(cmp.Or(d.Payload, "null"))
	}
	return wire
}
