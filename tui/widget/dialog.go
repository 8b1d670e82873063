package widget

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/loop"
)

// Dialog is a box that takes every key: a [Form], a [Menu], a [Confirm] or a [Notice].
type Dialog interface {
	// opened prepares the dialog, and gives its window a title and a place.
	opened(*window)
	press(*window, tea.KeyMsg)
	// draw fills the page, and returns the lines that must be in sight.
	draw(*look.Page) lineRange
	hints() look.Line
}

type lineRange struct{ from, to int }

// Content writes a part of a dialog or a pane. It is called for each frame.
type Content func(*look.Page)

// Text is content of one plain text.
func Text(text string) Content {
	return func(p *look.Page) { p.Text(look.Plain, text) }
}

// drawAbove writes content, if there is any, and a gap.
func (c Content) drawAbove(p *look.Page) {
	if c != nil {
		c(p)
		p.Gap()
	}
}

// Host is what dialogs need of the root model.
type Host interface {
	// Run runs a job on the present target, and reports in the footer.
	Run(data.Job)
	// RunOn runs a job, and leaves a failure to done, which is called before the job's Then.
	RunOn(target Target, job data.Job, done func(error))
	ShowSuccess(text string)
	ShowError(text string)
	AskForSignIn()
	Terminal() *loop.Terminal
}

// Dialogs is the stack of open dialogs. The last one is shown, and takes the keys.
type Dialogs struct {
	// Target is the rows of the action or dialog that is handling a key. A dialog that opens is bound to them.
	Target Target

	host    Host
	windows []*window
	drafts  map[string][]string // what was typed into cancelled forms
}

// window is an open dialog.
type window struct {
	stack  *Dialogs
	dialog Dialog
	target Target

	title  string
	beside bool // where there is room, it leaves the preview in sight
	wide   bool
	atTop  bool // its height changes as the person types

	err      error // stays in sight, however long the dialog is
	top      int
	scrolled bool // by hand, since the last other key
}

// NewDialogs returns an empty stack.
func NewDialogs(host Host) *Dialogs { return &Dialogs{host: host, drafts: map[string][]string{}} }

// Open shows a dialog above any others.
func (d *Dialogs) Open(dialog Dialog) {
	w := &window{stack: d, dialog: dialog, target: d.Target}
	d.windows = append(d.windows, w)
	dialog.opened(w)
}

// IsOpen reports whether any dialog is open.
func (d *Dialogs) IsOpen() bool { return len(d.windows) > 0 }

// WantsPreview reports whether the dialog on top would leave the preview in sight.
func (d *Dialogs) WantsPreview() bool { return d.IsOpen() && d.topWindow().beside }

// Press gives a key to the dialog on top.
func (d *Dialogs) Press(key tea.KeyMsg) {
	w := d.topWindow()
	w.scrolled = false
	d.Target = w.target
	w.dialog.press(w, key)
}

// Scroll moves the text of the dialog on top.
func (d *Dialogs) Scroll(lines int) { d.topWindow().scroll(lines) }

func (d *Dialogs) topWindow() *window { return d.windows[len(d.windows)-1] }

func (w *window) scroll(lines int) {
	w.top = max(0, w.top+lines)
	w.scrolled = true
}

func (w *window) isOpen() bool { return slices.Contains(w.stack.windows, w) }

func (w *window) close() {
	w.stack.windows = slices.DeleteFunc(w.stack.windows, func(open *window) bool { return open == w })
}

// Dock is the place of a dialog that leaves the preview in sight: over the list, or over its whole column.
type Dock struct{ Width, ListHeight, ColumnHeight int }

// Draw lays the dialog on top over a frame. It is centred if dock is nil. While a job is under way, busy holds
// back the warning that the dialog's rows have gone, as the job itself may have cleared them.
func (d *Dialogs) Draw(frame []look.Line, frameWidth int, dock *Dock, busy bool) {
	const usualWidth, wideWidth = 76, 108
	w := d.topWindow()
	width := min(frameWidth-2, usualWidth)
	if dock != nil {
		width = dock.Width
	} else if w.wide {
		width = min(frameWidth-2, wideWidth)
	}
	box := w.box(width, len(frame), w.target.Gone() && !busy)
	height := len(box.Lines) + 2

	if dock != nil {
		if height <= dock.ListHeight {
			height = dock.ListHeight
		} else {
			height = max(height, dock.ColumnHeight)
		}
		look.Overlay(frame, box.Draw(width, height), 0, 1)
		return
	}
	y := (len(frame) - height) / 2
	if w.atTop {
		y = min(y, len(frame)/6)
	}
	look.Overlay(frame, box.Draw(width, height), (frameWidth-width)/2, y)
}

// box holds as much of the dialog as fits, between a warning and an error that do not scroll.
func (w *window) box(width, frameHeight int, gone bool) look.Box {
	page := look.Page{Width: width - look.BoxMargin - 2, Lines: []look.Line{""}}
	focus := w.dialog.draw(&page)
	page.Gap()

	var warning []look.Line
	if gone {
		warning = []look.Line{GoneWarning()}
	}
	failure := look.Page{Width: page.Width}
	failure.Failure(w.err)
	failure.Lines = failure.Lines[:min(len(failure.Lines), frameHeight/3)]

	room := min(len(page.Lines), frameHeight-4-len(warning)-len(failure.Lines))
	if !w.scrolled {
		w.top = max(w.top, focus.to+1-room)
		w.top = min(w.top, focus.from-1)
	}
	w.top = max(0, min(w.top, len(page.Lines)-room))

	box := look.Box{Title: look.Title.Text(w.title), Foot: w.dialog.hints(), Focused: true}
	for _, line := range slices.Concat(warning, look.Window(page.Lines, w.top, room), failure.Lines) {
		box.Lines = append(box.Lines, " "+line)
	}
	if w.top > 0 {
		box.Corner = look.Hint("pgup", "more")
	} else if room < len(page.Lines) {
		box.Corner = look.Hint("pgdown", "more")
	}
	return box
}
