package store

import (
	"slices"
	"strings"
)

// upsert inserts a row, or replaces the one that has its key. columns and key are lists as SQL writes them.
func (tx *Tx) upsert(table, columns, key string, values []any) error {
	keyColumns := splitColumns(key)
	var assignments []string
	for _, name := range splitColumns(columns) {
		if !slices.Contains(keyColumns, name) {
			assignments = append(assignments, name+" = excluded."+name)
		}
	}
	query := "INSERT INTO " + table + " (" + columns + ") VALUES (" + marks(len(values)) + ")" +
		" ON CONFLICT (" + key + ") DO UPDATE SET " + strings.Join(assignments, ", ")
	return tx.exec(query, values...)
}

func splitColumns(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}
