package tui

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// keyMap is every key that works now, outside dialogs and the filter. Keys, hints, help and palette all go by it.
type keyMap struct {
	section []widget.Action
	moving  []widget.Action
	screens []widget.Action
	general []widget.Action
}

func (r *root) keyMap() keyMap {
	if view := r.nav.full(); view != nil {
		return r.fullKeyMap(view)
	}
	section := r.nav.section().Actions()
	hasBulk := slices.ContainsFunc(section, func(a widget.Action) bool { return a.OnMarked })
	return keyMap{
		section: r.available(section),
		moving:  r.movingKeys(),
		screens: r.screenKeys(),
		general: r.available(r.generalKeys(hasBulk)),
	}
}

func (k keyMap) all() []widget.Action {
	return slices.Concat(k.section, k.moving, k.screens, k.general)
}

// find returns the action of a key. It is an error for two actions to have one key, as one could never run.
func (k keyMap) find(key string) (widget.Action, bool, error) {
	var bound []widget.Action
	for _, action := range k.all() {
		if slices.Contains(action.Keys, key) {
			bound = append(bound, action)
		}
	}
	switch len(bound) {
	case 0:
		return widget.Action{}, false, nil
	case 1:
		return bound[0], true, nil
	}
	return widget.Action{}, false, fmt.Errorf("the key %s is bound to both %q and %q", widget.KeyName(key), bound[0].Label, bound[1].Label)
}

// available leaves out what this console may not do, and disables what needs a row when there is none.
func (r *root) available(actions []widget.Action) []widget.Action {
	rows := r.nav.rows()
	hasRow := rows.Len() > 0 && !rows.Gone()
	kept := make([]widget.Action, 0, len(actions))
	for _, action := range actions {
		if action.Writes && r.session.ReadOnly() {
			continue
		}
		kept = append(kept, action.If(hasRow || !action.NeedsRow))
	}
	return kept
}

func (r *root) movingKeys() []widget.Action {
	const farthest = 1 << 24
	panes := r.layout()
	page := max(panes.list.height-4, 1)
	halfPreview := max(panes.preview.height/2, 1)
	scroll := func(lines int) func() {
		return func() { r.nav.scrollPreview(lines) }
	}
	move := func(lines int) func() {
		if r.nav.reading {
			return scroll(lines)
		}
		return func() { r.nav.rows().MoveBy(lines) }
	}
	return []widget.Action{
		widget.Key("down", "down", move(1)).Or("j"),
		widget.Key("up", "up", move(-1)).Or("k"),
		widget.Key("pgdown", "a page down", move(page)).Or("ctrl+f"),
		widget.Key("pgup", "a page up", move(-page)).Or("ctrl+b"),
		widget.Key("g", "to the top", move(-farthest)).Or("home"),
		widget.Key("G", "to the end", move(farthest)).Or("end"),
		widget.Key("right", "read the preview", func() { r.nav.reading = true }),
		widget.Key("left", "back to the list", func() { r.nav.reading = false }).Or("h"),
		widget.Key("z", "zoom the pane, and back", func() { r.nav.zoomed = !r.nav.zoomed }),
		widget.Key("J", "preview down", scroll(halfPreview)).Or("ctrl+d"),
		widget.Key("K", "preview up", scroll(-halfPreview)).Or("ctrl+u"),
		widget.Key("tab", "next list", r.nav.next).Or("]"),
		widget.Key("shift+tab", "previous list", r.nav.previous).Or("["),
	}
}

func (r *root) screenKeys() []widget.Action {
	var actions []widget.Action
	for i, s := range r.nav.screens {
		actions = append(actions, widget.Key(strconv.Itoa(i+1), s.Name, func() { r.nav.showScreen(s) }))
	}
	return actions
}

func (r *root) generalKeys(hasBulk bool) []widget.Action {
	rows := r.nav.rows()
	filterLabel := "filter"
	if rows.SearchHint != "" {
		filterLabel = "search"
	}
	return []widget.Action{
		r.pauseKey(),
		widget.Key("/", filterLabel, r.startFilter),
		widget.Key(":", "commands", r.openPalette),
		widget.Key("?", "help", r.openHelp),
		widget.Key("esc", "back", r.nav.back).Unlisted(),
		widget.RowWriteKey(" ", "mark the row", rows.ToggleMark).If(hasBulk).Unlisted(),
		widget.RowKey("y", "copy", func() { r.Copy(rows.CopyText()) }).Unlisted(),
		widget.WriteKey("N", "new task", func() { r.Open(taskview.CreateForm(r.host, "")) }).Unlisted(),
		widget.Key("#", "go to a task", func() { taskview.AskForNumber(r.host) }).Unlisted(),
		widget.Key("L", "sign in again", r.AskForSignIn).If(r.session.State() == data.SignedOut).Unlisted(),
		widget.Key("q", "quit", r.askToQuit).Or("ctrl+c").Unlisted(),
	}
}

func (r *root) askToQuit() {
	drafts := r.session.DraftCount()
	if drafts == 0 {
		r.quit()
		return
	}
	r.Open(&widget.Confirm{
		Title: "Quit",
		Body:  widget.Text("You would lose " + look.Count(drafts, "draft comment") + " on code."),
		Job:   data.Job{Run: func(context.Context, protocol.Invoker) error { return nil }, Then: r.quit},
	})
}

func (r *root) pauseKey() widget.Action {
	action := widget.WriteKey("P", "pause claims", r.pauseClaims)
	if r.session.Stats.Claims.Value.Paused {
		action = widget.WriteKey("P", "resume claims", r.resumeClaims)
	}
	action.Secondary = !r.nav.screen().OffersPause || r.nav.isPushed()
	return action
}

func (h *host) pauseClaims() {
	h.Open(&widget.Confirm{
		Title: "Pause all claims",
		Body:  widget.Text("No agent gets a new task until you resume. Live leases go on."),
		Job:   data.Write(protocol.ClaimsPause, protocol.None{}, "Paused claims"),
	})
}

func (h *host) resumeClaims() {
	h.Run(data.Write(protocol.ClaimsResume, protocol.None{}, "Tasks are handed out again"))
}
