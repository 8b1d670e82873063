// Package data moves a whole database in and out as JSON Lines, and prunes old logs.
package data

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon/api"
	"delta/daemon/jsonl"
	"delta/protocol"
	"delta/store"
)

// Keys and passphrases are stored as hashes, and are always exported. These are stored as they are, because the daemon
// signs with them. A webhook or channel is nothing without its address, which is a secret too.
const secretColumn = "secret"

var secretTables = []string{"destinations", "deliveries"}

// Bind serves the export.
func Bind(s *api.Server) {
	s.Mount("GET "+protocol.ExportPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call, err := s.Admit(r, protocol.Operator)
		if err != nil {
			s.Refuse(w, err)
			return
		}
		withSecrets := r.URL.Query().Get("with_secrets") == "true"
		s.Log.Info("exporting the database", "operator", call.By.Name, "with_secrets", withSecrets)
		if err := Export(r.Context(), s.DB, withSecrets, jsonl.NewTransfer(w, r.Body)); err != nil {
			s.Log.Warn("the export was cut short", "error", err)
			panic(http.ErrAbortHandler) // so that the part that was sent cannot pass for the whole
		}
	}))
}

// Export writes one moment of the database: a header, then each row of each table in the order of its key. The same data
// gives the same bytes, on either store.
func Export(ctx context.Context, db *store.DB, withSecrets bool, to io.Writer) error {
	out := bufio.NewWriterSize(to, 64<<10)
	err := db.Read(ctx, func(r *store.Reader) error {
		tables, err := r.Tables()
		if err != nil {
			return err
		}
		if !withSecrets {
			tables = slices.DeleteFunc(tables, func(t *store.Table) bool { return slices.Contains(secretTables, t.Name) })
		}
		err = writeHeader(r, tables, protocol.ExportHeader{WithSecrets: withSecrets}, out)
		var line []byte
		for _, table := range tables {
			secret := slices.IndexFunc(table.Columns, func(c store.Column) bool { return c.Name == secretColumn })
			if err == nil {
				err = r.EachRow(table, func(values []any) error {
					if secret >= 0 && !withSecrets {
						values[secret] = ""
					}
					line = appendRow(line[:0], table, values)
					_, err := out.Write(line)
					return errors.Join(err, ctx.Err())
				})
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func writeHeader(r *store.Reader, tables []*store.Table, header protocol.ExportHeader, to io.Writer) (err error) {
	if header.Format, err = r.Format(); err != nil {
		return err
	}
	for _, table := range tables {
		rows, err := r.CountRows(table)
		if err != nil {
			return err
		}
		header.Rows += rows
	}
	line, err := protocol.Marshal(header)
	if err == nil {
		_, err = to.Write(append(line, '\n'))
	}
	return err
}

func appendRow(line []byte, table *store.Table, values []any) []byte {
	line = append(appendText(append(line, `{"table":`...), table.Name), `,"row":{`...)
	for i, value := range values {
		line = append(appendText(line, table.Columns[i].Name), ':')
		switch value := value.(type) {
		case nil:
			line = append(line, "null"...)
		case string:
			line = appendText(line, value)
		case int64:
			line = strconv.AppendInt(line, value, 10)
		case []byte:
			line = append(hex.AppendEncode(append(line, '"'), value), '"')
		default:
			line = fmt.Append(line, value)
		}
		line = append(line, ',')
	}
	return append(line[:len(line)-1], "}}\n"...)
}

func appendText(line []byte, text string) []byte {
	line, _ = jsontext.AppendQuote(line, text) // bytes that are not UTF-8 become U+FFFD, as in every reply
	return line
}
