package tasks

import (
	"context"
	"fmt"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// facts lists the facts of one task, or those that a search finds in all.
type facts struct {
	*widget.List[protocol.FactMatch]
	host    screen.Host
	task    protocol.Task // zero in a search
	history data.Query[protocol.FactHistory]
}

// NewFacts lists the facts of a task.
func NewFacts(host screen.Host, task protocol.Task) screen.Section {
	list := newFactList(host.Session(), fmt.Sprintf("Facts of #%d", task.Number), "")
	return &facts{List: list, host: host, task: task}
}

func newFactSearch(host screen.Host) *facts {
	return &facts{List: newFactList(host.Session(), "Facts", "words in the facts of every task"), host: host}
}

func newFactList(s *data.Session, name, searchHint string) *widget.List[protocol.FactMatch] {
	return widget.NewList(widget.ListConfig[protocol.FactMatch]{
		Name: name,
		Columns: []look.Column{
			{Title: "KEY", Width: 16},
			{Title: "VALUE"},
			{Title: "SOURCE", Width: 8},
			{Title: "FLAG", Width: 8},
			{Title: "AGE", Width: 3, Right: true, From: 64},
		},
		ID: func(m protocol.FactMatch) string { return string(m.TaskID) + m.Key },
		Cells: func(m protocol.FactMatch) []look.Line {
			source := strings.TrimPrefix(strings.TrimSuffix(m.Source.Words(), " stated"), "agent ")
			var flag look.Line
			if m.Disputed {
				flag = look.Bad.Text("disputed")
			} else if m.Stale {
				flag = look.Warn.Text("stale")
			}
			value := render.FactVoice(m.Fact).Cell(render.FactText(m.Fact))
			return []look.Line{look.Strong.Cell(m.Key), value, look.Muted.Text(source), flag, render.Age(s, m.CreatedAt)}
		},
		Copy:       func(m protocol.FactMatch) string { return render.FactText(m.Fact) },
		SearchHint: searchHint,
	})
}

func (f *facts) isSearch() bool { return f.task.ID == "" }

func (f *facts) Load() {
	s := f.host.Session()
	if f.isSearch() {
		f.Watch(s, searchFacts(strings.TrimSpace(f.Filter)), f.trigger)
	} else {
		f.Watch(s, factsOf(f.task), f.trigger)
	}
	if m, ok := f.Selected(); ok {
		s.WatchFactHistory(&f.history, m.TaskID, m.Key)
	}
}

func (f *facts) trigger(event *protocol.Event) data.Urgency {
	if !f.isSearch() && event.TaskID != f.task.ID {
		return data.None
	}
	return data.High.If(data.FactEvents.Has(event) || event.Type == protocol.DecisionAnswered)
}

func searchFacts(words string) data.Request[[]protocol.FactMatch] {
	fetch := func(ctx context.Context, daemon protocol.Invoker) ([]protocol.FactMatch, error) {
		if words == "" {
			return nil, nil
		}
		found, err := protocol.ContextSearch.Call(ctx, daemon, protocol.FactSearch{Query: words, Limit: new(protocol.MaxFactPage)})
		return found.Results, err
	}
	return data.Request[[]protocol.FactMatch]{Key: words, Fetch: fetch}
}

func factsOf(task protocol.Task) data.Request[[]protocol.FactMatch] {
	fetch := func(ctx context.Context, daemon protocol.Invoker) ([]protocol.FactMatch, error) {
		all, err := protocol.ContextFacts.Call(ctx, daemon, protocol.ByID{ID: task.ID})
		if err != nil {
			return nil, err
		}
		var matches []protocol.FactMatch
		for _, fact := range all {
			matches = append(matches, protocol.FactMatch{
				TaskID: task.ID, TaskNumber: task.Number, TaskContent: task.Content, TaskUntrusted: task.Untrusted(), Fact: fact,
			})
		}
		return matches, nil
	}
	return data.Request[[]protocol.FactMatch]{Key: task.ID, Fetch: fetch}
}

func (f *facts) Preview(p *look.Page) look.Line {
	s := f.host.Session()
	m := f.Current()
	render.Fact(p, s, m.Fact)
	p.Gap()
	p.Field("On task", render.Number(m.TaskNumber)+" "+look.VoiceOf(m.TaskUntrusted, false).Cell(m.TaskContent))
	render.FactHistory(p, s, &f.history)
	return look.Title.Text("Fact")
}

func (f *facts) Empty(p *look.Page) {
	if f.isSearch() {
		p.Advice("Find what agents and people have noted on any task.", look.Hint("/", "searches by words."))
	} else {
		p.Advice("This task has no facts.", look.Hint("n", "states one in your name."))
	}
}

func (f *facts) Actions() []widget.Action {
	m := f.Current()
	editable := !render.IsAnswer(m.Fact)
	return []widget.Action{
		widget.RowWriteKey("enter", "settle", func() { taskview.SettleDispute(f.host, m.TaskID, m.Fact) }).If(m.Disputed),
		widget.WriteKey("n", "state a fact", func() { f.state(f.task.ID, "", "") }).If(!f.isSearch()),
		widget.RowWriteKey("e", "restate", func() { f.state(m.TaskID, m.Key, m.Text()) }).If(editable),
		widget.RowWriteKey("x", "no longer true", func() { f.supersede(m) }).If(editable),
		taskview.OpenAction(f.host, m.TaskID, m.TaskNumber),
	}
}

func (f *facts) state(task protocol.ID, oldKey, oldValue string) {
	key := widget.LineField("Key", oldKey, "deploy_window")
	value := widget.AreaField("Value", oldValue, "Agents see this as a person's statement.")
	submit := func() data.Job {
		patch := protocol.ContextPatch{
			Fence:   protocol.Fence{ID: task},
			Source:  protocol.HumanStated,
			Context: protocol.ContextValues{key.Text(): taskview.FactValue(value.Text())},
		}
		return data.Write(protocol.ContextWrite, patch, "Stated "+key.Text())
	}
	f.host.Open(&widget.Form{Title: "State a fact", Verb: "state", Fields: []*widget.Field{key, value}, Submit: submit})
}

func (f *facts) supersede(m protocol.FactMatch) {
	key := protocol.FactKey{Fence: protocol.Fence{ID: m.TaskID}, Key: m.Key}
	f.host.Open(&widget.Confirm{
		Title: "Mark as no longer true",
		Body:  func(p *look.Page) { render.Fact(p, f.host.Session(), m.Fact) },
		Job:   data.Write(protocol.ContextSupersede, key, "Marked the fact as stale"),
	})
}
