package render

import (
	"strings"

	"github.com/go-json-experiment/json"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
)

// IsAnswer reports whether a fact records the answer to a question.
func IsAnswer(f protocol.Fact) bool { return strings.HasPrefix(f.Key, protocol.DecisionKeyPrefix) }

// FactVoice is the voice of a fact's value.
func FactVoice(f protocol.Fact) look.Voice {
	return look.VoiceOf(f.Untrusted, f.Source == protocol.HumanStated)
}

// FactText leaves the question out of an answer's fact, as those are an agent's words.
func FactText(f protocol.Fact) string {
	if !IsAnswer(f) {
		return f.Text()
	}
	var decision protocol.DecisionFact
	if err := json.Unmarshal(f.Value, &decision); err != nil {
		return f.Text()
	}
	return decision.Answer
}

func provenance(s *data.Session, f protocol.Fact) look.Line {
	author := look.Muted.Text(f.Source.Words()+" by ") + look.Code.Text(f.AuthorName)
	if f.Source == protocol.HumanStated {
		author = look.Person(f.AuthorName) + look.Muted.Text(" stated")
	}
	return look.Dotted(
		author,
		Ago(s, f.CreatedAt),
		look.Warn.Text("stale").If(f.Stale),
		look.Bad.Text("disputed").If(f.Disputed),
		look.Warn.Text("untrusted").If(f.Untrusted && FactVoice(f) != look.Outside),
	)
}

// Fact adds a fact, with its source and any objection.
func Fact(p *look.Page, s *data.Session, f protocol.Fact) {
	p.Value(FactVoice(f), look.Strong.Text(f.Key)+"  "+provenance(s, f), FactText(f))
	dispute := f.Dispute
	if dispute == nil || !f.Disputed {
		return
	}
	voice := look.VoiceOf(dispute.Untrusted, dispute.By.Kind == protocol.ByOperator)
	byline := look.Dotted(Actor(dispute.By)+look.Bad.Text(" objects"), Ago(s, dispute.At))
	p.Indented("  ", "  ", func(inner *look.Page) { inner.Quote(voice, byline, dispute.Reason) })
}

// FactHistory adds a fact's versions, if it has several.
func FactHistory(p *look.Page, s *data.Session, history *data.Query[protocol.FactHistory]) {
	if len(history.Value.Entries) > 1 {
		p.Heading("History", "")
		for _, f := range history.Value.Entries {
			p.Value(FactVoice(f), look.Muted.Textf("v%d  ", f.Version)+provenance(s, f), FactText(f))
		}
	}
	p.Failure(history.Err)
}
