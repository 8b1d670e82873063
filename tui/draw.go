package tui

import (
	"slices"

	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/widget"
)

func (r *root) draw() []look.Line {
	if r.width < minWidth || r.height < minHeight {
		return []look.Line{look.Muted.Textf("Delta needs %d×%d", minWidth, minHeight).Cut(r.width)}
	}
	panes := r.layout()
	var frame []look.Line
	if r.signedIn() {
		frame = r.drawScreen(panes)
	} else {
		frame = slices.Repeat([]look.Line{look.Spaces(r.width)}, r.height)
	}
	if !r.dialogs.IsOpen() {
		return frame
	}
	var dock *widget.Dock
	if r.dialogBesidePreview() {
		dock = &widget.Dock{Width: panes.list.width, ListHeight: panes.list.height, ColumnHeight: panes.preview.height}
	}
	r.dialogs.Draw(frame, r.width, dock, r.session.Busy())
	return frame
}

func (r *root) drawScreen(panes layout) []look.Line {
	var header, body []look.Line
	if view := r.nav.full(); view != nil {
		body = r.drawFull(view)
	} else {
		header = []look.Line{r.header()}
		body = r.drawPanes(panes)
	}
	state := r.session.State()
	if r.dialogs.IsOpen() && !r.dialogBesidePreview() {
		look.Dim(body, look.Faint)
	} else if state == data.Away || state == data.SignedOut {
		look.Dim(body, look.Muted)
	}
	frame := slices.Concat(header, body)
	if banner := r.banner(); banner != "" {
		frame = append(frame, banner.Fit(r.width))
	}
	footer := r.footer()
	return append(frame[:r.height-len(footer)], footer...)
}

func (r *root) drawPanes(panes layout) []look.Line {
	if panes.list.height == 0 {
		return r.drawPreview(panes.preview)
	}
	left := r.drawList(panes.list)
	if panes.preview.height == 0 {
		return left
	}
	if panes.aside.height > 0 {
		left = append(left, r.nav.screen().Aside.Draw(panes.aside.width, panes.aside.height)...)
	}
	preview := r.drawPreview(panes.preview)
	if r.wide() {
		return look.Beside(left, preview)
	}
	return append(left, preview...)
}

// sectionTabs are the parts of the list's title.
func (n *navigation) sectionTabs() []look.Line {
	current := n.screen()
	if n.isPushed() {
		return []look.Line{look.Muted.Text(current.Name+" › ") + look.Title.Text(n.rows().Name)}
	}
	var tabs []look.Line
	for i, section := range current.Sections {
		name := section.Base().Name
		tab := look.Muted.Text(name)
		if i == n.sections[n.current] {
			tab = look.Title.Text("▸").If(len(current.Sections) > 1) + look.Title.Text(name)
		}
		tabs = append(tabs, look.Spaces(2).If(i > 0)+tab)
	}
	return tabs
}

func (r *root) drawList(at area) []look.Line {
	rows := r.nav.rows()
	box := look.Box{
		Title:   look.Join("", r.nav.sectionTabs()...),
		Corner:  rows.Note,
		Foot:    rows.Position(),
		Focused: !r.nav.reading && !r.dialogs.IsOpen(),
	}
	if rows.Filter != "" {
		box.Corner = look.Dotted(look.Warn.Text("/"+rows.Filter).Cut(at.width/3), rows.Note)
	}
	page := look.Page{Width: at.width - look.BoxMargin}
	switch {
	case rows.Err() != nil && r.session.State() == data.Live:
		page.Text(look.Bad, rows.Err().Error())
	case rows.Len() > 0:
		box.Flush = true
		box.Lines = rows.Draw(at.width-2, at.height-2, true)
		return box.Draw(at.width, at.height)
	case !rows.Loaded():
		page.Add(look.Muted.Text("Loading…"))
	case rows.Filter != "":
		page.Add(look.Muted.Text("Nothing matches. ") + look.Hint("esc", "clears the filter."))
	default:
		r.nav.section().Empty(&page)
	}
	box.Lines = page.Lines
	if len(page.Lines)+4 <= at.height {
		box.Lines = slices.Insert(page.Lines, 0, "")
	}
	return box.Draw(at.width, at.height)
}

func (r *root) drawPreview(at area) []look.Line {
	rows := r.nav.rows()
	room := at.height - 2
	box := look.Box{Focused: r.nav.reading && !r.dialogs.IsOpen()}
	page := look.Page{Width: at.width - look.BoxMargin, Height: room}
	if r.wide() {
		page.Lines = []look.Line{""}
		page.Height--
	}
	if rows.Gone() {
		page.Add(widget.GoneWarning() + " " + look.Hint("esc", "moves on."))
		page.Gap()
	}
	if rows.Len() > 0 {
		box.Title = r.nav.section().Preview(&page)
	} else if rows.Loaded() && rows.Filter == "" {
		drawFirstSteps(&page, len(r.nav.screens))
	}
	rows.PreviewTop = max(0, min(rows.PreviewTop, len(page.Lines)-room))
	box.Lines = look.Window(page.Lines, rows.PreviewTop, room)
	if below := len(page.Lines) - rows.PreviewTop - room; below > 0 {
		box.Foot = look.Hint(r.previewScrollKey(), look.Count(below, "more line"))
	}
	return box.Draw(at.width, at.height)
}

func (r *root) previewScrollKey() string {
	switch {
	case r.dialogBesidePreview():
		return "pgdown"
	case r.nav.reading:
		return "↓"
	}
	return "J"
}
