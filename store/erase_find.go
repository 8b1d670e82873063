package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"slices"
	"strings"

	"delta/protocol"
	"delta/store/redact"
)

// Occurrences are the stored values that held a text at one moment.
type Occurrences struct {
	// Report counts them by column.
	Report protocol.Erased

	redactor redact.Redactor
	list     []occurrence
}

// occurrence is one column of a row, or of several pieces in a row.
type occurrence struct {
	table  *Table
	column Column
	// first and last are values of the table's [Table.rowKey]. They differ only in the number of a piece.
	first, last []any
}

// Len is the number of values that [Tx.Erase] goes through.
func (o *Occurrences) Len() int { return len(o.list) }

// FindText reads every column that may hold a text, while writes go on.
func (db *DB) FindText(ctx context.Context, text string) (*Occurrences, error) {
	found := &Occurrences{redactor: redact.New(text)}
	err := db.ReadLong(ctx, func(r *Reader) error {
		tables, err := r.Tables()
		if err != nil {
			return err
		}
		for _, t := range tables {
			if err := found.search(r, t); err != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}

// rowKey returns the columns that find a row, and that put pieces in order.
func (t *Table) rowKey() []Column {
	if t.pieceKey == nil {
		return t.key()
	}
	key := make([]Column, len(t.pieceKey))
	for i, name := range t.pieceKey {
		key[i] = Column{Name: name}
	}
	return key
}

func (c Column) searched() bool {
	return !slices.Contains([]content{0, keyword, opaque, derived}, c.content)
}

func (t *Table) inPieces(c Column) bool {
	return t.pieces && (c.content == plainText || c.content == gzipText)
}

func (o *Occurrences) search(r *Reader, t *Table) error {
	searched := slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return !c.searched() })
	if len(searched) == 0 {
		return nil
	}
	// A column of the key comes last, since the row has another key once that is erased.
	slices.SortStableFunc(searched, func(a, b Column) int { return a.keyPlace - b.keyPlace })
	keyColumns := t.rowKey()
	values := make([]any, len(keyColumns)+len(searched))
	key, texts := values[:len(keyColumns)], values[len(keyColumns):]
	targets := pointersTo(values)
	windows := make([]pieceWindow, len(searched))
	query := "SELECT " + columnNames(slices.Concat(keyColumns, searched)) + " FROM " + quoteName(t.Name) + " ORDER BY " + columnNames(keyColumns)
	return r.conn.Query(query, nil, func(row row) error {
		if err := row.Scan(targets...); err != nil {
			return err
		}
		for i, c := range searched {
			text := c.decode(texts[i])
			if !t.inPieces(c) {
				o.searchValue(r.Directory, t, c, key, text)
				continue
			}
			if first := windows[i].search(o.redactor, key, text); first != nil {
				o.add(occurrence{t, c, first, slices.Clone(key)})
			}
		}
		return nil
	})
}

func (o *Occurrences) searchValue(d *Directory, t *Table, c Column, key []any, text string) {
	if !o.redactor.Holds(text) {
		return
	}
	if c.content == secret || c.content == signInName && !actorIsRemoved(d, key) {
		o.Report.Left = countPlace(o.Report.Left, t, c)
		return
	}
	if c.redact(o.redactor, text) != text {
		key = slices.Clone(key)
		o.add(occurrence{t, c, key, key})
	}
}

func actorIsRemoved(d *Directory, key []any) bool {
	number, _ := key[0].(int64)
	return d.Actor(ActorNumber(number)).Removed
}

func (o *Occurrences) add(found occurrence) {
	o.list = append(o.list, found)
	if found.column.content != cachedJSON {
		o.Report.Total++
		o.Report.Places = countPlace(o.Report.Places, found.table, found.column)
	}
}

func countPlace(places []protocol.ErasedPlace, t *Table, c Column) []protocol.ErasedPlace {
	name := t.Name + "." + c.Name
	i := slices.IndexFunc(places, func(p protocol.ErasedPlace) bool { return p.Place == name })
	if i < 0 {
		return append(places, protocol.ErasedPlace{Place: name, Rows: 1})
	}
	places[i].Rows++
	return places
}

// pieceWindow holds the end of the pieces that have been read of one text.
type pieceWindow []piece

type piece struct {
	key  []any
	text string
}

// search takes the next piece. If an occurrence ends there, it returns the key of the piece where the first such starts.
func (w *pieceWindow) search(r redact.Redactor, key []any, text string) []any {
	owner := key[:len(key)-1]
	if len(*w) > 0 && !slices.Equal((*w)[0].key[:len(owner)], owner) {
		*w = nil
	}
	*w = append(*w, piece{slices.Clone(key), text})
	var whole strings.Builder
	for _, p := range *w {
		whole.WriteString(p.text)
	}
	var first []any
	for _, span := range r.Find(whole.String()) {
		if span.End > whole.Len()-len(text) {
			first = w.keyAt(span.Start)
			break
		}
	}
	w.dropStart(whole.Len() - r.Reach())
	return first
}

func (w *pieceWindow) keyAt(offset int) []any {
	for _, p := range *w {
		if offset < len(p.text) {
			return p.key
		}
		offset -= len(p.text)
	}
	return nil
}

func (w *pieceWindow) dropStart(size int) {
	for size > 0 && size >= len((*w)[0].text) {
		size -= len((*w)[0].text)
		*w = (*w)[1:]
	}
	if size > 0 {
		(*w)[0].text = (*w)[0].text[size:]
	}
}

// maxPieceBytes is far above any piece that Delta writes.
const maxPieceBytes = 64 << 20

// decode returns the text of a stored value. Of a damaged gzip stream, it returns as much as can be read.
func (c Column) decode(value any) string {
	stored, isBytes := value.([]byte)
	if !isBytes {
		text, _ := value.(string)
		return text
	}
	if c.content != gzipText {
		return string(stored)
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(unpacker, maxPieceBytes))
	return string(text)
}

func (c Column) encode(text string) any {
	if c.Kind == TextColumn {
		return text
	}
	if c.content != gzipText {
		return []byte(text)
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	_, _ = io.WriteString(packer, text)                       // a buffer takes everything
	_ = packer.Close()
	return packed.Bytes()
}

func (c Column) redact(r redact.Redactor, text string) string {
	switch c.content {
	case ownJSON:
		return r.OwnJSON(text)
	case callersJSON:
		return r.CallersJSON(text)
	case cachedJSON:
		if r.Holds(text) {
			return ""
		}
	}
	return r.Text(text)
}
