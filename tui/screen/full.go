package screen

import (
	"delta/tui/look"
	"delta/tui/widget"
)

// Full is a view that takes the whole terminal but for the footer. It is shown with [Host.Show], until esc or q.
type Full interface {
	// Name heads its keys in the help.
	Name() string
	// Load is as in [Section]. It is told the size that the next Draw is for.
	Load(width, height int)
	// Draw returns its lines. The root model cuts and pads them to the size.
	Draw() []look.Line
	// Actions are all of its keys, those that move included. None may need a row.
	Actions() []widget.Action
	// Scroll follows the mouse wheel.
	Scroll(lines int)
}

// Searcher is a [Full] that has the key /.
type Searcher interface {
	// Search is given what the person typed. An empty text ends the search.
	Search(text string)
}

// Canceller is a [Full] in which esc first undoes something that the person has begun.
type Canceller interface {
	// Cancel reports whether there was anything to undo.
	Cancel() bool
}
