package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// planRow is a plan's parent or one of its parts.
type planRow struct {
	protocol.PlanTask
	graph string
}

type plan struct {
	*widget.List[planRow]
	host    screen.Host
	member  protocol.ID
	query   data.Query[protocol.Plan]
	rows    []planRow
	replies int    // of the query, when the rows were made
	opened  string // the version that was first shown
}

// NewPlan shows the plan that a task belongs to as a graph. While it is a draft, a person edits and approves it here.
func NewPlan(host screen.Host, member protocol.ID, number int64) screen.Section {
	list := widget.NewList(widget.ListConfig[planRow]{
		Name:    fmt.Sprintf("Plan of #%d", number),
		Columns: []look.Column{{Title: "TASK"}, {Title: "AFTER", Width: 9}, {Title: "STATE", Width: 11, From: 60}},
		ID:      func(row planRow) string { return string(row.ID) },
		Cells: func(row planRow) []look.Line {
			return []look.Line{
				look.Accent.Textf("%s", row.graph) + render.Number(row.Number) + " " + render.Title(&row.Task),
				look.Muted.Text(hashed(row.After)),
				render.Stage(host.Session(), &row.Task),
			}
		},
		Copy: func(row planRow) string { return taskview.CopyText(row.Task) },
	})
	return &plan{List: list, host: host, member: member}
}

func hashed(numbers []int64) string {
	names := make([]string, len(numbers))
	for i, number := range numbers {
		names[i] = fmt.Sprint("#", number)
	}
	return strings.Join(names, " ")
}

func (p *plan) Load() {
	s := p.host.Session()
	p.query.Watch(s, data.Read(protocol.PlansGet, protocol.ByID{ID: p.member}), p.trigger)
	if p.query.Loaded && p.query.Replies != p.replies {
		p.replies = p.query.Replies
		p.member = p.query.Value.ID // a part may be dropped
		p.rows = planRows(p.query.Value)
		if p.opened == "" {
			p.opened = p.query.Value.Version
		}
	}
	if protocol.CodeOf(p.query.Err) == protocol.NotFound {
		p.SetItems(nil, p.replies+1)
	} else if p.replies > 0 || p.query.Err != nil {
		p.SetItems(p.rows, p.replies)
	}
	s.Task.Watch(p.Current().ID)
}

func planRows(plan protocol.Plan) []planRow {
	parts := inWorkingOrder(plan.Parts)
	rows := []planRow{{PlanTask: plan.PlanTask}}
	for i, graph := range drawGraph(parts) {
		rows = append(rows, planRow{PlanTask: parts[i], graph: graph})
	}
	return rows
}

func (p *plan) trigger(event *protocol.Event) data.Urgency {
	if !data.IsAbout(event, data.TaskEvents, data.DecisionEvents) && event.Type != protocol.LandingChanged {
		return data.None
	}
	listed := slices.ContainsFunc(p.rows, func(row planRow) bool { return row.ID == event.TaskID })
	return data.High.If(listed || event.Type == protocol.TaskDrafted)
}

func (p *plan) isDraft() bool { return p.query.Value.Stage == protocol.StageDraft }

// Preview shows a draft's text to the letter, since Markdown can hide words that an agent would be given.
func (p *plan) Preview(page *look.Page) look.Line {
	row := p.Current()
	s := p.host.Session()
	page.Failure(p.query.Err)
	if row.Stage != protocol.StageDraft {
		return taskview.Preview(page, s, row.Task)
	}
	page.Headline(row.Untrusted(), row.Content)
	render.Routing(page, protocol.TaskFields{Priority: &row.Priority, ProjectID: protocol.ID(row.ProjectName), Labels: row.Labels, Review: row.Review})
	page.Field("Proposed by", render.Name(s, row.CreatedBy).If(row.CreatedBy != ""))
	page.Field("Assigned to", render.Name(s, row.AssignedTo).If(row.AssignedTo != ""))
	page.Field("Due", look.Plain.Text(string(row.DueDate)))
	if row.Description != "" {
		page.Gap()
		page.Value(render.TaskVoice(&row.Task), "", string(row.Description))
	}
	render.Summaries(page, "Comes after", p.required(row))
	return look.Title.Textf("Draft #%d", row.Number)
}

// required returns what a row waits for, by number.
func (p *plan) required(row planRow) []protocol.TaskSummary {
	var tasks []protocol.TaskSummary
	for _, other := range p.query.Value.Outside {
		if slices.Contains(row.After, other.Number) {
			tasks = append(tasks, other)
		}
	}
	for i := range p.rows {
		if slices.Contains(row.After, p.rows[i].Number) {
			tasks = append(tasks, render.Summarize(p.rows[i].Task))
		}
	}
	slices.SortFunc(tasks, func(a, b protocol.TaskSummary) int { return cmp.Compare(a.Number, b.Number) })
	return tasks
}

func (p *plan) Empty(page *look.Page) {
	if protocol.CodeOf(p.query.Err) == protocol.NotFound {
		page.Advice("This plan has been deleted.", look.Hint("esc", "goes back."))
		return
	}
	page.Failure(p.query.Err)
}

func (p *plan) Actions() []widget.Action {
	selection := taskview.Selection{Current: p.Current().Task, Marked: p.HasMarks()}
	for _, row := range p.Targets() {
		selection.Targets = append(selection.Targets, row.Task)
	}
	if !p.isDraft() {
		return slices.DeleteFunc(taskview.Actions(p.host, selection), func(a widget.Action) bool { return a.Keys[0] == taskview.PlanKey })
	}
	approve := widget.WriteKey("a", "approve the plan", p.approve).If(p.query.Err == nil)
	current := protocol.TaskDetail{Task: selection.Current, Requires: p.required(p.Current())}
	return append([]widget.Action{approve}, taskview.DraftActions(p.host, current, selection.Targets)...)
}

func (p *plan) approve() {
	seen := p.query.Value
	edited := seen.Version != p.opened
	p.host.Open(&widget.Confirm{
		Title: fmt.Sprintf("Approve #%d", seen.Number),
		Body: func(page *look.Page) {
			page.Headline(seen.Untrusted(), seen.Content)
			page.Gap()
			page.Text(look.Muted, look.Count(max(len(seen.Parts), 1), "task")+" will join the queue, and agents may start at once.")
			if edited {
				page.Text(look.Warn, "A person has edited it since you opened it.")
			}
		},
		Job: data.Write(protocol.PlansApprove, protocol.Approval{ID: seen.ID, Version: seen.Version}, fmt.Sprintf("Approved #%d", seen.Number)),
	})
}
