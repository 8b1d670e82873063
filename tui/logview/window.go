package logview

import (
	"strconv"

	"delta/tui/look"
)

// position is a row of a line, which may take several.
type position struct{ line, row int }

func (p position) before(other position) bool {
	return p.line < other.line || p.line == other.line && p.row < other.row
}

// window is the part of a log that is in sight.
type window struct {
	log           *pagedLog
	voice         look.Voice
	width, height int
	top           position
	following     bool

	search look.Search
	match  int  // the line that was found last, or -1
	hunt   hunt // under way if its step is not 0
}

// hunt is a search that goes on from one page to the next as they come.
type hunt struct{ next, step, searched int }

func newWindow(log *pagedLog, voice look.Voice) *window {
	return &window{log: log, voice: voice, following: true, match: -1}
}

func (w *window) rows(index int) []look.Line {
	text, held := w.log.line(index)
	shown := w.search.Mark(look.Plain, text)
	if !held {
		shown = look.Faint.Text("…")
	}
	style := look.Faint
	if index == w.match {
		style = look.Warn
	}
	digits := len(strconv.Itoa(w.log.length()))
	page := look.Page{Width: w.width}
	page.Indented(style.Textf(" %*d ", digits, index+1), look.Spaces(digits+2), func(beside *look.Page) {
		beside.Behind(w.voice, func(inner *look.Page) { inner.Lines = shown.Chop(inner.Width) })
	})
	return page.Lines
}

// moved returns the position that is some rows further down, or up, within the log.
func (w *window) moved(from position, rows int) position {
	to := position{from.line, from.row + rows}
	for to.row < 0 && to.line > 0 {
		to.line--
		to.row += len(w.rows(to.line))
	}
	for to.line < w.log.length() && to.row >= len(w.rows(to.line)) {
		to.row -= len(w.rows(to.line))
		to.line++
	}
	to.row = max(to.row, 0)
	return to
}

// end is the top of the last screenful.
func (w *window) end() position { return w.moved(position{line: w.log.length()}, -w.height) }

// keepWithin leaves no blank rows below a log that is long enough to fill the window.
func (w *window) keepWithin() (atEnd bool) {
	if w.top.line+w.height < w.log.length() {
		return false // known without reading the last page
	}
	end := w.end()
	if w.top.before(end) {
		return false
	}
	w.top = end
	return true
}

func (w *window) scroll(rows int) {
	w.top = w.moved(w.top, rows)
	w.following = w.keepWithin() && rows > 0
}

func (w *window) toStart() {
	w.top = position{}
	w.following = false
}

func (w *window) draw() []look.Line {
	if w.following {
		w.top = w.end()
	}
	var lines []look.Line
	for index := w.top.line; index < w.log.length() && len(lines) < w.top.row+w.height; index++ {
		lines = append(lines, w.rows(index)...)
	}
	return look.Window(lines, w.top.row, w.height)
}

// find begins to look for the next match, or with a step of -1 for the one before.
func (w *window) find(step int) {
	start := w.top.line
	if w.match >= w.top.line && w.match < w.top.line+w.height {
		start = w.match + step
	}
	w.hunt = hunt{next: start, step: step}
}

// goOnHunting searches the pages that are held. It reports whether it has been through the whole log in vain.
func (w *window) goOnHunting() (inVain bool) {
	h := &w.hunt
	for h.step != 0 {
		if (h.next < 0 || h.next >= w.log.length()) && !w.log.caughtUp {
			return false
		}
		if h.searched >= w.log.length() {
			*h = hunt{}
			return true
		}
		h.next = (h.next + w.log.length()) % w.log.length()
		lines, first := w.log.around(h.next)
		if lines == nil {
			return false
		}
		for ; h.next >= first && h.next < first+len(lines); h.next += h.step {
			h.searched++
			if w.search.In(lines[h.next-first]) {
				w.showMatch(h.next)
				return false
			}
		}
	}
	return false
}

func (w *window) showMatch(line int) {
	w.hunt = hunt{}
	w.match = line
	w.following = false
	w.top = w.moved(position{line: line}, -w.height/3)
	w.keepWithin()
}
