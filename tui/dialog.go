package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"delta/tui/look"
)

// dialog is a box that takes every key. Only a person's own key opens one.
type dialog interface {
	base() *window
	press(tea.KeyMsg)
	// draw fills the page, and returns the lines that must be in sight.
	draw(*look.Page) (from, to int)
	hints() look.Line
}

// window is what all dialogs share.
type window struct {
	*shell
	title  string
	intro  func(*look.Page) // may be nil
	on     target
	beside bool // where there is room, it leaves the preview in sight
	broad  bool
	atTop  bool // its height changes as the person types

	err      error // stays in sight, however long the dialog is
	top      int
	scrolled bool // by hand, since the last other key
}

func (w *window) base() *window { return w }

func (w *window) scrollBy(lines int) { w.top, w.scrolled = max(0, w.top+lines), true }

func (w *window) drawIntro(p *look.Page) {
	if w.intro != nil {
		w.intro(p)
		p.Gap()
	}
}

func sentence(text string) func(*look.Page) {
	return func(p *look.Page) { p.Text(look.Plain, text) }
}

func (sh *shell) openDialog(d dialog) {
	d.base().on = sh.target
	sh.dialogs = append(sh.dialogs, d)
}

func (sh *shell) closeDialog(d dialog) {
	sh.dialogs = slices.DeleteFunc(sh.dialogs, func(open dialog) bool { return open == d })
}

func (sh *shell) topDialog() dialog { return sh.dialogs[len(sh.dialogs)-1] }

func (c *console) pressInDialog(key tea.KeyMsg) {
	d := c.topDialog()
	switch w := d.base(); key.Type {
	case tea.KeyPgDown, tea.KeyPgUp:
		lines := pick(key.Type == tea.KeyPgUp, -c.height/2, c.height/2)
		if w.scrollBy(lines); c.besidePreview() {
			c.scrollPreview(lines)
		}
	default:
		w.scrolled, c.target = false, w.on
		d.press(key)
	}
}

func (c *console) besidePreview() bool {
	return len(c.dialogs) > 0 && c.wide() && c.topDialog().base().beside
}

func (c *console) drawDialog(lines []look.Line) {
	if len(c.dialogs) == 0 {
		return
	}
	d := c.topDialog()
	w, width := d.base(), min(c.width-2, pick(d.base().broad, 108, 76))
	if c.besidePreview() {
		width = c.layout().list.width
	}
	page := look.Page{Width: width - look.BoxMargin - 2, Lines: []look.Line{""}}
	from, to := d.draw(&page)
	page.Gap()
	var fixed []look.Line
	if w.on.gone() && c.working == 0 {
		fixed = []look.Line{look.Notice.Text(" gone ") + look.Warn.Text(" This ended or was dealt with elsewhere.")}
	}
	failure := look.Page{Width: page.Width}
	drawFailure(&failure, w.err)
	failure.Lines = failure.Lines[:min(len(failure.Lines), c.height/3)]
	room := min(len(page.Lines), c.height-4-len(fixed)-len(failure.Lines))
	if !w.scrolled {
		w.top = min(max(w.top, to+1-room), max(from-1, 0))
	}
	w.top = max(0, min(w.top, len(page.Lines)-room))
	box := look.Box{Title: look.Title.Text(w.title), Foot: d.hints(), Focused: true}
	box.Lines = each(slices.Concat(fixed, look.Window(page.Lines, w.top, room), failure.Lines), func(line look.Line) look.Line { return " " + line })
	if room < len(page.Lines) {
		box.Corner = look.Hint(pick(w.top == 0, "pgdown", "pgup"), "more")
	}
	height := len(box.Lines) + 2
	x, y := (c.width-width)/2, (c.height-height)/2
	if c.besidePreview() {
		places := c.layout()
		x, y, height = 0, 1, max(height, pick(height <= places.list.height, places.list, places.preview).height)
	} else if w.atTop {
		y = min(y, c.height/6)
	}
	look.Overlay(lines, box.Draw(width, height), x, y)
}

// confirmation asks before a job that cannot be undone.
type confirmation struct {
	window
	job job
}

func (sh *shell) confirm(title string, what func(*look.Page), j job) {
	sh.openDialog(&confirmation{window{shell: sh, title: title + "?", intro: what}, j})
}

func (d *confirmation) press(key tea.KeyMsg) {
	switch key.String() {
	case "y", "Y":
		if d.closeDialog(d); d.on.gone() {
			d.complain(goneNotice)
		} else {
			d.perform(d.job)
		}
	case "n", "N", "esc", "q":
		d.closeDialog(d)
	}
}

func (d *confirmation) draw(p *look.Page) (from, to int) {
	d.drawIntro(p)
	return 0, 0
}

func (d *confirmation) hints() look.Line { return look.Hint("y", "yes") + "  " + look.Hint("n", "no") }

// notice shows a text until it is closed.
type notice struct {
	window
	secret string // what y copies, if anything
}

func (sh *shell) inform(title string, body func(*look.Page)) *notice {
	d := &notice{window: window{shell: sh, title: title, intro: body}}
	sh.dialogs = append(sh.dialogs, d)
	return d
}

func (d *notice) press(key tea.KeyMsg) {
	switch d.scrolled = true; key.String() {
	case "down", "j":
		d.scrollBy(1)
	case "up", "k":
		d.scrollBy(-1)
	case "y":
		if d.secret != "" {
			d.tell(ansi.SetSystemClipboard(d.secret))
			d.say("Copied")
		}
	case "esc", "enter", "q", "?":
		d.closeDialog(d)
	}
}

func (d *notice) draw(p *look.Page) (from, to int) {
	d.drawIntro(p)
	return 0, 0
}

func (d *notice) hints() look.Line {
	return look.Join("  ", pick(d.secret == "", "", look.Hint("y", "copy")), look.Hint("esc", "close"))
}
