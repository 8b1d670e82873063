package postgres

import (
	"bytes"
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"
)

// Lists build their SQL from their filters, so the number of distinct statements needs a bound.
const maxTranslated = 1000

// translator turns the store's statements into PostgreSQL's. Each parameter gets the type of its Go value, as on SQLite;
// the server could not infer one for a bare "?" in many places.
type translator struct {
	known map[typedQuery]string
}

type typedQuery struct{ query, types string }

type statement struct {
	sql    string
	values []any
	bytes  int // of its text and binary values
}

const (
	nullType byte = iota
	wholeType
	realType
	flagType
	textType
	bytesType
)

var casts = [...]string{
	nullType: "", wholeType: "::bigint", realType: "::float8", flagType: "::boolean", textType: "::text", bytesType: "::bytea",
}

func (t *translator) translate(query string, args []any) (statement, error) {
	s := statement{values: make([]any, len(args))}
	types := make([]byte, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return statement{}, err
		}
		s.values[i] = value
		switch value := value.(type) {
		case nil:
			types[i] = nullType
		case int64:
			types[i] = wholeType
		case float64:
			types[i] = realType
		case bool:
			types[i] = flagType
		case string:
			types[i] = textType
			s.values[i] = storableText(value)
			s.bytes += len(value)
		case []byte:
			types[i] = bytesType
			s.values[i] = bytes.Clone(value) // the caller may reuse it before the batch is sent
			s.bytes += len(value)
		default:
			return statement{}, fmt.Errorf("a %T cannot be a parameter", arg)
		}
	}
	key := typedQuery{query, string(types)}
	s.sql = t.known[key]
	if s.sql != "" {
		return s, nil
	}
	if t.known == nil || len(t.known) >= maxTranslated {
		t.known = map[typedQuery]string{}
	}
	s.sql = numberParameters(query, types)
	t.known[key] = s.sql
	return s, nil
}

// numberParameters turns each "?" outside quotes into $1, $2 and so on, with its cast.
func numberParameters(query string, types []byte) string {
	var numbered strings.Builder
	count, quoted := 0, false
	for _, r := range query {
		if r == '\'' {
			quoted = !quoted
		}
		if r != '?' || quoted || count == len(types) {
			numbered.WriteRune(r)
			continue
		}
		numbered.WriteString("$" + strconv.Itoa(count+1) + casts[types[count]])
		count++
	}
	return numbered.String()
}

// storableText replaces what PostgreSQL's text cannot hold. Callers' text is refused for it earlier; this is for what the
// daemon notes of other programs, such as an error's message.
func storableText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}
