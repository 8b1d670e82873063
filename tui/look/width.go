package look

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Width counts the terminal's cells. A frame measures thousands of lines, nearly all of ASCII and the console's own
// marks, so only other text is split into graphemes.
func (l Line) Width() int {
	cells := 0
	for i := 0; i < len(l); {
		b := l[i]
		switch {
		case b >= ' ' && b <= '~':
			i++
			cells++
		case b == ansi.ESC: // only styles are in a line
			length := strings.IndexByte(string(l[i:]), 'm')
			if length < 0 {
				return cells
			}
			i += length + 1
		default:
			r, size := utf8.DecodeRuneInString(string(l[i:]))
			if !ownMark(r) {
				return ansi.StringWidth(string(l))
			}
			i += size
			cells++
		}
	}
	return cells
}

// ownMark tells borders, blocks, shapes and the like. Each is one cell wide, and joins no neighbour.
func ownMark(r rune) bool {
	return r >= '─' && r <= '◯' || r == '…' || r == '·' || r == '✓' || r == '✗' || r == '•'
}
