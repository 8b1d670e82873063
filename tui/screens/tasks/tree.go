package tasks

import (
	"context"
	"fmt"
	"slices"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// maxDependencies bounds each direction of a tree. Opening a task at its edge shows what lies beyond.
const maxDependencies = 40

// treeRow is a task at its place in a tree. One task may have several.
type treeRow struct {
	protocol.Task
	path   string
	prefix string
}

type tree struct {
	*widget.List[treeRow]
	host    screen.Host
	subject protocol.ID
}

// NewTree shows a task among those that it was delegated from, has delegated, waits for and holds back.
func NewTree(host screen.Host, id protocol.ID, number int64) screen.Section {
	list := widget.NewList(widget.ListConfig[treeRow]{
		Name:    fmt.Sprintf("#%d", number),
		Columns: []look.Column{{Title: "TASK"}, {Title: "STATE", Width: 11}},
		ID:      func(row treeRow) string { return row.path },
		Cells: func(row treeRow) []look.Line {
			return []look.Line{
				look.Muted.Textf("%s#%d ", row.prefix, row.Number) + render.Title(&row.Task),
				render.Stage(host.Session(), &row.Task),
			}
		},
		Copy: func(row treeRow) string { return taskview.CopyText(row.Task) },
	})
	return &tree{List: list, host: host, subject: id}
}

func (t *tree) Load() {
	s := t.host.Session()
	subject := t.subject
	fetch := func(ctx context.Context, daemon protocol.Invoker) ([]treeRow, error) {
		return readTree(ctx, daemon, subject)
	}
	wasLoaded := t.Loaded()
	t.Watch(s, data.Request[[]treeRow]{Fetch: fetch}, t.trigger)
	if t.Loaded() && !wasLoaded {
		t.MoveToID(string(subject))
	}
	s.Task.Watch(t.Current().ID)
}

func (t *tree) trigger(event *protocol.Event) data.Urgency {
	listed := slices.ContainsFunc(t.Items(), func(row treeRow) bool { return row.ID == event.TaskID })
	return data.High.If(listed && data.IsAbout(event, data.TaskEvents, data.DecisionEvents))
}

func (t *tree) Preview(p *look.Page) look.Line {
	return taskview.Preview(p, t.host.Session(), t.Current().Task)
}

func (t *tree) Empty(*look.Page) {}

func (t *tree) Actions() []widget.Action {
	task := t.Current().Task
	selection := taskview.Selection{Current: task, Marked: t.HasMarks()}
	for _, row := range t.Targets() {
		selection.Targets = append(selection.Targets, row.Task)
	}
	open := widget.RowKey("enter", "its tree", func() { taskview.OpenTree(t.host, task.ID, task.Number) })
	return append([]widget.Action{open.Or("o").If(task.ID != t.subject)}, taskview.Actions(t.host, selection)...)
}

// node is a row with what hangs below it.
type node struct {
	row      treeRow
	relation string
	children []*node
}

// direction is one way of following dependencies.
type direction struct {
	relation string
	next     func(protocol.TaskDetail) []protocol.TaskSummary
}

var directions = []direction{
	{"waits for ", func(d protocol.TaskDetail) []protocol.TaskSummary { return d.Requires }},
	{"needed by ", func(d protocol.TaskDetail) []protocol.TaskSummary { return d.Dependents }},
}

func readTree(ctx context.Context, daemon protocol.Invoker, id protocol.ID) ([]treeRow, error) {
	detail, err := protocol.TasksGet.Call(ctx, daemon, protocol.ByID{ID: id})
	if err != nil {
		return nil, err
	}
	chain, err := protocol.TasksChain.Call(ctx, daemon, protocol.ByID{ID: id})
	if err != nil {
		return nil, err
	}
	subject := &node{row: treeRow{Task: detail.Task, path: string(id)}}
	for _, way := range directions {
		if err := way.follow(ctx, daemon, subject, detail); err != nil {
			return nil, err
		}
	}
	root := subject
	nodes := map[protocol.ID]*node{id: subject}
	for _, task := range chain.Chain { // parents come first
		if nodes[task.ID] == nil {
			nodes[task.ID] = &node{row: treeRow{Task: task, path: string(task.ID)}}
		}
		if parent := nodes[task.ParentTaskID]; parent != nil {
			parent.children = append(parent.children, nodes[task.ID])
		} else if task.ID == chain.RootID {
			root = nodes[task.ID]
		}
	}
	return root.flatten("", ""), nil
}

// follow hangs dependencies below a node, nearest tasks first.
func (d direction) follow(ctx context.Context, daemon protocol.Invoker, start *node, detail protocol.TaskDetail) error {
	type edge struct {
		from *node
		to   protocol.ID
	}
	var queue []edge
	enqueue := func(from *node, detail protocol.TaskDetail) {
		for _, task := range d.next(detail) {
			queue = append(queue, edge{from, task.ID})
		}
	}
	enqueue(start, detail)
	for i := 0; i < min(len(queue), maxDependencies); i++ {
		parent := queue[i].from
		detail, err := protocol.TasksGet.Call(ctx, daemon, protocol.ByID{ID: queue[i].to})
		if err != nil {
			return err
		}
		path := parent.row.path + d.relation + string(detail.ID)
		child := &node{row: treeRow{Task: detail.Task, path: path}, relation: d.relation}
		parent.children = append(parent.children, child)
		enqueue(child, detail)
	}
	return nil
}

// flatten lists a node after one prefix, and its descendants after another.
func (n *node) flatten(first, rest string) []treeRow {
	row := n.row
	row.prefix = first + n.relation
	rows := []treeRow{row}
	for i, child := range n.children {
		if i == len(n.children)-1 {
			rows = append(rows, child.flatten(rest+"└ ", rest+"  ")...)
		} else {
			rows = append(rows, child.flatten(rest+"├ ", rest+"│ ")...)
		}
	}
	return rows
}
