package tui

import (
	"slices"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
)

// typed splits keys that arrived in one read, so that each does what it would have done alone.
func (c *console) typed(key tea.KeyMsg) {
	if key.Type != tea.KeyRunes {
		c.press(key)
		return
	}
	if key.Paste {
		key.Runes = []rune(protocol.Printable(string(key.Runes)))
		c.press(key)
		return
	}
	for _, r := range protocol.Printable(string(key.Runes)) {
		c.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}, Alt: key.Alt})
		if len(key.Runes) > 1 && c.link != unstarted && !c.filtering {
			c.load()
		}
	}
}

func (c *console) press(key tea.KeyMsg) {
	switch {
	case key.Type == tea.KeyCtrlC:
		c.quit()
	case len(c.dialogs) > 0:
		c.pressInDialog(key)
	case c.filtering:
		c.pressInFilter(key)
	case c.link != unstarted:
		actions := slices.Concat(c.sectionActions(), c.moves(), c.screenKeys(), c.generalActions())
		bound := func(a action) bool { return slices.Contains(a.keys, key.String()) }
		if i := slices.IndexFunc(actions, func(a action) bool { return bound(a) && !a.off }); i >= 0 {
			c.run(actions[i])
		} else if c.section().list().gone && slices.ContainsFunc(actions, func(a action) bool { return bound(a) && a.onRow }) {
			c.complain(goneNotice)
		}
	}
}

func (c *console) run(a action) {
	c.flash, c.target = flash{}, c.section().list().targetOf(a)
	a.run()
}

func (c *console) quit() { c.commands = append(c.commands, tea.Quit) }

func (c *console) pressInFilter(key tea.KeyMsg) {
	r := c.section().list()
	switch key.Type {
	case tea.KeyEsc:
		r.filter, c.filtering = "", false
	case tea.KeyEnter, tea.KeyDown, tea.KeyUp:
		c.filtering = false
	default:
		c.filterInput, _ = c.filterInput.Update(key)
		r.filter = c.filterInput.Value()
	}
}

// offered leaves out what this console may not do, and switches off what needs a row.
func (c *console) offered(actions ...action) []action {
	r := c.section().list()
	actions = slices.DeleteFunc(actions, func(a action) bool { return a.changes && c.options.ReadOnly })
	return each(actions, func(a action) action { return a.when(!a.onRow || len(r.ids) > 0 && !r.gone) })
}

func (c *console) sectionActions() []action { return c.offered(c.section().actions()...) }

func (c *console) moves() []action {
	r, places := c.section().list(), c.layout()
	page := max(places.list.height-4, 1)
	scroll := func(lines int) func() { return func() { c.scrollPreview(lines) } }
	move := func(lines int) func() {
		if c.reading {
			return scroll(lines)
		}
		return func() { r.moveTo(r.cursor + lines) }
	}
	const farthest = 1 << 24
	return []action{
		goes("down", "down", move(1)).or("j"),
		goes("up", "up", move(-1)).or("k"),
		goes("pgdown", "a page down", move(page)).or("ctrl+f"),
		goes("pgup", "a page up", move(-page)).or("ctrl+b"),
		goes("g", "to the top", move(-farthest)).or("home"),
		goes("G", "to the end", move(farthest)).or("end"),
		goes("right", "read the preview", func() { c.reading = true }).or("l"),
		goes("left", "back to the list", func() { c.reading = false }).or("h"),
		goes("J", "preview down", scroll(max(places.preview.height/2, 1))).or("ctrl+d"),
		goes("K", "preview up", scroll(-max(places.preview.height/2, 1))).or("ctrl+u"),
		goes("tab", "next list", func() { c.cycle(1) }).or("]"),
		goes("shift+tab", "previous list", func() { c.cycle(-1) }).or("["),
	}
}

// scrollPreview may pass the end; drawing, which knows the length, brings it back.
func (c *console) scrollPreview(lines int) {
	r := c.section().list()
	r.scroll = max(0, r.scroll+lines)
}

// cycle goes through every section of every screen.
func (c *console) cycle(by int) {
	at, section := c.at, c.screens[c.at].at+by
	if section < 0 || section >= len(c.screens[at].sections) {
		at = (at + by + len(c.screens)) % len(c.screens)
		section = pick(by > 0, 0, len(c.screens[at].sections)-1)
	}
	c.show(at, section)
}

func (c *console) screenKeys() (actions []action) {
	for i, s := range c.screens {
		actions = append(actions, goes(strconv.Itoa(i+1), s.name, func() { c.show(i, s.at) }))
	}
	return actions
}

func (c *console) generalActions() []action {
	r := c.section().list()
	markable := slices.ContainsFunc(c.section().actions(), func(a action) bool { return a.bulk })
	pause := does("P", pick(c.pulse.claims.value.Paused, "resume claims", "pause claims"), c.pulse.togglePause)
	pause.minor = c.section() != section(c.leases)
	return c.offered(
		pause,
		goes("/", pick(r.searches == "", "filter", "search"), c.startFilter),
		goes(":", "commands", c.openPalette),
		goes("?", "help", c.openHelp),
		goes("esc", "back", c.back).quietly(),
		alters(" ", "mark the row", r.toggleMark).when(markable).quietly(),
		opens("y", "copy", func() { c.copy(r.text(r.cursor)) }).quietly(),
		does("N", "new task", func() { c.newTaskForm("").open() }).quietly(),
		goes("#", "go to a task", c.askForTask).quietly(),
		goes("L", "sign in again", c.askForSignIn).when(c.link == signedOut).quietly(),
		goes("q", "quit", c.quit).or("ctrl+c").quietly(),
	)
}

func (c *console) startFilter() {
	c.filtering, c.reading = true, false
	c.filterInput.SetValue(c.section().list().filter)
	c.filterInput.CursorEnd()
	c.filterInput.Focus()
}

func (c *console) back() {
	switch r := c.section().list(); {
	case c.reading:
		c.reading = false
	case len(r.marked) > 0:
		clear(r.marked)
	case r.filter != "":
		r.filter = ""
	case len(c.trail) > 0:
		c.trail = c.trail[:len(c.trail)-1]
		c.section().list().revisit()
	case r.gone:
		r.revisit()
	}
}
