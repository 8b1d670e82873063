// Package review is the screen on which a person reads a change, comments on its lines and gives a verdict.
package review

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/screen"
)

type view struct {
	host     screen.Host
	session  *data.Session
	id       protocol.ID
	progress *data.Review

	// The screen stays on the hand-in that it was opened on. These follow the daemon only for as long as that lasts.
	task     *data.TaskDetails
	change   *protocol.Change // nil where the diff comes from evidence
	handIn   data.HandIn
	outdated bool

	whole, since *document
	showsSince   bool
	reading      bool
	reloads      int
	err          error

	width, height, bodyHeight        int
	head                             []look.Line
	version                          int
	pairingSwitched, sidebarSwitched bool
	colouring                        bool
	lastShown                        [2]shownLine

	search    look.Search
	selecting bool
	anchor    int  // the row at which the selection began
	onOldSide bool // side by side, the cursor is on the left
}

// Open shows a task's change.
func Open(host screen.Host, task protocol.ID) {
	host.Show(&view{host: host, session: host.Session(), id: task, progress: host.Session().Review(task)})
}

func (v *view) Name() string { return "Review" }

// shown is nil until the diff has come.
func (v *view) shown() *document {
	if v.showsSince {
		return v.since
	}
	return v.whole
}

func (v *view) Load(width, height int) {
	v.width, v.height = width, height
	v.followTask()
	v.readDiff()
	v.head = v.drawHead()
	v.bodyHeight = max(height-len(v.head)-1, 1)

	d := v.shown()
	if d == nil {
		return
	}
	if v.task.HasDiff() {
		v.progress.Opened = v.handIn
	}
	v.arrange()
	if len(d.rows) > 0 {
		v.noteViewed(d)
		v.colourNearby()
	}
}

// arrange brings the rows up to date, and the cursor into sight.
func (v *view) arrange() {
	d := v.shown()
	wanted := shape{width: v.codeWidth(), paired: v.paired(), version: v.version}
	if d.laidOutFor != wanted {
		v.selecting = false
		comments := v.commentsByFile(d)
		d.layOut(wanted, func(f *file) map[int][]textLine { return v.placeComments(f, comments[f], wanted.width) })
	}
	d.cursor = max(min(d.cursor, len(d.rows)-1), 0)
	d.top = min(d.top, d.cursor, len(d.rows)-v.bodyHeight)
	d.top = max(d.top, d.cursor-v.bodyHeight+1, 0)
}

func (v *view) followTask() {
	v.session.Task.Watch(v.id)
	latest := v.session.Task.Get(v.id)
	if latest == nil {
		return
	}
	change := changeToShow(latest)
	if v.task != nil {
		v.outdated = latest.HandIn() != v.handIn || headOf(change) != headOf(v.change)
	}
	if v.outdated {
		return
	}
	if v.task != nil && v.task.HasDiff() != latest.HasDiff() {
		v.reload() // its evidence has been looked up since
	}
	v.task, v.change, v.handIn = new(*latest), change, latest.HandIn()
}

// changeToShow prefers a hand-in's evidence to a change that is not what was handed in.
func changeToShow(task *data.TaskDetails) *protocol.Change {
	change := task.Change
	if change != nil && (!change.HandedIn || change.Empty()) && task.HasDiff() {
		return nil
	}
	return change
}

func headOf(change *protocol.Change) string {
	if change == nil {
		return ""
	}
	return change.Head
}

func (v *view) readDiff() {
	if v.task == nil || v.shown() != nil || v.reading || v.err != nil {
		return
	}
	into := &v.whole
	fetch := readEvidence(v.id, v.task.Evidence)
	if v.showsSince {
		into = &v.since
		fetch = readChange(*v.change, protocol.SincePart)
	} else if v.change != nil {
		fetch = readChange(*v.change, protocol.DiffPart)
	}
	reloads := v.reloads
	v.reading = true
	data.Once(v.session, fetch, func(d *document, err error) {
		v.reading = false
		if reloads != v.reloads {
			return
		}
		v.err = err
		if err == nil {
			*into = d
		}
	})
}

func (v *view) reload() {
	v.reloads++
	v.task, v.change, v.outdated = nil, nil, false
	v.whole, v.since, v.showsSince, v.err = nil, nil, false, nil
}

// sinceRun is the run that was last reviewed, or 0.
func (v *view) sinceRun() int {
	if v.change == nil {
		return 0
	}
	return v.change.SinceRun
}

func (v *view) switchSince() {
	v.showsSince = !v.showsSince
	v.selecting = false
	v.err = nil
}

// noteViewed marks a file once every changed line of it has been on screen, to its end.
func (v *view) noteViewed(d *document) {
	for i := d.top; i < min(d.top+v.bodyHeight, len(d.rows)); i++ {
		r := &d.rows[i]
		f := d.files[r.file]
		if _, settled := v.progress.Viewed[f.digest]; settled {
			continue
		}
		for _, part := range []piece{r.left, r.right} {
			if r.kind != codeRow || part.line < 0 || !f.Lines[part.line].Changed() {
				continue
			}
			// A file's rows end with a blank one, so there is a next.
			next := &d.rows[i+1]
			if next.kind == codeRow && (next.left.line == part.line || next.right.line == part.line) {
				continue
			}
			if f.seen == nil {
				f.seen = map[lineID]bool{}
			}
			f.seen[f.idOf(int(part.line))] = true
		}
		if len(f.seen) == f.Added+f.Removed {
			v.progress.Viewed[f.digest] = true
			f.seen = nil
		}
	}
}

func (v *view) unviewed(d *document, counts func(*file) bool) int {
	count := 0
	for _, f := range d.files {
		if !v.progress.Viewed[f.digest] && counts(f) {
			count++
		}
	}
	return count
}
