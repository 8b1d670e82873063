package store

import (
	"strings"
	"unicode"
)

// dialect holds the few places where SQL differs between databases. Migrations are templates over it.
type dialect struct {
	SQLite    bool
	Number    string // a primary key that the store assigns
	Serial    string // a primary key that the database assigns, in rising order
	Bytes     string
	Clustered string // keeps a table's rows in its primary key's index
}

var sqliteDialect = dialect{
	SQLite: true, Number: "INTEGER PRIMARY KEY", Serial: "INTEGER PRIMARY KEY", Bytes: "BLOB", Clustered: "WITHOUT ROWID",
}

// contains returns an operator and its pattern, which match text anywhere and in any letter case.
func (d dialect) contains(text string) (operator, pattern string) {
	// SQLite's LIKE folds only ASCII, so each letter becomes a class of its forms.
	var glob strings.Builder
	for _, r := range text {
		if unicode.SimpleFold(r) == r && !strings.ContainsRune("*?[", r) {
			glob.WriteRune(r)
			continue
		}
		glob.WriteString("[" + string(r))
		for form := unicode.SimpleFold(r); form != r; form = unicode.SimpleFold(form) {
			glob.WriteRune(form)
		}
		glob.WriteByte(']')
	}
	return "GLOB", "*" + glob.String() + "*"
}

// firstFree finishes a query for the task that a claim takes.
func (d dialect) firstFree(query string) string { return query }

// among returns a condition whose one parameter is a list of whole numbers, given through [asJSON].
func (d dialect) among(column string) string {
	return column + " IN (SELECT value FROM json_each(nullif(?, '')))"
}
