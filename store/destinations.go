package store

import (
	"fmt"

	"delta/protocol"
)

// Destination is an outbound webhook or a notification channel, with how far it has been served.
type Destination struct {
	ID        protocol.ID
	Kind      protocol.ChannelKind // empty for an outbound webhook
	Name      string
	URL       string
	Secret    string
	Owner     ActorNumber // chose the address
	Locked    bool        // a person made or changed it, so no key may
	Events    []protocol.EventType
	Projects  []protocol.ID
	CreatedAt protocol.Time
	Revision  int64 // rises with each change that whoever serves it must learn of

	Active      bool
	SentThrough int64 // no event up to this one is still owed
	Trouble     Trouble
	Daily       DailyReport
}

// DailyReport says when a channel gets its report. Its zero value is never.
type DailyReport struct {
	Minute  int // of the day
	Due     protocol.Time
	Last    protocol.Time // when one was last due
	Covered protocol.Time // the channel has had all up to here
}

// At is the report's time of day, or empty.
func (d DailyReport) At() string {
	if d.Due == 0 {
		return ""
	}
	return fmt.Sprintf("%02d:%02d", d.Minute/60, d.Minute%60)
}

// Trouble describes a run of failed deliveries. Its zero value is none.
type Trouble struct {
	Failures  int
	Since     protocol.Time
	RetryAt   protocol.Time
	LastError string
}

// IsChannel reports whether the destination is sent questions, not task events.
func (d *Destination) IsChannel() bool { return d.Kind != "" }

const destinationColumns = "id, kind, name, url, secret, owner, locked, events, projects, created_at, revision, " +
	"active, sent_through, failures, failing_since, retry_at, last_error, report_minute, report_due, report_last, report_covered"

func (d *Destination) fields() []any {
	return []any{&d.ID, &d.Kind, &d.Name, &d.URL, &d.Secret, &d.Owner, &d.Locked, asJSON(&d.Events), asJSON(&d.Projects), &d.CreatedAt, &d.Revision,
		&d.Active, &d.SentThrough, &d.Trouble.Failures, &d.Trouble.Since, &d.Trouble.RetryAt, &d.Trouble.LastError,
		&d.Daily.Minute, &d.Daily.Due, &d.Daily.Last, &d.Daily.Covered}
}

// Destinations returns all webhooks and channels, oldest first.
func (r *Reader) Destinations() ([]Destination, error) {
	return all(r, (*Destination).fields, "SELECT "+destinationColumns+" FROM destinations ORDER BY created_at, id")
}

// Destination returns the one with that id, or nil.
func (r *Reader) Destination(id protocol.ID) (*Destination, error) {
	return first(r, (*Destination).fields, "SELECT "+destinationColumns+" FROM destinations WHERE id = ?", id)
}

// SaveDestination stores a new or changed destination.
func (tx *Tx) SaveDestination(d *Destination) error {
	return tx.upsert("destinations", destinationColumns, "id", d.fields())
}

// DeleteDestination removes a destination and its log, and ends the answer links that it was sent.
func (tx *Tx) DeleteDestination(id protocol.ID) error {
	if err := tx.exec("DELETE FROM destinations WHERE id = ?", id); err != nil {
		return err
	}
	if err := tx.exec("UPDATE answer_links SET expires_at = 0 WHERE channel = ?", id); err != nil {
		return err
	}
	return tx.purge(id, purgeDeliveries)
}

var purgeDeliveries = declarePurge("deliveries", "destination", "number")

// SkipToNext returns the place in the log just before the next event that has one of the types, or the log's end.
func (r *Reader) SkipToNext(after int64, types []protocol.EventType) (int64, error) {
	if len(types) > 0 {
		args := []any{after}
		for _, kind := range types {
			args = append(args, kind)
		}
		next, err := scalar[int64](r, "SELECT seq FROM events WHERE seq > ? AND type IN ("+marks(len(types))+") ORDER BY seq LIMIT 1", args...)
		if err != nil || next != 0 {
			return next - 1, err
		}
	}
	head, err := r.head()
	return head.seq, err
}

// Delivery is one attempt to send something to a destination.
type Delivery struct {
	ID          protocol.ID
	Destination protocol.ID
	Event       protocol.EventType
	StatusCode  int // zero if no answer came
	CreatedAt   protocol.Time
	Error       string // empty for a success
	Payload     string
}

const deliveryColumns = "id, destination, event, status_code, created_at, error, payload"

func (d *Delivery) fields() []any {
	return []any{&d.ID, &d.Destination, &d.Event, &d.StatusCode, &d.CreatedAt, &d.Error, &d.Payload}
}

// Deliveries returns a destination's log, newest first.
func (r *Reader) Deliveries(destination protocol.ID, page protocol.Paging) ([]Delivery, error) {
	return all(r, (*Delivery).fields, "SELECT "+deliveryColumns+" FROM deliveries WHERE destination = ? ORDER BY number DESC LIMIT ? OFFSET ?",
		destination, page.Size(), page.Offset)
}

// AddDelivery logs an attempt.
func (tx *Tx) AddDelivery(d Delivery) error {
	return tx.exec("INSERT INTO deliveries ("+deliveryColumns+") VALUES ("+marks(7)+")", d.fields()...)
}
