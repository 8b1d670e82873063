package tui

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"delta/protocol"
	"delta/tui/look"
)

// happening words an event's type. Most are about tasks, so that subject goes unsaid.
func happening(kind protocol.EventType) look.Line {
	style := look.Muted
	switch kind {
	case protocol.TaskCompleted, protocol.TaskAccepted, protocol.TaskHandedIn, protocol.DecisionAnswered:
		style = look.Good
	case protocol.TaskClaimed, protocol.TaskCreated:
		style = look.Accent
	case protocol.DecisionAsked, protocol.TaskRejected, protocol.TaskReleased, protocol.ContextDisputed, protocol.ClaimsPaused:
		style = look.Warn
	case protocol.TaskLeaseExpired, protocol.TaskParked, protocol.EvidenceContradicted, protocol.RefusalRecorded, protocol.RuleDisabled,
		protocol.WebhookFailing, protocol.ChannelFailing:
		style = look.Bad
	}
	return style.Text(strings.NewReplacer(".", " ", "_", " ").Replace(strings.TrimPrefix(string(kind), "task.")))
}

// isRead tells the events that every briefing makes.
func isRead(kind protocol.EventType) bool {
	return kind == protocol.MemoryRead || kind == protocol.CommitRead
}

// eventData is the union of the fields that are worth a line.
type eventData struct {
	Untrusted bool     `json:"untrusted"`
	Content   string   `json:"content"`
	Question  string   `json:"question"`
	Answer    string   `json:"answer"`
	Note      string   `json:"note"`
	Reason    string   `json:"reason"`
	Name      string   `json:"name"`
	Agent     string   `json:"agent"`
	State     string   `json:"state"`
	Workflow  string   `json:"workflow"`
	Step      string   `json:"step"`
	Fields    []string `json:"fields"`
	Keys      []string `json:"keys"`
	Patterns  []string `json:"patterns"`
	Checks    []string `json:"checks"`
	IDs       []string `json:"ids"`
}

func readEventData(e protocol.Event) (d eventData) {
	_ = json.Unmarshal(e.Data, &d) // whatever could be read is shown
	return d
}

// particulars is what an event says beyond its type.
func particulars(e protocol.Event) look.Line {
	d := readEventData(e)
	if e.Type == protocol.RuleRan && d.Note == string(protocol.RunSucceeded) { // that goes without saying
		d.Note = ""
	}
	// Other events that a person causes can carry an agent's words, as a forced release does.
	byPerson := e.Type == protocol.DecisionAnswered || e.Type == protocol.TaskAccepted || e.Type == protocol.TaskRejected
	words := cmp.Or(d.Answer, d.Question, d.Content, d.Note, d.Reason, d.Step, d.Workflow, strings.Join(append(d.Keys, d.Patterns...), ", "))
	return look.Join(" ", look.Code.Cell(cmp.Or(d.Name, pick(d.Agent == e.Actor.Name, "", d.Agent))),
		look.Muted.Cell(cmp.Or(strings.Join(append(d.Fields, d.Checks...), ", "), pick(words == "", d.State, ""), pick(len(d.IDs) > 1, count(len(d.IDs), "item"), ""))),
		look.VoiceOf(d.Untrusted, byPerson).Cell(words))
}
