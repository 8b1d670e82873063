package protocol

import "strings"

// An id may be shortened to its first digits, as Delega's CLI prints it.
const (
	MinIDPrefix = 8
	idLength    = 32
)

// IsPrefix reports whether the text could be the start of an id, and is not a whole one.
func (id ID) IsPrefix() bool {
	return len(id) >= MinIDPrefix && len(id) < idLength && strings.Trim(string(id), "0123456789abcdefABCDEF") == ""
}

// HasPrefix reports whether the id starts with those digits, in either letter case.
func (id ID) HasPrefix(prefix ID) bool {
	return len(prefix) <= len(id) && strings.EqualFold(string(id[:len(prefix)]), string(prefix))
}
