package store

import (
	"cmp"
	"slices"
	"strings"

	"delta/protocol"
	"delta/task"
)

// ActorNumber names an agent or an operator in other rows.
type ActorNumber = task.ActorNumber

// Both are stored as zero. Which is meant follows from the place.
const (
	// Daemon is the actor of what no caller asked for, such as the end of a lease.
	Daemon ActorNumber = 0
	// Nobody stands where there is no assignee, holder or the like, and where a query names no actor.
	Nobody = task.Nobody
)

// Actor is an agent or an operator. Those in a [Directory] are shared: copy one to change it.
type Actor struct {
	Number      ActorNumber
	ID          protocol.ID
	Name        string
	Role        protocol.Role
	DisplayName string
	Description string
	SecretHash  string // of an agent's key, or of an operator's passphrase
	Active      bool
	Locked      bool // a person revoked it, so only a person may let it back in
	Removed     bool // the row stays, because history names it
	CreatedAt   protocol.Time
	UpdatedAt   protocol.Time
}

var daemonActor = &Actor{Name: "deltad", Role: protocol.Anyone}

// IsPerson reports whether the actor is an operator.
func (a *Actor) IsPerson() bool { return a.Role == protocol.Operator }

// Ref returns the wire form.
func (a *Actor) Ref() protocol.Actor {
	ref := protocol.Actor{ID: a.ID, Name: a.Name, Kind: protocol.ByAgent}
	if a.IsPerson() {
		ref.Kind = protocol.ByOperator
	} else if a.Number == Daemon {
		ref.Kind = protocol.ByDaemon
	}
	return ref
}

// Actor returns the actor with that number, and the daemon for any other.
func (d *Directory) Actor(number ActorNumber) *Actor {
	if actor := d.actors[number]; actor != nil {
		return actor
	}
	return daemonActor
}

// AgentID returns the id of an agent, and none for an operator or the daemon.
func (d *Directory) AgentID(number ActorNumber) protocol.ID {
	if actor := d.actors[number]; actor != nil && !actor.IsPerson() {
		return actor.ID
	}
	return ""
}

// FindActor looks an actor up by id, name or the start of its id. It returns nil for one that is unknown or removed.
func (d *Directory) FindActor(ref protocol.ID) *Actor {
	if number, ok := d.names[string(ref)]; ok {
		return d.actors[number]
	}
	if number, ok := d.names[FoldName(string(ref))]; ok {
		return d.actors[number]
	}
	return findByPrefix(d.actors, ref, func(a *Actor) bool { return a.ID.HasPrefix(ref) && d.names[string(a.ID)] == a.Number })
}

// AgentByKey returns the agent whose key has that hash, or nil.
func (d *Directory) AgentByKey(hash string) *Actor { return d.actors[d.keys[hash]] }

func (d *Directory) actorsWhere(wanted func(*Actor) bool) (actors []*Actor) {
	for _, actor := range d.actors {
		if wanted(actor) {
			actors = append(actors, actor)
		}
	}
	slices.SortFunc(actors, func(a, b *Actor) int { return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Number, b.Number)) })
	return actors
}

// Actors lists agents and operators by name, those that were removed too.
func (d *Directory) Actors() []*Actor { return d.actorsWhere(func(*Actor) bool { return true }) }

// Operators lists those that have not been removed.
func (d *Directory) Operators() []*Actor {
	return d.actorsWhere(func(a *Actor) bool { return !a.Removed && a.IsPerson() })
}

// Agents lists those that have not been removed.
func (d *Directory) Agents() []*Actor {
	return d.actorsWhere(func(a *Actor) bool { return !a.Removed && !a.IsPerson() })
}

func (d *Directory) put(a *Actor) {
	if old := d.actors[a.Number]; old != nil && !old.Removed {
		delete(d.names, FoldName(old.Name))
		delete(d.names, string(old.ID))
		delete(d.keys, old.SecretHash)
	}
	d.actors[a.Number] = a
	if a.Removed {
		return
	}
	d.names[FoldName(a.Name)] = a.Number
	d.names[string(a.ID)] = a.Number
	if !a.IsPerson() {
		d.keys[a.SecretHash] = a.Number
	}
}

const actorColumns = "number, id, name, role, display_name, description, secret_hash, active, locked, removed, created_at, updated_at"

func (a *Actor) fields() []any {
	return []any{&a.Number, &a.ID, &a.Name, &a.Role, &a.DisplayName, &a.Description, &a.SecretHash, &a.Active, &a.Locked, &a.Removed, &a.CreatedAt, &a.UpdatedAt}
}

func (r *Reader) loadActors(d *Directory) error {
	actors, err := all(r, (*Actor).fields, "SELECT "+actorColumns+" FROM actors")
	for i := range actors {
		d.put(&actors[i])
	}
	return err
}

// SaveActor stores a changed actor, or a new one if its number is zero, and returns it as stored.
func (tx *Tx) SaveActor(a Actor) (*Actor, error) {
	d := tx.editDirectory()
	a.UpdatedAt = tx.Now
	if a.Number == Nobody {
		a.Number = ActorNumber(len(d.actors) + 1)
		a.ID = protocol.NewID()
		a.CreatedAt = tx.Now
	}
	d.put(&a)
	return &a, tx.exec("INSERT INTO actors ("+actorColumns+") VALUES ("+marks(12)+`) ON CONFLICT (number) DO UPDATE SET
		name = excluded.name, role = excluded.role, display_name = excluded.display_name, description = excluded.description,
		secret_hash = excluded.secret_hash, active = excluded.active, locked = excluded.locked, removed = excluded.removed,
		updated_at = excluded.updated_at`,
		a.fields()...)
}

// LastSeen returns when each actor last called.
func (r *Reader) LastSeen() (map[ActorNumber]protocol.Time, error) {
	seen := map[ActorNumber]protocol.Time{}
	return seen, r.conn.Query("SELECT number, last_seen_at FROM actors", nil, func(row row) error {
		var number ActorNumber
		var at protocol.Time
		err := row.Scan(&number, &at)
		seen[number] = at
		return err
	})
}

// SaveLastSeen notes that an actor is calling now.
func (tx *Tx) SaveLastSeen(number ActorNumber) error {
	return tx.exec("UPDATE actors SET last_seen_at = ? WHERE number = ?", tx.Now, number)
}

// LastSeenOf returns when one actor last called.
func (r *Reader) LastSeenOf(number ActorNumber) (protocol.Time, error) {
	return scalar[protocol.Time](r, "SELECT last_seen_at FROM actors WHERE number = ?", number)
}
