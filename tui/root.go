package tui

import (
	"time"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"delta/tui/data"
	"delta/tui/loop"
	"delta/tui/widget"
)

// root is the model that Bubble Tea runs.
type root struct {
	*host
	painter    painter
	attendance attendance

	width, height int
	filter        textinput.Model // focused while the person types a filter
	firstListUp   bool            // some list has had a reply
}

func newRoot(h *host) *root {
	return &root{host: h, painter: painter{terminal: h.terminal}, filter: widget.NewInput()}
}

// Init implements [tea.Model].
func (r *root) Init() tea.Cmd { return r.afterMessage() }

// Update implements [tea.Model].
func (r *root) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	changed := true
	switch m := message.(type) {
	case tea.WindowSizeMsg:
		r.width = m.Width
		r.height = m.Height
	case tea.KeyMsg:
		r.noteKey()
		r.handleKeys(m)
	case tea.MouseMsg:
		r.handleMouse(m)
	case loop.Callback:
		m()
	case loop.TimerMsg:
		r.loop.TimerFired(m)
		// Within one second no countdown moves, so the timer only starts a fetch.
		changed = r.session.Busy() || r.painter.paintedAt.Unix() != time.Now().Unix()
	case data.StreamMsg:
		// Events only make queries stale; the picture changes when a reply comes.
		before := r.session.State()
		r.session.Apply(m)
		changed = r.session.State() != before
	}
	if changed {
		r.painter.invalidate()
	}
	return r, r.afterMessage()
}

// View implements [tea.Model].
func (r *root) View() string { return r.painter.view(r.draw) }

func (r *root) signedIn() bool { return r.session.State() != data.NotStarted }

// afterMessage lets all that is on screen ask for its data, and hands over the commands.
func (r *root) afterMessage() tea.Cmd {
	if r.signedIn() {
		r.attendOnOpening()
		r.load()
		r.loop.WakeAt(time.Now().Truncate(time.Second).Add(time.Second)) // countdowns and ages
	}
	if r.session.Busy() {
		r.loop.WakeAt(time.Now().Add(spinnerStep))
	}
	return r.loop.Flush()
}

func (r *root) load() {
	r.session.BeginPass()
	for _, s := range r.nav.screens {
		if s.Background != nil {
			s.Background()
		}
	}
	r.session.Directory.Watch(r.session)
	if view := r.nav.full(); view != nil {
		r.session.Stats.Watch(true)
		view.Load(max(r.width, minWidth), r.fullHeight())
		return
	}
	r.nav.section().Load()
	if r.nav.rows().Loaded() {
		r.firstListUp = true
	}
	r.session.Stats.Watch(r.firstListUp)
	if r.layout().aside.height > 0 {
		r.nav.screen().Aside.Load()
	}
}

func (r *root) quit() { r.loop.Queue(tea.Quit) }
