package rules

import (
	"fmt"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

type rules struct {
	*widget.List[protocol.Rule]
	host screen.Host
	runs data.Query[[]protocol.RuleRun]
}

func newRules(host screen.Host) *rules {
	list := widget.NewList(widget.ListConfig[protocol.Rule]{
		Name: "Rules",
		Columns: []look.Column{
			{Title: "NAME"},
			{Title: "ON", Width: 16, From: 56},
			{Title: "RUNS", Width: 5, Right: true, Grows: true},
			{Title: "STATE", Width: 9},
		},
		ID: func(rule protocol.Rule) string { return string(rule.ID) },
		Cells: func(rule protocol.Rule) []look.Line {
			return []look.Line{
				look.Plain.Cell(rule.Name),
				look.Muted.Text(string(rule.Event)),
				look.Muted.Textf("%d", rule.RunCount),
				render.OnOff(rule.Active, rule.FailureCount),
			}
		},
		Copy: func(rule protocol.Rule) string { return rule.Summary },
	})
	return &rules{List: list, host: host}
}

func (m *rules) Load() {
	s := m.host.Session()
	m.Watch(s, data.Read(protocol.RulesList, protocol.None{}), data.High.On(data.RuleEvents))
	if rule, ok := m.Selected(); ok {
		s.WatchRuleRuns(&m.runs, rule.ID)
	}
}

// withNames writes conditions or actions with names in place of ids, wherever the name would be read back as that id.
func withNames[T fmt.Stringer](directory *data.Directory, items []T) []string {
	var pairs []string
	for _, agent := range directory.Agents.Value {
		if !agent.Removed {
			pairs = append(pairs, string(agent.ID), agent.Name)
		}
	}
	for _, project := range directory.Projects.Value {
		if protocol.CheckName(project.Name) == nil {
			pairs = append(pairs, string(project.ID), project.Name)
		}
	}
	replacer := strings.NewReplacer(pairs...)
	var lines []string
	for _, item := range items {
		lines = append(lines, replacer.Replace(item.String()))
	}
	return lines
}

func (m *rules) Preview(p *look.Page) look.Line {
	s := m.host.Session()
	rule := m.Current()
	p.Headline(false, rule.Name)
	p.Add(look.Dotted(
		render.OnOff(rule.Active, rule.FailureCount),
		look.Muted.Text(look.Count(int(rule.RunCount), "run")),
		look.Bad.Text(look.Count(rule.FailureCount, "failure")+" in a row").If(rule.FailureCount > 0),
	))
	p.Gap()
	p.Field("When", look.Code.Text(string(rule.Event)))
	drawClauses(p, "If", withNames(&s.Directory, rule.Conditions))
	drawClauses(p, "Then", withNames(&s.Directory, rule.Actions))
	p.Gap()
	drawCreator(p, s, rule.CreatedBy, rule.CreatedAt, rule.Protected)
	render.RuleRuns(p, s, &m.runs)
	return look.Title.Text("Rule")
}

func (m *rules) Empty(p *look.Page) {
	p.Advice("There is no rule yet.", look.Hint("n", "adds one, such as: when a task is created with the label bug, assign it to api-1."))
}

func (m *rules) Actions() []widget.Action {
	rule := m.Current()
	return []widget.Action{
		widget.WriteKey("n", "add", func() { m.openForm("Add a rule", protocol.Rule{}) }),
		widget.RowWriteKey("e", "edit", func() { m.openForm("Edit the rule", rule) }),
		widget.RowKey("t", "test", func() { m.host.Run(m.testJob(protocol.RuleTest{ID: rule.ID})) }),
		manage.Switch(m.host, rule.Active, protocol.RulesUpdate, protocol.RuleEdit{ID: rule.ID, Active: new(!rule.Active)}),
		manage.Remove(m.host, manage.Removal{
			Kind: "rule", Name: rule.Name, Op: protocol.RulesDelete, ID: rule.ID,
			Consequence: "Its runs go too. What it did stays.",
		}),
	}
}

type ruleFields struct{ name, event, conditions, actions *widget.Field }

func (f ruleFields) logic() (protocol.RuleLogic, error) {
	conditions, err := widget.ParseLines(f.conditions, protocol.ParseCondition)
	if err != nil {
		return protocol.RuleLogic{}, err
	}
	actions, err := widget.ParseLines(f.actions, protocol.ParseAction)
	if err != nil {
		return protocol.RuleLogic{}, err
	}
	return protocol.RuleLogic{Event: protocol.EventType(f.event.Value()), Conditions: conditions, Actions: actions}, nil
}

// saveJob adds a rule if id is empty, and else changes that one.
func (f ruleFields) saveJob(id protocol.ID) data.Job {
	logic, err := f.logic()
	if err != nil {
		return data.Invalid(err)
	}
	if id == "" {
		return data.Write(protocol.RulesCreate, protocol.NewRule{Name: f.name.Text(), RuleLogic: logic}, "Added the rule")
	}
	edit := protocol.RuleEdit{
		ID:         id,
		Name:       widget.Edited(f.name, f.name.Text()),
		Event:      widget.Edited(f.event, logic.Event),
		Conditions: widget.Edited(f.conditions, logic.Conditions),
		Actions:    widget.Edited(f.actions, logic.Actions),
	}
	return data.Write(protocol.RulesUpdate, edit, "Saved the rule")
}

func (m *rules) openForm(title string, rule protocol.Rule) {
	directory := &m.host.Session().Directory
	conditions := strings.Join(withNames(directory, rule.Conditions), "\n")
	actions := strings.Join(withNames(directory, rule.Actions), "\n")
	fields := ruleFields{
		name:       widget.LineField("Name", rule.Name, "Route bugs"),
		event:      widget.ChoiceField("When", rule.Event, protocol.RuleEvents...),
		conditions: widget.AreaField("If", conditions, "One to a line, such as\nlabel has bug\npriority lte 2\nsource eq ingress"),
		actions:    widget.AreaField("Then", actions, "One to a line, such as\nassign api-1\nset_priority 1\nadd_label urgent\nrequire_review"),
	}
	m.host.Open(&widget.Form{
		Title:  title,
		Verb:   "save",
		Fields: []*widget.Field{fields.name, fields.event, fields.conditions, fields.actions},
		Submit: func() data.Job { return fields.saveJob(rule.ID) },
		Test: func() data.Job {
			logic, err := fields.logic()
			if err != nil {
				return data.Invalid(err)
			}
			return m.testJob(protocol.RuleTest{RuleLogic: logic})
		},
	})
}

func (m *rules) testJob(test protocol.RuleTest) data.Job {
	return data.WriteThen(protocol.RulesTest, test, "", func(replay protocol.RuleReplay) {
		m.host.Open(&widget.Notice{Title: "What the rule would have done", Body: func(p *look.Page) { drawReplay(p, replay) }})
	})
}

func drawReplay(p *look.Page, replay protocol.RuleReplay) {
	p.Add(look.Code.Text(replay.Summary))
	p.Add(look.Muted.Textf("It matches %d of the last %s. Nothing was changed.", len(replay.Runs), look.Count(replay.Replayed, "such event")))
	if replay.PassedOver > 0 {
		p.Add(look.Warn.Textf("It passes over %s from outside. The condition \"source eq ingress\" opts in.", look.Count(replay.PassedOver, "task")))
	}
	for _, run := range replay.Runs {
		voice := look.VoiceOf(run.Untrusted, false)
		p.Gap()
		p.Row(voice.Cell(run.Content))
		p.Add(render.RuleRun(run.RuleRun, voice))
	}
}
