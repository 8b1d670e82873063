package review

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/diff"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/widget"
)

// comment is a draft, or one that an earlier review sent.
type comment struct {
	protocol.LineComment
	byline look.Line
	draft  int // its index, or -1
}

func (v *view) comments() []comment {
	var comments []comment
	lastReviewed := 0
	for _, sent := range v.task.Comments {
		if sent.Lines != nil {
			lastReviewed = max(lastReviewed, sent.Lines.Run)
		}
	}
	for _, sent := range v.task.Comments {
		if sent.Lines != nil && sent.Lines.Run == lastReviewed {
			byline := render.Actor(sent.By) + look.Muted.Textf(" on run %d", sent.Lines.Run).If(sent.Lines.Run > 0)
			comments = append(comments, comment{protocol.LineComment{Lines: *sent.Lines, Text: sent.Content}, byline, -1})
		}
	}
	for i, draft := range v.progress.Drafts {
		comments = append(comments, comment{draft, look.Human.Cell("draft"), i})
	}
	return comments
}

// commentsByFile adds to the document any file that has a comment and no diff: the agent may have passed it over.
func (v *view) commentsByFile(d *document) map[*file][]comment {
	byFile := map[*file][]comment{}
	for _, c := range v.comments() {
		index := slices.IndexFunc(d.files, func(f *file) bool { return protocol.Storable(f.Path) == c.File })
		if index < 0 {
			index = slices.IndexFunc(d.files, func(f *file) bool { return f.Status == diff.Renamed && f.OldPath == c.File })
		}
		if index < 0 {
			index = len(d.files)
			untouched := &diff.File{Path: c.File, Status: diff.Modified}
			d.files = append(d.files, &file{File: untouched, untouched: true, digest: sha256.Sum256([]byte(c.File))})
		}
		byFile[d.files[index]] = append(byFile[d.files[index]], c)
	}
	return byFile
}

// placeComments returns the rows of a file's comments, by the line that they follow. One whose code is not in sight
// follows the title, and quotes that code.
func (v *view) placeComments(f *file, comments []comment, width int) map[int][]textLine {
	const indent, widest = 3, 100
	if len(comments) == 0 {
		return nil
	}
	rows := map[int][]textLine{}
	for _, c := range comments {
		// Since the last review, the lines that were commented on are the old ones.
		line := findLines(f, c.Lines, c.Old || v.showsSince && c.draft < 0)
		page := look.Page{Width: min(width-indent-2, widest)}
		page.Add(look.Dotted(c.byline, pathLine(look.Muted, c.Place())))
		if line < 0 && c.Code != "" {
			quoteCode(&page, v.voice(), c.Code)
		}
		page.Quote(look.Human, "", c.Text)
		for _, text := range page.Lines {
			rows[line] = append(rows[line], textLine{Line: look.Spaces(indent) + text, isComment: true, draft: c.draft})
		}
	}
	return rows
}

// findLines returns the index of the last line of a place, or -1. It goes by the code, as numbers move between attempts.
func findLines(f *file, place protocol.Lines, old bool) int {
	if f.folded || place.Line == 0 {
		return -1
	}
	first, _, _ := strings.Cut(place.Code, "\n")
	found, distance := -1, 0
	for i := range f.Lines {
		n := numberOn(&f.Lines[i], old)
		if n == 0 {
			continue
		}
		away := max(n-place.Line, place.Line-n)
		isSame := protocol.Shorten(protocol.Storable(f.Lines[i].Text), protocol.MaxContent) == first
		// A line such as "}" is everywhere, and a comment made through the API may have no code.
		const telling = 4
		matches := away == 0 && (isSame || place.Code == "") || isSame && len(strings.TrimSpace(first)) >= telling
		if matches && (found < 0 || away < distance) {
			found, distance = i, away
		}
	}
	if found < 0 {
		return -1
	}
	last := numberOn(&f.Lines[found], old) + max(place.EndLine-place.Line, 0)
	for i := found + 1; i < len(f.Lines); i++ {
		if n := numberOn(&f.Lines[i], old); n > 0 && n <= last {
			found = i
		}
	}
	return found
}

func numberOn(line *diff.Line, old bool) int {
	switch {
	case line.Kind == diff.Gap:
		return 0
	case old:
		return line.Old
	}
	return line.New
}

