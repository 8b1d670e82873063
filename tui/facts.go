package tui

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
	"delta/tui/look"
)

// facts lists the facts of one task, or those that a search finds in all.
type facts struct {
	*shell
	listOf[protocol.FactMatch]
	task    protocol.Task // zero in a search
	history query[protocol.FactHistory]
}

func newFacts(sh *shell, task protocol.Task) *facts {
	f := &facts{shell: sh, task: task}
	f.init(fmt.Sprintf("Facts of #%d", task.Number), []look.Column{
		{Title: "KEY", Width: 16}, {Title: "VALUE"}, {Title: "SOURCE", Width: 8}, {Title: "FLAG", Width: 8}, {Title: "AGE", Width: 3, Right: true, From: 64},
	}, func(m protocol.FactMatch) string { return string(m.TaskID) + m.Key }, func(m protocol.FactMatch) []look.Line {
		source := strings.TrimPrefix(strings.TrimSuffix(m.Source.Words(), " stated"), "agent ")
		flag := pick(m.Disputed, look.Bad.Text("disputed"), pick(m.Stale, look.Warn.Text("stale"), ""))
		return []look.Line{look.Strong.Cell(m.Key), factVoice(m.Fact).Cell(factText(m.Fact)), look.Muted.Text(source), flag, sh.age(m.CreatedAt)}
	}, func(m protocol.FactMatch) string { return factText(m.Fact) })
	return f
}

func newFactSearch(sh *shell) *facts {
	f := newFacts(sh, protocol.Task{})
	f.name, f.searches = "Facts", "words in the facts of every task"
	return f
}

func (f *facts) load() {
	sh, task, words := f.shell, f.task, strings.TrimSpace(f.filter)
	f.want(sh, pick(task.ID == "", words, ""), func(e *protocol.Event) urgency {
		return soon.when((task.ID == "" || e.TaskID == task.ID) && (e.Type.Subject() == "context" || e.Type == protocol.DecisionAnswered))
	}, func(ctx context.Context) ([]protocol.FactMatch, error) {
		if task.ID != "" {
			all, err := protocol.ContextFacts.Call(ctx, sh, protocol.ByID{ID: task.ID})
			return each(all, func(fact protocol.Fact) protocol.FactMatch {
				return protocol.FactMatch{TaskID: task.ID, TaskNumber: task.Number, TaskContent: task.Content, TaskUntrusted: task.Untrusted(), Fact: fact}
			}), err
		}
		if words == "" {
			return nil, nil
		}
		found, err := protocol.ContextSearch.Call(ctx, sh, protocol.FactSearch{Query: words, Limit: new(protocol.MaxFactPage)})
		return found.Results, err
	})
	if m, ok := f.selected(); ok {
		sh.wantFactHistory(&f.history, m.TaskID, m.Key)
	}
}

func (sh *shell) wantFactHistory(q *query[protocol.FactHistory], task protocol.ID, key string) {
	q.want(sh, string(task)+key, func(e *protocol.Event) urgency { return soon.when(e.TaskID == task && e.Type.Subject() == "context") },
		read(sh, protocol.ContextHistory, protocol.FactHistoryQuery{ID: task, Key: key, Limit: mostListed}))
}

func (f *facts) preview(p *look.Page) look.Line {
	m := f.current()
	f.drawFact(p, m.Fact)
	p.Gap()
	p.Field("On task", number(m.TaskNumber)+" "+look.VoiceOf(m.TaskUntrusted, false).Cell(m.TaskContent))
	f.drawFactHistory(p, f.history)
	return look.Title.Text("Fact")
}

func (f *facts) empty(p *look.Page) {
	if f.task.ID == "" {
		advise("Find what agents and people have noted on any task.", look.Hint("/", "searches by words."))(p)
	} else {
		advise("This task has no facts.", look.Hint("n", "states one in your name."))(p)
	}
}

func (f *facts) actions() []action {
	m := f.current()
	own := !strings.HasPrefix(m.Key, protocol.DecisionKeyPrefix)
	return []action{
		alters("enter", "settle", func() { f.settleDispute(m.TaskID, m.Fact) }).when(m.Disputed),
		does("n", "state a fact", func() { f.stateFact(f.task.ID, "", "") }).when(f.task.ID != ""),
		alters("e", "restate", func() { f.stateFact(m.TaskID, m.Key, m.Text()) }).when(own),
		alters("x", "no longer true", func() {
			f.confirm("Mark as no longer true", func(p *look.Page) { f.drawFact(p, m.Fact) },
				write(f.shell, protocol.ContextSupersede, protocol.FactKey{Fence: protocol.Fence{ID: m.TaskID}, Key: m.Key}, "Marked the fact as stale"))
		}).when(own),
		f.openTask(m.TaskID, m.TaskNumber),
	}
}

