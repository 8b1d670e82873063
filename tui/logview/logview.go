// Package logview shows a run's log on the whole terminal. It follows the log, searches it, and holds little of it.
package logview

import (
	"slices"

	"github.com/dustin/go-humanize"

	"delta/protocol"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

const headHeight = 2

type view struct {
	host screen.Host
	task protocol.ID // empty for a fixed text
	head look.Line
	runs []protocol.Run

	*window
	frame []look.Line
}

// Open shows the log of one of a task's runs. Run 0 is the latest.
func Open(host screen.Host, task protocol.ID, run int) {
	v := &view{host: host, task: task}
	v.window = newWindow(fixedLog(""), look.Agent)
	if run > 0 {
		v.showRun(run)
	}
	host.Show(v)
}

// OpenText shows the end of a program's output, under a title.
func OpenText(host screen.Host, title look.Line, voice look.Voice, text string) {
	host.Show(&view{host: host, head: title, window: newWindow(fixedLog(text), voice)})
}

func (v *view) showRun(number int) {
	search := v.search
	v.window = newWindow(&pagedLog{session: v.host.Session(), run: protocol.RunRef{ID: v.task, Run: number}}, v.voice)
	v.search = search
}

func (v *view) Name() string { return "Log" }

// Load also lays the lines out, since that is what tells which pages must be read.
func (v *view) Load(width, height int) {
	v.loadRuns()
	v.width, v.height = width, height-headHeight
	v.log.grow()
	if v.goOnHunting() {
		v.host.ShowError("The log does not hold " + v.search.Text)
	}
	v.frame = v.draw()
}

func (v *view) loadRuns() {
	s := v.host.Session()
	s.Task.Watch(v.task)
	task := s.Task.Get(v.task)
	if task == nil {
		return
	}
	shown := v.log.run.Run
	// Whoever follows the latest run wants the next one too.
	followsLatest := shown == 0 || shown == len(v.runs) && v.following
	v.runs = task.Runs
	v.voice = render.TaskVoice(&task.Task)
	v.head = look.Title.Textf("Log #%d  ", task.Number) + render.Title(&task.Task)
	if followsLatest && len(v.runs) > shown {
		v.showRun(len(v.runs))
	}
}

func (v *view) Draw() []look.Line {
	var about look.Line
	if number := v.log.run.Run; number > 0 && number <= len(v.runs) {
		about = look.Strong.Textf("run %d of %d  ", number, len(v.runs)) + render.Run(v.host.Session(), v.runs[number-1])
	}
	head := []look.Line{
		look.Spread(" "+v.head, " "+v.state()+" ", v.width),
		look.Join(" ", look.Faint.Rule(1), about).Cut(v.width-1) + look.Spaces(1).If(about != ""),
	}
	head[1] += look.Faint.Rule(v.width - head[1].Width())
	if v.log.length() > 0 {
		return slices.Concat(head, v.frame)
	}
	page := look.Page{Width: v.width - 2}
	page.Add(look.Muted.Text(v.whyEmpty()))
	page.Failure(v.host.Session().Task.Details.Err)
	for _, line := range page.Lines {
		head = append(head, " "+line)
	}
	return head
}

func (v *view) whyEmpty() string {
	switch {
	case v.task != "" && v.head == "", !v.log.caughtUp:
		return "Loading…"
	case v.task != "" && len(v.runs) == 0:
		return "This task has had no run. Only work under deltad run has a log."
	case v.log.ended:
		return "Nothing was printed."
	}
	return "Nothing has been printed yet."
}

func (v *view) state() look.Line {
	if v.log.err != nil {
		return look.Bad.Text("✗ " + v.log.err.Error())
	}
	return look.Dotted(
		look.Warn.Text("/"+v.search.Text).Cut(v.width/4).If(v.search.Text != ""),
		look.Accent.Text("searching…").If(v.hunt.step != 0),
		look.Accent.Text("reading…").If(!v.log.caughtUp),
		look.Accent.Text("● following").If(v.following && v.log.caughtUp && !v.log.ended),
		look.Muted.Text(humanize.Bytes(uint64(v.log.bytes))).If(v.log.bytes > 0),
	)
}

func (v *view) Scroll(lines int) { v.scroll(lines) }

func (v *view) Search(text string) {
	v.search = look.NewSearch(text)
	v.match = -1
	v.hunt = hunt{}
	if text != "" {
		v.find(1)
	}
}

func (v *view) Cancel() bool {
	searching := v.search.Text != ""
	v.Search("")
	return searching
}

func (v *view) Actions() []widget.Action {
	run := v.log.run.Run
	searching := v.search.Text != ""
	own := []widget.Action{
		widget.Key("n", "next match", func() { v.find(1) }).If(searching),
		widget.Key("N", "previous match", func() { v.find(-1) }).If(searching).Unlisted(),
		widget.Key("[", "earlier run", func() { v.showRun(run - 1) }).If(run > 1),
		widget.Key("]", "later run", func() { v.showRun(run + 1) }).If(run < len(v.runs)),
		widget.Key("g", "start", v.toStart).Or("home"),
		widget.Key("G", "follow", func() { v.following = true }).Or("end", "f").If(!v.following),
	}
	return append(own, widget.ScrollKeys(v.height, v.scroll, v.scroll)...)
}
