package store

import (
	"database/sql/driver"
	"fmt"

	"delta/protocol"
)

// jsonValue stores a value as JSON text, and nil as the empty text.
type jsonValue[T any] struct{ value **T }

func optionalJSON[T any](value **T) jsonValue[T] { return jsonValue[T]{value} }

func (j jsonValue[T]) Value() (driver.Value, error) {
	if *j.value == nil {
		return "", nil
	}
	text, err := protocol.Marshal(*j.value)
	return string(text), err
}

func (j jsonValue[T]) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", source)
	}
	if text == "" {
		*j.value = nil
		return nil
	}
	*j.value = new(T)
	return protocol.Unmarshal([]byte(text), *j.value)
}