func (sh *shell) stateFact(task protocol.ID, key, value string) {
	name, text := lineField("Key", key, "deploy_window"), areaField("Value", value, "Agents see this as a person's statement.")
	sh.form("State a fact", "state", func() job {
		return write(sh, protocol.ContextWrite, protocol.ContextPatch{
			Fence: protocol.Fence{ID: task}, Source: protocol.HumanStated, Context: protocol.ContextValues{name.text(): factValue(text.text())},
		}, "Stated "+name.text())
	}, name, text).open()
}

// factValue takes what was typed as JSON where it is that, and else as a string.
func factValue(typed string) jsontext.Value {
	if value := jsontext.Value(typed); value.IsValid() {
		return value
	}
	quoted, _ := jsontext.AppendQuote(nil, typed) // typed text is UTF-8
	return quoted
}

func (sh *shell) settleDispute(task protocol.ID, fact protocol.Fact) {
	verdict := func(verdict protocol.FactVerdict, value jsontext.Value) job {
		return write(sh, protocol.ContextSettle, protocol.Settlement{ID: task, Key: fact.Key, Version: fact.Version, Verdict: verdict, Value: value}, "Settled the dispute")
	}
	intro := func(p *look.Page) { sh.drawFact(p, fact) }
	m := sh.choose("Settle the dispute", []choice{
		{label: look.Plain.Text("Keep it, with the source that it has"), run: func() { sh.perform(verdict(protocol.KeepFact, nil)) }},
		{label: look.Plain.Text("State the right value yourself…"), run: func() {
			text := areaField("", fact.Text(), "")
			sh.form("State the value", "state", func() job { return verdict(protocol.StateFact, factValue(text.text())) }, text).
				saying(intro).about("settle " + string(fact.ID)).open()
		}},
		{label: look.Plain.Text("Retract it"), run: func() { sh.perform(verdict(protocol.RetractFact, nil)) }},
	})
	m.intro, m.beside = intro, true
}

func factVoice(f protocol.Fact) look.Voice {
	return look.VoiceOf(f.Untrusted, f.Source == protocol.HumanStated)
}

// factText leaves the question out of an answer's fact, as those are an agent's words.
func factText(f protocol.Fact) string {
	var decision protocol.DecisionFact
	if strings.HasPrefix(f.Key, protocol.DecisionKeyPrefix) && json.Unmarshal(f.Value, &decision) == nil {
		return decision.Answer
	}
	return f.Text()
}

func (sh *shell) provenance(f protocol.Fact) look.Line {
	by := look.Muted.Text(f.Source.Words()+" by ") + look.Code.Text(f.AuthorName)
	if f.Source == protocol.HumanStated {
		by = look.Person(f.AuthorName) + look.Muted.Text(" stated")
	}
	return look.Dotted(by, sh.ago(f.CreatedAt), pick(f.Stale, look.Warn.Text("stale"), ""), pick(f.Disputed, look.Bad.Text("disputed"), ""),
		pick(f.Untrusted && factVoice(f) != look.Outside, look.Warn.Text("untrusted"), ""))
}

func (sh *shell) drawFact(p *look.Page, f protocol.Fact) {
	p.Value(factVoice(f), look.Strong.Text(f.Key)+"  "+sh.provenance(f), factText(f))
	if d := f.Dispute; d != nil && f.Disputed {
		p.Indented("  ", "  ", func(inner *look.Page) {
			inner.Quote(look.VoiceOf(d.Untrusted, d.By.Kind == protocol.ByOperator), look.Dotted(actor(d.By)+look.Bad.Text(" objects"), sh.ago(d.At)), d.Reason)
		})
	}
}

func (sh *shell) drawFacts(p *look.Page, all []protocol.Fact) {
	headed := false
	for _, f := range all {
		if !strings.HasPrefix(f.Key, protocol.DecisionKeyPrefix) { // answers are shown with their questions
			if !headed {
				p.Heading("Facts", "")
			}
			headed = true
			sh.drawFact(p, f)
		}
	}
}

func (sh *shell) drawFactHistory(p *look.Page, history query[protocol.FactHistory]) {
	if len(history.value.Entries) > 1 {
		p.Heading("History", "")
		for _, f := range history.value.Entries {
			p.Value(factVoice(f), look.Muted.Textf("v%d  ", f.Version)+sh.provenance(f), factText(f))
		}
	}
	drawFailure(p, history.err)
}
