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
	"delta/protocol"
	"delta/store"
)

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
		err = Export(r.Context(), s.DB, withSecrets, NewTransfer(w, r.Body))
		if errors.Is(err, store.ErrTooManyLongReads) {
			s.Refuse(w, err)
		} else if err != nil {
			s.Log.Warn("the export was cut short", "error", err)
			panic(http.ErrAbortHandler) // so that the part that was sent cannot pass for the whole
		}
	}))
}

// Export writes one moment of the database: a header, then each row of each table in the order of its key. The same data
// gives the same bytes, on either store.
func Export(ctx context.Context, db *store.DB, withSecrets bool, to io.Writer) error {
	out := bufio.NewWriterSize(to, 64<<10)
	err := db.ReadLong(ctx, func(r *store.Reader) error {
		tables, err := r.Tables()
		if err != nil {
			return err
		}
		if !withSecrets {
			tables = slices.DeleteFunc(tables, (*store.Table).Secret)
		}
		if err := writeHeader(r, tables, protocol.ExportHeader{WithSecrets: withSecrets}, out); err != nil {
			return err
		}
		for _, table := range tables {
			if err := writeTable(ctx, r, table, withSecrets, out); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func writeTable(ctx context.Context, r *store.Reader, table *store.Table, withSecrets bool, to io.Writer) error {
	var line []byte
	return r.EachRow(table, func(values []any) error {
		for i, column := range table.Columns {
			if column.Secret() && !withSecrets {
				values[i] = ""
			}
		}
		line = appendRow(line[:0], table, values)
		if _, err := to.Write(line); err != nil {
			return err
		}
		return ctx.Err()
	})
}

func writeHeader(r *store.Reader, tables []*store.Table, header protocol.ExportHeader, to io.Writer) error {
	format, err := r.Format()
	if err != nil {
		return err
	}
	header.Format = format
	for _, table := range tables {
		rows, err := r.CountRows(table)
		if err != nil {
			return err
		}
		header.Rows += rows
	}
	line, err := protocol.Marshal(header)
	if err != nil {
		return err
	}
	_, err = to.Write(append(line, '\n'))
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
