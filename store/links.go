package store

import "delta/protocol"

// Link ties a task to something outside Delta.
type Link struct {
	ID                   protocol.ID
	Task                 int64
	Kind, Ref, Repo, URL string
	Actor                ActorNumber
	CreatedAt            protocol.Time
}

const linkColumns = "id, task, kind, ref, repo, url, actor, created_at"

func (l *Link) fields() []any {
	return []any{&l.ID, &l.Task, &l.Kind, &l.Ref, &l.Repo, &l.URL, &l.Actor, &l.CreatedAt}
}

// WireLink returns the wire form.
func (d *Directory) WireLink(l Link) protocol.Link {
	return protocol.Link{
		ID: l.ID, TaskID: d.TaskID(l.Task), Kind: l.Kind, Ref: l.Ref, Repo: protocol.Text(l.Repo), URL: protocol.Text(l.URL),
		CreatedBy: d.AgentID(l.Actor), CreatedAt: l.CreatedAt,
	}
}

// Links returns a task's links, oldest first.
func (r *Reader) Links(task int64) ([]Link, error) {
	return all(r, (*Link).fields, "SELECT "+linkColumns+" FROM links WHERE task = ? ORDER BY number", task)
}

// AddLink stores a link.
func (tx *Tx) AddLink(l Link) error {
	return tx.exec("INSERT INTO links ("+linkColumns+") VALUES ("+marks(8)+")", l.fields()...)
}

// RemoveLink removes a link.
func (tx *Tx) RemoveLink(l Link) error {
	return tx.exec("DELETE FROM links WHERE task = ? AND id = ?", l.Task, l.ID)
}
