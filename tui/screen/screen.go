// Package screen is the contract between the console's root model and the packages in tui/screens.
//
// A [Screen] is a numbered tab with one [Section] or a few. A section is a list beside a preview. It reaches the
// rest of the console only through its [Host].
package screen

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/loop"
	"delta/tui/widget"
)

// Screen is a numbered tab. Only Name and Sections are required.
type Screen struct {
	Name     string
	Sections []Section

	// Count is shown in the tab, unless it is zero. Urgent gives it the colour of a warning.
	Count  func() int
	Urgent bool
	// Background runs after every message, whichever screen is shown. It watches what Count needs.
	Background func()
	// Aside is shown below the list where there is room.
	Aside *Aside
	// OffersPause puts the key that pauses claims into the footer. The key itself works everywhere.
	OffersPause bool
}

// Section is one list with its preview. The root model draws it, and handles moving, marking and filtering.
type Section interface {
	// Base comes from the [widget.List] that a section embeds.
	Base() *widget.Rows
	// Load watches the list and every other query that the section shows. It runs after every message, and must
	// not block.
	Load()
	// Preview fills the page for the selected row, and returns its title. It is not called for an empty list.
	Preview(*look.Page) look.Line
	// Empty says what to do next when there is no row.
	Empty(*look.Page)
	// Actions are the section's own keys. It is called often, and for an empty list too.
	Actions() []widget.Action
}

// Aside is a summary of another screen, which takes no keys.
type Aside struct {
	// Load is as in [Section].
	Load func()
	// Draw returns exactly height lines of exactly width cells.
	Draw func(width, height int) []look.Line
	// Opens is the screen that a click leads to.
	Opens *Screen
}

// Host is what a screen may ask of the root model. Use it only on the loop.
type Host interface {
	// Session reads from the daemon.
	Session() *data.Session
	// Run runs a job, and reports in the footer.
	Run(data.Job)
	// Open shows a dialog, bound to the rows of the action that is running. Only a person's own key may lead here.
	Open(widget.Dialog)
	// Push shows a section in place of the present one, until esc.
	Push(Section)
	// Show gives the whole terminal to a view, and Close takes it back.
	Show(Full)
	Close(Full)
	// ShowSuccess and ShowError put a message in the footer for a few seconds.
	ShowSuccess(text string)
	ShowError(text string)
	// Copy puts a text on the clipboard, and shows its start in the footer.
	Copy(text string)
	// Terminal rings the bell, and runs other programs.
	Terminal() *loop.Terminal
	// Links lead to other screens' sections.
	Links() Links
}

// Links are the sections that one screen pushes and another owns, as screens cannot import each other.
type Links interface {
	TaskTree(id protocol.ID, number int64) Section
	TaskPlan(id protocol.ID, number int64) Section
	TaskFacts(protocol.Task) Section
	TaskMemories(protocol.Task) Section
	AgentMemories(protocol.Agent) Section
}
