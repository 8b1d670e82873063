package tui

import (
	"cmp"
	"fmt"
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

type rules struct {
	*shell
	listOf[protocol.Rule]
	runs query[[]protocol.RuleRun]
}

func newRules(sh *shell) *rules {
	r := &rules{shell: sh}
	r.init("Rules", []look.Column{{Title: "NAME"}, {Title: "ON", Width: 16, From: 56}, {Title: "RUNS", Width: 5, Right: true, Grows: true}, {Title: "STATE", Width: 9}},
		func(rule protocol.Rule) string { return string(rule.ID) },
		func(rule protocol.Rule) []look.Line {
			return []look.Line{look.Plain.Cell(rule.Name), look.Muted.Text(string(rule.Event)), look.Muted.Textf("%d", rule.RunCount), switchMark(rule.Active, rule.FailureCount)}
		}, func(rule protocol.Rule) string { return rule.Summary })
	return r
}

func (r *rules) load() {
	r.want(r.shell, "", about("rule"), read(r, protocol.RulesList, protocol.None{}))
	if rule, ok := r.selected(); ok {
		r.wantRuns(&r.runs, rule.ID)
	}
}

func (sh *shell) wantRuns(q *query[[]protocol.RuleRun], rule protocol.ID) {
	q.want(sh, string(rule), about("rule"), read(sh, protocol.RulesRuns, protocol.LogPage{ID: rule, Paging: logPage}))
}

func (sh *shell) drawRuns(p *look.Page, q query[[]protocol.RuleRun]) {
	drawLog(sh, p, "Runs", q, func(run protocol.RuleRun) (protocol.Time, look.Line) { return run.CreatedAt, runLine(run, look.Agent) })
}

func runLine(run protocol.RuleRun, voice look.Voice) look.Line {
	status := outcome(run.Status == protocol.RunSucceeded, "") + numberColumn(run.TaskNumber)
	if run.Status != protocol.RunSucceeded && run.Status != protocol.RunFailed {
		status = look.Warn.Text("· ") + numberColumn(run.TaskNumber) + look.Warn.Text("skipped ")
	}
	details := each(run.Actions, func(a protocol.ActionResult) look.Line { return voice.Whole(cmp.Or(a.Detail, string(a.Type))) })
	return status + look.Dotted(details...)
}

// spelled writes conditions or actions one to a line, with names in place of ids.
func spelled[T fmt.Stringer](sh *shell, items []T) []string {
	var names []string
	for _, agent := range sh.agents.value {
		names = append(names, string(agent.ID), pick(agent.Removed, string(agent.ID), agent.Name))
	}
	for _, project := range sh.projects.value {
		names = append(names, string(project.ID), pick(protocol.CheckName(project.Name) == nil, project.Name, string(project.ID)))
	}
	replacer := strings.NewReplacer(names...)
	return each(items, func(item T) string { return replacer.Replace(item.String()) })
}

func drawSteps(p *look.Page, first, later string, steps []string) {
	for i, step := range steps {
		p.Field(pick(i == 0, first, later), look.Code.Text(step))
	}
}

func (r *rules) preview(p *look.Page) look.Line {
	rule := r.current()
	p.Headline(false, rule.Name)
	p.Add(look.Dotted(switchMark(rule.Active, rule.FailureCount), look.Muted.Text(count(int(rule.RunCount), "run")),
		pick(rule.FailureCount == 0, "", look.Bad.Textf("%s in a row", count(rule.FailureCount, "failure")))))
	p.Gap()
	p.Field("When", look.Code.Text(string(rule.Event)))
	drawSteps(p, "If", "and", spelled(r.shell, rule.Conditions))
	drawSteps(p, "Then", "and", spelled(r.shell, rule.Actions))
	p.Gap()
	r.drawUpkeep(p, rule.Upkeep)
	r.drawRuns(p, r.runs)
	return look.Title.Text("Rule")
}

func (r *rules) empty(p *look.Page) {
	advise("There is no rule yet.", look.Hint("n", "adds one, such as: when a task is created with the label bug, assign it to api-1."))(p)
}

func (r *rules) actions() []action {
	sh, rule := r.shell, r.current()
	return []action{
		does("n", "add", func() { r.edit(protocol.Rule{}) }),
		alters("e", "edit", func() { r.edit(rule) }),
		opens("t", "test", func() { sh.perform(r.replay(protocol.RuleTest{ID: rule.ID})) }),
		switchAction(sh, rule.Active, protocol.RulesUpdate, protocol.RuleEdit{ID: rule.ID, Active: new(!rule.Active)}),
		removeAction(sh, "rule", rule.Name, "Its runs go too. What it did stays.", protocol.RulesDelete, rule.ID),
	}
}

// parseLines reads a field that has one item to a line.
func parseLines[T any](f *field, parse func(string) (T, error)) (items []T, err error) {
	for line := range strings.Lines(f.raw()) {
		if line = strings.TrimSpace(line); line != "" {
			item, err := parse(line)
			if err != nil {
				return nil, fmt.Errorf("%q: %w", protocol.Shorten(line, 40), err)
			}
			items = append(items, item)
		}
	}
	return items, nil
}

// edit adds a rule, or changes one that has an id.
func (r *rules) edit(rule protocol.Rule) {
	sh := r.shell
	name, event := lineField("Name", rule.Name, "Route bugs"), choiceField("When", rule.Event, protocol.RuleEvents...)
	conditions := areaField("If", strings.Join(spelled(sh, rule.Conditions), "\n"), "One to a line, such as\nlabel has bug\npriority lte 2\nsource eq ingress")
	steps := areaField("Then", strings.Join(spelled(sh, rule.Actions), "\n"), "One to a line, such as\nassign api-1\nset_priority 1\nadd_label urgent\nrequire_review")
	with := func(use func(protocol.RuleLogic) job) func() job {
		return func() job {
			ifs, badCondition := parseLines(conditions, protocol.ParseCondition)
			thens, badAction := parseLines(steps, protocol.ParseAction)
			if err := cmp.Or(badCondition, badAction); err != nil {
				return refused(err)
			}
			return use(protocol.RuleLogic{Event: protocol.EventType(event.raw()), Conditions: ifs, Actions: thens})
		}
	}
	f := sh.form(pick(rule.ID == "", "Add a rule", "Edit the rule"), "save", with(func(logic protocol.RuleLogic) job {
		if rule.ID == "" {
			return write(sh, protocol.RulesCreate, protocol.NewRule{Name: name.text(), RuleLogic: logic}, "Added the rule")
		}
		return write(sh, protocol.RulesUpdate, protocol.RuleEdit{
			ID: rule.ID, Name: edit(name, name.text()), Event: edit(event, logic.Event),
			Conditions: edit(conditions, logic.Conditions), Actions: edit(steps, logic.Actions),
		}, "Saved the rule")
	}), name, event, conditions, steps)
	f.trial = with(func(logic protocol.RuleLogic) job { return r.replay(protocol.RuleTest{RuleLogic: logic}) })
	f.open()
}

func (r *rules) replay(test protocol.RuleTest) job {
	return writeThen(r.shell, protocol.RulesTest, test, "", func(replay protocol.RuleReplay) {
		r.inform("What the rule would have done", func(p *look.Page) {
			p.Add(look.Code.Text(replay.Summary))
			p.Add(look.Muted.Textf("It matches %d of the last %s. Nothing was changed.", len(replay.Runs), count(replay.Replayed, "such event")))
			if replay.PassedOver > 0 {
				p.Add(look.Warn.Textf("It passes over %s from outside. The condition \"source eq ingress\" opts in.", count(replay.PassedOver, "task")))
			}
			for _, run := range replay.Runs {
				voice := look.VoiceOf(run.Untrusted, false)
				p.Gap()
				p.Row(voice.Cell(run.Content))
				p.Add(runLine(run.RuleRun, voice))
			}
		})
	})
}