func quoteCode(p *look.Page, voice look.Voice, code string) {
	const most = 6
	lines := strings.Split(code, "\n")
	p.Behind(voice, func(inner *look.Page) {
		for _, line := range lines[:min(len(lines), most)] {
			inner.Row(voice.Bare(diff.Show(line).Text))
		}
		if len(lines) > most {
			inner.Row(look.Muted.Text("and " + look.Count(len(lines)-most, "more line")))
		}
	})
}

func (v *view) switchSelecting() {
	v.selecting = !v.selecting
	v.anchor = v.shown().cursor
}

// selection is the rows that a comment would be on. It stays within the file in which it began.
func (v *view) selection() (first, last int) {
	d := v.shown()
	if !v.selecting {
		return d.cursor, d.cursor
	}
	index := d.fileAt(v.anchor)
	end := len(d.rows)
	if index+1 < len(d.starts) {
		end = d.starts[index+1]
	}
	return max(min(v.anchor, d.cursor), d.starts[index]), min(max(v.anchor, d.cursor), end-1)
}

func (v *view) isSelected(row int) bool {
	first, last := v.selection()
	return row >= first && row <= last
}

// selectedLines is the whole file where no code is selected. Of removed and added lines, it takes the added.
func (v *view) selectedLines() protocol.Lines {
	d := v.shown()
	first, last := v.selection()
	f := d.files[d.rows[first].file]
	var lines []*diff.Line
	for i := first; i <= last; i++ {
		index := d.rows[i].line(v.onOldSide)
		if index >= 0 && f.Lines[index].Kind != diff.Gap && (len(lines) == 0 || lines[len(lines)-1] != &f.Lines[index]) {
			lines = append(lines, &f.Lines[index])
		}
	}
	hasAdded := slices.ContainsFunc(lines, func(line *diff.Line) bool { return line.Kind == diff.Added })
	hasRemoved := slices.ContainsFunc(lines, func(line *diff.Line) bool { return line.Kind == diff.Removed })
	isOld := hasRemoved && !hasAdded

	place := protocol.Lines{File: protocol.Storable(f.Path), Old: isOld}
	var code []string
	for _, line := range lines {
		n := numberOn(line, isOld)
		if n == 0 && f.Status != diff.Unparsed {
			continue
		}
		code = append(code, line.Text)
		if place.Line == 0 {
			place.Line = n
		} else {
			place.EndLine = n
		}
	}
	place.Code = protocol.Shorten(protocol.Storable(strings.Join(code, "\n")), protocol.MaxContent)
	if isOld && v.showsSince { // such numbers are neither the base's nor the head's, so the code must speak alone
		return protocol.Lines{File: place.File, Code: place.Code}
	}
	return place
}

// draftHere is the index of the draft under the cursor, or -1.
func (v *view) draftHere() int {
	if !v.hasRows() {
		return -1
	}
	r := &v.shown().rows[v.shown().cursor]
	if r.kind != textRow || !r.text.isComment {
		return -1
	}
	return r.text.draft
}

func (v *view) writeComment() {
	draft := protocol.LineComment{Lines: v.selectedLines()}
	index := v.draftHere()
	if index >= 0 && !v.selecting {
		draft = v.progress.Drafts[index]
	} else {
		index = len(v.progress.Drafts)
	}
	if index >= protocol.MaxLineComments {
		v.host.ShowError(fmt.Sprintf("One review may have %d comments; send these first", protocol.MaxLineComments))
		return
	}
	text := widget.AreaField("", draft.Text, "The agent gets this with the file, the line and the code.")
	keep := func() data.Job {
		draft.Text = text.Text()
		problem := draft.Validate()
		return data.Job{
			Run:  func(context.Context, protocol.Invoker) error { return problem },
			Then: func() { v.setDraft(index, draft) },
		}
	}
	v.host.Open(&widget.Form{
		Title:  "Comment on " + diff.Show(draft.Place()).Text,
		Verb:   "keep as a draft",
		Intro:  func(p *look.Page) { quoteCode(p, v.voice(), draft.Code) },
		Fields: []*widget.Field{text},
		Submit: keep,
		Draft:  fmt.Sprint("comment on ", v.id, draft.Place()),
	})
}

func (v *view) setDraft(index int, draft protocol.LineComment) {
	if index < len(v.progress.Drafts) {
		v.progress.Drafts[index] = draft
	} else {
		v.progress.Drafts = append(v.progress.Drafts, draft)
	}
	v.version++
}

func (v *view) dropDraft() {
	index := v.draftHere()
	v.progress.Drafts = slices.Delete(v.progress.Drafts, index, index+1)
	v.version++
}
