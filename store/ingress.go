package store

import (
	"delta/protocol"
)

// Source is an ingress source as it is stored. Its settings name the project and the assignee by id.
type Source struct {
	Resource
	Settings       protocol.SourceSettings
	Secret         string // in the clear, because a signature cannot be checked from a hash
	DeliveryCount  int64
	LastDeliveryAt protocol.Time
}

func (s *Source) fields() []any {
	return s.Resource.fields(jsonObject{&s.Settings}, &s.Secret, &s.DeliveryCount, &s.LastDeliveryAt)
}

var sourceTable = resourceTable[Source]{"ingress_sources", resourceColumns + ", settings, secret, delivery_count, last_delivery_at", (*Source).fields}

// Sources lists all sources, oldest first.
func (r *Reader) Sources() ([]Source, error) { return sourceTable.where(r, " ORDER BY number") }

// CountSources counts all sources.
func (r *Reader) CountSources() (int, error) { return sourceTable.count(r) }

// FindSources looks sources up by id, name or short id.
func (r *Reader) FindSources(ref protocol.ID) ([]Source, error) { return sourceTable.find(r, ref) }

// Source returns the source with that id, or nil.
func (r *Reader) Source(id protocol.ID) (*Source, error) { return sourceTable.byID(r, id) }

// SourceAccepts reports whether the source is active and still has that secret.
func (r *Reader) SourceAccepts(id protocol.ID, secret string) (bool, error) {
	return scalar[bool](r, "SELECT active FROM ingress_sources WHERE id = ? AND secret = ?", id, secret)
}

// SaveSource stores a new or changed source.
func (tx *Tx) SaveSource(s *Source) error { return sourceTable.save(tx, s, &s.Resource) }

// DeleteSource removes a source, with its log and what it has seen.
func (tx *Tx) DeleteSource(id protocol.ID) error {
	if err := tx.exec("DELETE FROM ingress_sources WHERE id = ?", id); err != nil {
		return err
	}
	return tx.purge(id, purgeIngressDeliveries, purgeIngressKeys)
}

var (
	purgeIngressDeliveries = declarePurge("ingress_deliveries", "source", "number")
	purgeIngressKeys       = declarePurge("ingress_keys", "source", "key")
)

// IngressTask returns the task that a source made under any of the keys, or zero.
func (r *Reader) IngressTask(source protocol.ID, keys []string) (task int64, err error) {
	for _, key := range keys {
		task, err = scalar[int64](r, "SELECT task FROM ingress_keys WHERE source = ? AND key = ?", source, key)
		if task != 0 || err != nil {
			break
		}
	}
	return task, err
}

// AddIngressKeys notes that a source has made a task under keys that it had not seen.
func (tx *Tx) AddIngressKeys(source protocol.ID, keys []string, task int64) error {
	var rows []any
	for _, key := range keys {
		rows = append(rows, source, key, task)
	}
	return tx.insertRows("INSERT INTO ingress_keys (source, key, task)", "", 3, rows)
}

const ingressDeliveryColumns = "id, source, status, detail, task, body_sha256, body_bytes, created_at"

func ingressDeliveryFields(d *protocol.IngressDelivery) []any {
	return []any{&d.ID, &d.SourceID, &d.Status, &d.Detail, &d.TaskNumber, &d.BodySHA256, &d.BodyBytes, &d.CreatedAt}
}

// IngressDeliveries lists a source's deliveries, newest first.
func (r *Reader) IngressDeliveries(source protocol.ID, page protocol.Paging) ([]protocol.IngressDelivery, error) {
	deliveries, err := all(r, ingressDeliveryFields,
		"SELECT "+ingressDeliveryColumns+" FROM ingress_deliveries WHERE source = ? ORDER BY number DESC LIMIT ? OFFSET ?", source, page.Size(), page.Offset)
	for i := range deliveries {
		deliveries[i].TaskID = r.TaskID(deliveries[i].TaskNumber)
	}
	return deliveries, err
}

func (tx *Tx) insertIngressDelivery(d protocol.IngressDelivery, capped bool) error {
	d.ID = protocol.NewID()
	d.CreatedAt = tx.Now
	return tx.exec("INSERT INTO ingress_deliveries ("+ingressDeliveryColumns+", capped) VALUES ("+marks(9)+")", append(ingressDeliveryFields(&d), capped)...)
}

// AddIngressDelivery logs and counts a signed delivery.
func (tx *Tx) AddIngressDelivery(d protocol.IngressDelivery) error {
	if err := tx.insertIngressDelivery(d, false); err != nil {
		return err
	}
	return tx.exec("UPDATE ingress_sources SET delivery_count = delivery_count + 1, last_delivery_at = ? WHERE id = ?", tx.Now, d.SourceID)
}

// AddIngressRefusal logs a request that was turned away unread, and keeps only the source's latest few of those.
func (tx *Tx) AddIngressRefusal(d protocol.IngressDelivery, keep int) error {
	if err := tx.insertIngressDelivery(d, true); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM ingress_deliveries WHERE source = ? AND capped AND number <= (
			SELECT number FROM ingress_deliveries WHERE source = ? AND capped ORDER BY number DESC LIMIT 1 OFFSET ?)`, d.SourceID, d.SourceID, keep)
}
