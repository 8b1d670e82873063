package store

import (
	"slices"
	"testing"
)

func TestEveryTableAndColumnIsDeclared(t *testing.T) {
	t.Parallel()
	latest, err := NewUpgrade(t.Context(), latestVersion())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = latest.Close() }()

	for _, table := range latest.Tables {
		declared := declarations[table.Name]
		if declared.export == 0 {
			t.Errorf("declare the table %s in store/schema.go, with its export rule", table.Name)
			continue
		}
		if len(table.key()) == 0 {
			t.Errorf("the table %s needs a primary key", table.Name)
		}
		if declared.pieces && len(table.rowKey()) < 2 {
			t.Errorf("the table %s needs a pieceKey that says which text a piece belongs to", table.Name)
		}
		for _, c := range table.Columns {
			holdsText := c.Kind == TextColumn || c.Kind == BytesColumn
			if holdsText && c.content == 0 {
				t.Errorf("declare what %s.%s holds in store/schema.go", table.Name, c.Name)
			}
			if !holdsText && c.content != 0 {
				t.Errorf("%s.%s holds neither text nor bytes, so it takes no declaration", table.Name, c.Name)
			}
			if c.content == gzipText && c.Kind != BytesColumn {
				t.Errorf("%s.%s is compressed, so it must be a bytes column", table.Name, c.Name)
			}
		}
		for name := range declared.columns {
			if !slices.ContainsFunc(table.Columns, func(c Column) bool { return c.Name == name }) {
				t.Errorf("%s.%s is declared, but no migration makes it", table.Name, name)
			}
		}
	}
	for name, declared := range declarations {
		made := slices.ContainsFunc(latest.Tables, func(t *Table) bool { return t.Name == name })
		if !made && declared.export != never {
			t.Errorf("the table %s is declared, but no migration makes it", name)
		}
	}
}
