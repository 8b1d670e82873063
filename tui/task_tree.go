package tui

import (
	"context"
	"fmt"
	"slices"

	"delta/protocol"
	"delta/tui/look"
)

// mostBranches bounds each part of a tree. Opening a task at its edge shows what lies beyond.
const mostBranches = 40

// branch is a task at its place in a tree. One task may have several.
type branch struct {
	protocol.Task
	path   string
	prefix string
}

// taskTree shows a task among those that it was delegated from, has delegated, waits for and holds back.
type taskTree struct {
	*shell
	listOf[branch]
	subject protocol.ID
}

func (sh *shell) visitTask(id protocol.ID, number int64) {
	t := &taskTree{shell: sh, subject: id}
	t.init(fmt.Sprintf("#%d", number), []look.Column{{Title: "TASK"}, {Title: "STATE", Width: 11}},
		func(b branch) string { return b.path },
		func(b branch) []look.Line {
			return []look.Line{look.Muted.Textf("%s#%d ", b.prefix, b.Number) + taskTitle(&b.Task), sh.standing(&b.Task)}
		}, func(b branch) string { return copyTask(b.Task) })
	sh.visit(t)
}

func (t *taskTree) load() {
	sh, subject, first := t.shell, t.subject, !t.loaded
	t.want(sh, "", func(e *protocol.Event) urgency {
		related := slices.ContainsFunc(t.items, func(b branch) bool { return b.ID == e.TaskID })
		return soon.when(related && (e.Type.Subject() == "task" || e.Type.Subject() == "decision"))
	}, func(ctx context.Context) ([]branch, error) { return readTree(ctx, sh, subject) })
	if first && t.loaded {
		t.moveTo(slices.Index(t.ids, string(subject)))
	}
	t.dossier.load(t.current().ID)
}

func (t *taskTree) preview(p *look.Page) look.Line { return t.drawTask(p, &t.items[t.cursor].Task) }

func (t *taskTree) empty(*look.Page) {}

func (t *taskTree) actions() []action {
	b := t.current()
	targets := each(t.targets(), func(b branch) protocol.Task { return b.Task })
	return append([]action{opens("enter", "its tree", func() { t.visitTask(b.ID, b.Number) }).or("o").when(b.ID != t.subject)},
		t.taskActions(b.Task, targets)...)
}

// twig is a branch with what hangs below it.
type twig struct {
	branch
	relation string
	below    []*twig
}

func readTree(ctx context.Context, daemon protocol.Invoker, id protocol.ID) ([]branch, error) {
	detail, err := protocol.TasksGet.Call(ctx, daemon, protocol.ByID{ID: id})
	if err != nil {
		return nil, err
	}
	chain, err := protocol.TasksChain.Call(ctx, daemon, protocol.ByID{ID: id})
	if err != nil {
		return nil, err
	}
	subject := &twig{branch: branch{Task: detail.Task, path: string(id)}}
	for _, way := range []struct {
		relation string
		next     func(protocol.TaskDetail) []protocol.TaskSummary
	}{
		{"waits for ", func(d protocol.TaskDetail) []protocol.TaskSummary { return d.Requires }},
		{"needed by ", func(d protocol.TaskDetail) []protocol.TaskSummary { return d.Dependents }},
	} {
		if err := grow(ctx, daemon, subject, detail, way.relation, way.next); err != nil {
			return nil, err
		}
	}
	root, twigs := subject, map[protocol.ID]*twig{id: subject}
	for _, task := range chain.Chain { // parents come first
		if twigs[task.ID] == nil {
			twigs[task.ID] = &twig{branch: branch{Task: task, path: string(task.ID)}}
		}
		if parent := twigs[task.ParentTaskID]; parent != nil {
			parent.below = append(parent.below, twigs[task.ID])
		} else if task.ID == chain.RootID {
			root = twigs[task.ID]
		}
	}
	return root.flatten("", ""), nil
}

// grow follows one kind of dependency from a twig, nearest tasks first.
func grow(ctx context.Context, daemon protocol.Invoker, from *twig, detail protocol.TaskDetail, relation string, next func(protocol.TaskDetail) []protocol.TaskSummary) error {
	type edge struct {
		from *twig
		to   protocol.ID
	}
	var edges []edge
	reach := func(from *twig, detail protocol.TaskDetail) {
		edges = append(edges, each(next(detail), func(t protocol.TaskSummary) edge { return edge{from, t.ID} })...)
	}
	reach(from, detail)
	for i := 0; i < min(len(edges), mostBranches); i++ {
		detail, err := protocol.TasksGet.Call(ctx, daemon, protocol.ByID{ID: edges[i].to})
		if err != nil {
			return err
		}
		grown := &twig{branch: branch{Task: detail.Task, path: edges[i].from.path + relation + string(detail.ID)}, relation: relation}
		edges[i].from.below = append(edges[i].from.below, grown)
		reach(grown, detail)
	}
	return nil
}

func (t *twig) flatten(first, rest string) []branch {
	t.prefix = first + t.relation
	branches := []branch{t.branch}
	for i, child := range t.below {
		last := i == len(t.below)-1
		branches = append(branches, child.flatten(rest+pick(last, "└ ", "├ "), rest+pick(last, "  ", "│ "))...)
	}
	return branches
}
