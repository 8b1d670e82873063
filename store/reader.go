package store

import (
	"database/sql/driver"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"delta/protocol"
	"delta/store/engine"
)

// Reader reads one snapshot, or a transaction with its changes so far.
type Reader struct {
	Now protocol.Time
	*Directory

	conn       engine.Conn
	dialect    dialect
	staleAfter time.Duration
	tx         *Tx                 // nil in a snapshot
	staged     cached[stagedRange] // in a snapshot
	zone       *time.Location
}

// one scans the first row, if there is one.
func (r *Reader) one(query string, args []any, dest ...any) (found bool, err error) {
	err = r.conn.Query(query, args, func(row row) error {
		if found {
			return nil
		}
		found = true
		return row.Scan(dest...)
	})
	return found, err
}

// all scans every row into a T, whose fields the given function lists in the order of the query's columns.
func all[T any](r *Reader, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var items []T
	err := r.conn.Query(query, args, func(row row) error {
		var item T
		err := row.Scan(fields(&item)...)
		items = append(items, item)
		return err
	})
	return items, err
}

// first is [all] for a query that finds at most one row; it returns nil for none.
func first[T any](r *Reader, fields func(*T) []any, query string, args ...any) (*T, error) {
	items, err := all(r, fields, query, args...)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	return &items[0], nil
}

// column reads a query of one column.
func column[T any](r *Reader, query string, args ...any) ([]T, error) {
	return all(r, func(value *T) []any { return []any{value} }, query, args...)
}

// scalar reads a query of one value, which is zero when there is no row.
func scalar[T any](r *Reader, query string, args ...any) (value T, err error) {
	_, err = r.one(query, args, &value)
	return value, err
}

// marks returns n parameters, separated by commas.
func marks(n int) string { return strings.TrimSuffix(strings.Repeat("?,", n), ",") }

// conditions collects the terms of a WHERE clause.
type conditions struct {
	terms []string
	args  []any
}

func (c *conditions) add(term string, args ...any) {
	c.terms = append(c.terms, term)
	c.args = append(c.args, args...)
}

func (c *conditions) addIf(wanted bool, term string, args ...any) {
	if wanted {
		c.add(term, args...)
	}
}

func (c *conditions) where() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}

// jsonList stores a list as JSON text, and an empty one as the empty text.
type jsonList[T any] struct{ list *[]T }

func asJSON[T any](list *[]T) jsonList[T] { return jsonList[T]{list} }

func (j jsonList[T]) Value() (driver.Value, error) {
	if len(*j.list) == 0 {
		return "", nil
	}
	text, err := protocol.Marshal(*j.list)
	return string(text), err
}

func (j jsonList[T]) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", source)
	}
	*j.list = nil
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), j.list)
}
