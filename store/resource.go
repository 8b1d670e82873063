package store

import (
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"delta/protocol"
)

// Resource is what rules, ingress sources and recurrences have in common.
type Resource struct {
	Number    int64 // zero until it is saved
	ID        protocol.ID
	Name      string
	Active    bool
	CreatedBy ActorNumber
	Protected bool // a person made or changed it
	CreatedAt protocol.Time
	UpdatedAt protocol.Time

	foldedName string
}

const resourceColumns = "number, id, name, folded_name, active, created_by, protected, created_at, updated_at"

func (u *Resource) fields(more ...any) []any {
	return append([]any{&u.Number, &u.ID, &u.Name, &u.foldedName, &u.Active, &u.CreatedBy, &u.Protected, &u.CreatedAt, &u.UpdatedAt}, more...)
}

// WireResource returns the wire form.
func (d *Directory) WireResource(u Resource) protocol.Resource {
	return protocol.Resource{
		ID: u.ID, Active: u.Active, CreatedBy: d.Actor(u.CreatedBy).Ref(), Protected: u.Protected,
		CreatedAt: u.CreatedAt, UpdatedAt: u.UpdatedAt,
	}
}

// resourceTable is a table of rows that begin with a [Resource].
type resourceTable[T any] struct {
	name, columns string
	fields        func(*T) []any
}

func (t resourceTable[T]) where(r *Reader, clause string, args ...any) ([]T, error) {
	return all(r, t.fields, "SELECT "+t.columns+" FROM "+t.name+clause, args...)
}

func (t resourceTable[T]) byID(r *Reader, id protocol.ID) (*T, error) {
	if protocol.CheckText("", id, protocol.MaxName) != nil {
		return nil, nil
	}
	return first(r, t.fields, "SELECT "+t.columns+" FROM "+t.name+" WHERE id = ?", id)
}

// find returns the row with that id, or else those with that name or with an id that begins with those eight digits.
func (t resourceTable[T]) find(r *Reader, ref protocol.ID) ([]T, error) {
	if protocol.RequireText("", ref, protocol.MaxName) != nil {
		return nil, nil
	}
	if exact, err := t.where(r, " WHERE id = ?", ref); err != nil || len(exact) > 0 {
		return exact, err
	}
	return t.where(r, " WHERE folded_name = ? OR substr(id, 1, 8) = ? ORDER BY number", FoldName(string(ref)), ref)
}

func (t resourceTable[T]) count(r *Reader) (int, error) {
	return scalar[int](r, "SELECT count(*) FROM "+t.name)
}

// save stores a new or changed row, of which u is the beginning.
func (t resourceTable[T]) save(tx *Tx, row *T, u *Resource) (err error) {
	u.foldedName = FoldName(u.Name)
	if u.Number != 0 {
		set := strings.ReplaceAll(t.columns, ",", " = ?,") + " = ?"
		return tx.exec("UPDATE "+t.name+" SET "+set+" WHERE number = ?", append(t.fields(row), u.Number)...)
	}
	u.Number, err = scalar[int64](&tx.Reader, "SELECT coalesce(max(number), 0) + 1 FROM "+t.name)
	if err != nil {
		return err
	}
	values := t.fields(row)
	return tx.exec("INSERT INTO "+t.name+" ("+t.columns+") VALUES ("+marks(len(values))+")", values...)
}

// jsonObject stores a struct as JSON text.
type jsonObject struct{ object any }

func (j jsonObject) Value() (driver.Value, error) {
	text, err := protocol.Marshal(j.object)
	return string(text), err
}

func (j jsonObject) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", source)
	}
	return json.Unmarshal([]byte(text), j.object)
}
