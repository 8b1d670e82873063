package tui

import (
	"slices"

	"delta/tui/look"
)

const goneNotice = "That is no longer here, so nothing was done"

func (c *console) draw() []look.Line {
	var lines []look.Line
	switch {
	case c.width < leastWidth || c.height < leastHeight:
		return []look.Line{look.Muted.Textf("Delta needs %d×%d", leastWidth, leastHeight).Cut(c.width)}
	case c.link == unstarted:
		lines = each(make([]look.Line, c.height), func(look.Line) look.Line { return look.Spaces(c.width) })
	default:
		lines = c.drawScreen()
	}
	c.drawDialog(lines)
	return lines
}

func (c *console) drawScreen() []look.Line {
	places := c.layout()
	list := c.drawList(c.section(), look.Join("", c.sectionTabs()...), places.list, !c.reading && len(c.dialogs) == 0)
	if places.glance.height > 0 {
		list = append(list, c.drawGlance(places.glance)...)
	}
	body := c.drawPreview(places.preview)
	if c.wide() {
		body = look.Beside(list, body)
	} else {
		body = append(list, body...)
	}
	if len(c.dialogs) > 0 && !c.besidePreview() {
		look.Dim(body, look.Faint)
	} else if c.link == away || c.link == signedOut {
		look.Dim(body, look.Muted)
	}
	lines := append([]look.Line{c.header()}, body...)
	if banner := c.banner(); banner != "" {
		lines = append(lines, banner.Fit(c.width))
	}
	footer := c.footer()
	return append(lines[:c.height-len(footer)], footer...)
}

func (c *console) sectionTabs() (tabs []look.Line) {
	s := c.screens[c.at]
	if len(c.trail) > 0 {
		return []look.Line{look.Muted.Text(s.name+" › ") + look.Title.Text(c.section().list().name)}
	}
	for i, section := range s.sections {
		tab := pick(i == s.at, look.Title, look.Muted).Text(section.list().name)
		if i == s.at && len(s.sections) > 1 {
			tab = look.Title.Text("▸") + tab
		}
		tabs = append(tabs, pick[look.Line](i > 0, "  ", "")+tab)
	}
	return tabs
}

func (c *console) drawList(s section, title look.Line, at area, focused bool) []look.Line {
	r := s.list()
	box := look.Box{Title: title, Focused: focused, Foot: r.position(), Corner: r.note}
	if r.filter != "" {
		box.Corner = look.Dotted(look.Warn.Text("/"+r.filter).Cut(at.width/3), r.note)
	}
	page := look.Page{Width: at.width - look.BoxMargin}
	switch {
	case r.err != nil && c.link == live:
		page.Text(look.Bad, r.err.Error())
	case len(r.ids) > 0:
		box.Flush, page.Lines = true, r.draw(at.width-2, at.height-2, true)
	case !r.loaded:
		page.Add(look.Muted.Text("Loading…"))
	case r.filter != "":
		page.Add(look.Muted.Text("Nothing matches. ") + look.Hint("esc", "clears the filter."))
	default:
		s.empty(&page)
	}
	if box.Lines = page.Lines; !box.Flush && len(page.Lines)+4 <= at.height {
		box.Lines = slices.Insert(page.Lines, 0, "")
	}
	return box.Draw(at.width, at.height)
}

func (r *rows) position() (line look.Line) {
	if len(r.ids) > 0 {
		line = look.Muted.Textf("%d/%d%s", r.cursor+1, len(r.ids), pick(r.more, "+", ""))
	}
	if len(r.marked) > 0 {
		line = look.Dotted(look.Warn.Textf("%d marked", len(r.marked)), line)
	}
	return line
}

// draw sets the header and only the rows that are in sight.
func (r *rows) draw(width, height int, withCursor bool) []look.Line {
	const gutter = 2
	room, inner := max(height-1, 1), width-gutter-1
	r.top = max(0, min(r.top, r.cursor, len(r.ids)-room), r.cursor-room+1)
	var shown [][]look.Line
	for i := r.top; i < min(r.top+room, len(r.ids)); i++ {
		shown = append(shown, r.cells(i))
	}
	columns := look.Grown(r.columns, shown)
	lines := []look.Line{look.Spaces(gutter) + look.Header(columns, inner)}
	for n, cells := range shown {
		i, line, mark := r.top+n, look.Row(columns, cells, inner), look.Line(" ")
		if r.marked[r.ids[i]] {
			mark = look.Warn.Text("•")
		}
		switch {
		case i != r.cursor || !withCursor:
			line = " " + mark + line
		case r.gone:
			line = (look.Muted.Text("▸") + mark + look.Spread(line.In(look.Faint), look.Warn.Text(" gone"), inner) + " ").Highlighted()
		default:
			line = (look.Title.Text("▸") + mark + line + " ").Highlighted()
		}
		lines = append(lines, line)
	}
	return lines
}

func (c *console) drawGlance(at area) []look.Line {
	box := look.Box{Title: look.Muted.Text("Leases"), Lines: []look.Line{"", look.Muted.Text("No agent holds a task.")}}
	if len(c.glance.ids) > 0 {
		box.Flush, box.Lines = true, c.glance.draw(at.width-2, at.height-2, false)
	}
	if hidden := c.leaseCount() - (at.height - 3); hidden > 0 {
		box.Foot = look.Muted.Text(comma(hidden) + " more")
	}
	return box.Draw(at.width, at.height)
}

func (c *console) drawPreview(at area) []look.Line {
	s, box := c.section(), look.Box{Focused: c.reading && len(c.dialogs) == 0}
	r, page := s.list(), look.Page{Width: at.width - look.BoxMargin, Height: at.height - 2}
	if c.wide() {
		page.Lines, page.Height = []look.Line{""}, page.Height-1
	}
	if r.gone {
		page.Add(look.Notice.Text(" gone ") + look.Warn.Text(" This ended or was dealt with elsewhere. ") + look.Hint("esc", "moves on."))
		page.Gap()
	}
	if len(r.ids) > 0 {
		box.Title = s.preview(&page)
	} else if r.loaded && r.filter == "" {
		drawWayAround(&page)
	}
	room := at.height - 2
	r.scroll = max(0, min(r.scroll, len(page.Lines)-room))
	box.Lines = look.Window(page.Lines, r.scroll, room)
	if below := len(page.Lines) - r.scroll - room; below > 0 {
		box.Foot = look.Hint(pick(c.besidePreview(), "pgdown", pick(c.reading, "↓", "J")), count(below, "more line"))
	}
	return box.Draw(at.width, at.height)
}
