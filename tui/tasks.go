package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

// taskList is any list of tasks that a filter selects.
type taskList struct {
	*shell
	listOf[protocol.Task]
	base   protocol.TaskFilter
	advice func(*look.Page)
	// stands says whether a selected row that has left the list still is what it was.
	stands func(was, is *protocol.Task) bool
	extra  []action
}

func newTaskList(sh *shell, name string, base protocol.TaskFilter, advice func(*look.Page)) *taskList {
	l := &taskList{shell: sh, base: base, advice: advice, stands: func(_, _ *protocol.Task) bool { return true }}
	l.init(name, []look.Column{
		{Title: "#", Width: 2, Right: true, Grows: true}, {Title: "", Width: 2}, {Title: "TASK"}, {Title: "PROJECT", Width: 10, From: 90},
		{Title: "AGENT", Width: 5, Grows: true, From: 56}, {Title: "STATE", Width: 11}, {Title: "AGE", Width: 3, Right: true, From: 72},
	}, func(t protocol.Task) string { return string(t.ID) }, func(t protocol.Task) []look.Line {
		return []look.Line{
			look.Muted.Textf("%d", t.Number), priorityMark(t.Priority), taskTitle(&t), look.Muted.Text(string(t.ProjectName)),
			sh.named(cmp.Or(t.CompletedBy, t.ClaimedBy, t.AssignedTo)), sh.standing(&t), sh.age(pick(base.Sort == "", t.CreatedAt, t.UpdatedAt)),
		}
	}, copyTask)
	l.searches = "words  status:  label:  agent:  project:  p:  due:  is:ready"
	return l
}

func copyTask(t protocol.Task) string {
	return fmt.Sprintf("#%d %s", t.Number, protocol.PrintableLine(t.Content))
}

func advise(headline string, steps ...look.Line) func(*look.Page) {
	return func(p *look.Page) {
		p.Add(look.Strong.Text(headline))
		p.Gap()
		for _, step := range steps {
			p.Add(step)
		}
	}
}

func newQueue(sh *shell, name string, base protocol.TaskFilter) *taskList {
	l := newTaskList(sh, name, base, advise("There is no task here.", look.Hint("n", "creates one. So does ")+look.Code.Text("deltad task add TITLE")))
	l.extra = []action{
		does("n", "new", func() { sh.newTaskForm(base.ProjectID).open() }),
		does("ctrl+n", "new in $EDITOR", func() { sh.throughEditor(sh.newTaskForm(base.ProjectID)) }).quietly(),
	}
	return l
}

func newUnfinishedTasks(sh *shell) *taskList {
	return newQueue(sh, "To do", protocol.TaskFilter{Completed: new(false)})
}

func newRecentTasks(sh *shell) *taskList {
	return newQueue(sh, "All", protocol.TaskFilter{Sort: protocol.SortUpdated})
}

func newLeases(sh *shell) *taskList {
	l := newTaskList(sh, "Leases", protocol.TaskFilter{Status: protocol.Claimed}, advise("No agent holds a task.",
		look.Muted.Text("Turn any program into a worker:"), look.Code.Text("DELTA_AGENT=NAME deltad run --loop -- COMMAND")))
	l.stands = func(was, is *protocol.Task) bool { return held(is) && is.ClaimGeneration == was.ClaimGeneration }
	l.columns = []look.Column{
		{Title: "#", Width: 2, Right: true, Grows: true}, {Title: "TASK"}, {Title: "AGENT", Width: 5, Grows: true}, {Title: "LEASE", Width: 11, Grows: true},
		{Title: "STATE", Width: 9, From: 56}, {Title: "ACTIVE", Width: 6, Right: true, From: 72},
	}
	l.id = func(t protocol.Task) string { return fmt.Sprint(t.ID, "/", t.ClaimGeneration) }
	l.cells = func(i int) []look.Line {
		t := &l.items[i]
		return []look.Line{look.Muted.Textf("%d", t.Number), taskTitle(t), sh.named(t.ClaimedBy), sh.countdown(t, 6), sh.holderState(t), sh.age(t.LastActivityAt)}
	}
	return l
}

// narrowed applies what the person typed after the slash.
func narrowed(f protocol.TaskFilter, typed string) protocol.TaskFilter {
	var words []string
	for word := range strings.FieldsSeq(typed) {
		name, value, _ := strings.Cut(word, ":")
		switch priority, err := strconv.Atoi(value); {
		case value == "":
			words = append(words, word)
		case name == "status":
			f.Status = cmp.Or(map[string]protocol.Status{"done": protocol.Completed, "held": protocol.Claimed, "review": protocol.InReview}[value], protocol.Status(value))
		case name == "label":
			f.Labels = append(f.Labels, value)
		case name == "agent":
			f.WorkedBy = protocol.ID(value)
		case name == "project":
			f.ProjectID = protocol.ID(value)
		case name == "due":
			f.Due = value
		case name == "p" && err == nil:
			f.Priority = &priority
		case word == "is:ready":
			f.Ready = true
		default:
			words = append(words, word)
		}
	}
	f.Search = strings.Join(words, " ")
	return f
}

func (l *taskList) loadRows() {
	filter, sh := narrowed(l.base, l.filter), l.shell
	l.wantPages(sh, string(l.base.WorkedBy)+string(l.base.Status), l.concern, func(limit int) fetcher[[]protocol.Task] {
		return pages(limit, func(ctx context.Context, paging protocol.Paging) ([]protocol.Task, error) {
			filter.Paging = paging
			page, err := protocol.TasksList.Call(ctx, sh, filter)
			return page.Items, err
		})
	})
}

// concern puts a change to a listed task before one that only may bring a task into the list, as most on a busy
// system do.
func (l *taskList) concern(e *protocol.Event) urgency {
	listed := slices.ContainsFunc(l.items, func(t protocol.Task) bool { return t.ID == e.TaskID })
	if e.Type == protocol.EventType(protocol.LeaseRenewed) {
		return soon.when(listed)
	}
	switch e.Type.Subject() {
	case "task", "decision", "project", "conversation", "evidence":
		return pick(listed, soon, promptly)
	}
	return never
}

func (l *taskList) load() {
	l.loadRows()
	selected := l.current()
	l.dossier.load(selected.ID)
	if l.absent { // perhaps only pushed off the page; the dossier knows
		file := l.dossier.task(selected.ID)
		l.gone = protocol.CodeOf(l.dossier.file.err) == protocol.NotFound || file != nil && !l.stands(&selected, &file.Task)
		if file != nil && !l.gone {
			l.items[l.cursor] = file.Task
		}
	}
}

func (l *taskList) preview(p *look.Page) look.Line { return l.drawTask(p, &l.items[l.cursor]) }

func (l *taskList) empty(p *look.Page) { l.advice(p) }

func (l *taskList) actions() []action {
	t := l.current()
	return slices.Concat([]action{opens("enter", "tree", func() { l.visitTask(t.ID, t.Number) }).or("o")}, l.extra, l.taskActions(t, l.targets()))
}

// openTask is the action that leads from any row to the task that it names.
func (sh *shell) openTask(id protocol.ID, number int64) action {
	return opens("o", "open the task", func() { sh.visitTask(id, number) }).when(id != "")
}

func (sh *shell) askForTask() {
	typed := lineField("Number", "", "")
	sh.form("Go to a task", "open", func() job {
		id := protocol.ID(strings.TrimPrefix(typed.text(), "#"))
		return writeThen(sh, protocol.TasksGet, protocol.ByID{ID: id}, "", func(t protocol.TaskDetail) { sh.visitTask(t.ID, t.Number) })
	}, typed).open()
}
