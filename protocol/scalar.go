package protocol

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ID is 32 lowercase hex digits, and null when empty. In input, a task's number or an agent's, operator's or
// project's name works wherever its id does.
type ID string

// NewID returns a random id.
func NewID() ID {
	var random [16]byte
	_, _ = rand.Read(random[:]) // never fails
	return ID(hex.EncodeToString(random[:]))
}

// TaskNumber names a task by its number.
func TaskNumber(number int64) ID { return ID(strconv.FormatInt(number, 10)) }

// MarshalJSONTo writes null for the empty id.
func (id ID) MarshalJSONTo(enc *jsontext.Encoder) error { return Text(id).MarshalJSONTo(enc) }

// UnmarshalJSONFrom also accepts a number, which is how some clients send a task's.
func (id *ID) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case 'n':
		*id = ""
	case '"', '0':
		*id = ID(token.String())
		if strings.ContainsRune(string(*id), 0) {
			return errors.New("must not hold a NUL character")
		}
	default:
		return fmt.Errorf("must be an id, not %s", kindName(token.Kind()))
	}
	return nil
}

// Text is a string that is null when empty.
type Text string

// MarshalJSONTo writes null for the empty text.
func (t Text) MarshalJSONTo(enc *jsontext.Encoder) error {
	if t == "" {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteToken(jsontext.String(string(t)))
}

// Time is milliseconds since 1970. It travels as RFC 3339 in UTC, and as null when zero.
type Time int64

// At converts a Go time.
func At(t time.Time) Time { return Time(t.UnixMilli()) }

// Time converts to a Go time in UTC.
func (t Time) Time() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns how much later t is than earlier.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Millisecond }

// Date is the day in UTC, as YYYY-MM-DD.
func (t Time) Date() string { return t.Time().Format(time.DateOnly) }

func (t Time) String() string { return t.Time().Format(time.RFC3339Nano) }

// MarshalJSONTo writes RFC 3339, or null.
func (t Time) MarshalJSONTo(enc *jsontext.Encoder) error {
	if t == 0 {
		return enc.WriteToken(jsontext.Null)
	}
	quoted := t.Time().AppendFormat(append(enc.AvailableBuffer(), '"'), time.RFC3339Nano)
	return enc.WriteValue(append(quoted, '"'))
}

// UnmarshalText reads RFC 3339. A time with no zone, or a bare date, is in UTC.
func (t *Time) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateOnly} {
		if parsed, err := time.Parse(layout, string(text)); err == nil {
			*t = At(parsed)
			return nil
		}
	}
	return fmt.Errorf("must be a time such as 2026-06-10T12:00:00Z, not %.40q", text)
}

// Opt is a field of a partial update: absent keeps the old value, null clears it. Tag it omitzero.
type Opt[T any] struct {
	Set   bool
	Value T
}

// Set returns a field that is present.
func Set[T any](value T) Opt[T] { return Opt[T]{Set: true, Value: value} }

// Or returns the field's value if it is present, and else the old one.
func (o Opt[T]) Or(old T) T {
	if o.Set {
		return o.Value
	}
	return old
}

// IsZero reports whether the field is absent.
func (o Opt[T]) IsZero() bool { return !o.Set }

// MarshalJSONTo writes the value.
func (o Opt[T]) MarshalJSONTo(enc *jsontext.Encoder) error { return json.MarshalEncode(enc, &o.Value) }

// UnmarshalJSONFrom reads the value, and notes that it was there.
func (o *Opt[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	o.Set = true
	return json.UnmarshalDecode(dec, &o.Value)
}
