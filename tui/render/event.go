package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"delta/protocol"
	"delta/tui/look"
)

// Event says what happened, in one line.
func Event(e protocol.Event) look.Line { return look.Join(" ", eventType(e.Type), EventDetails(e)) }

var separatorsToSpaces = strings.NewReplacer(".", " ", "_", " ")

// eventType leaves the subject "task" unsaid, as most events have it.
func eventType(kind protocol.EventType) look.Line {
	style := look.Muted
	if isAboutRun(kind) {
		return style.Text("run") // its number comes before what happened
	}
	switch kind {
	case protocol.TaskCompleted, protocol.TaskAccepted, protocol.TaskHandedIn, protocol.DecisionAnswered:
		style = look.Strong
	case protocol.LandingChanged:
		return look.Accent.Text("change")
	case protocol.TaskClaimed, protocol.TaskCreated:
		style = look.Accent
	case protocol.DecisionAsked, protocol.TaskRejected, protocol.TaskReleased, protocol.ContextDisputed, protocol.ClaimsPaused:
		style = look.Warn
	case protocol.TaskLeaseExpired, protocol.TaskParked, protocol.EvidenceContradicted, protocol.RefusalRecorded,
		protocol.RuleDisabled, protocol.WebhookFailing, protocol.ChannelFailing:
		style = look.Bad
	}
	name := strings.TrimPrefix(string(kind), "task.")
	return style.Text(separatorsToSpaces.Replace(name))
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

	Run     int                    `json:"run"`
	Harness string                 `json:"harness"`
	Outcome protocol.Outcome       `json:"outcome"`
	Landing protocol.LandingStatus `json:"landing"`
	Commit  protocol.Text          `json:"commit"`
}

func readEventData(e protocol.Event) eventData {
	var d eventData
	_ = json.Unmarshal(e.Data, &d) // whatever could be read is shown
	return d
}

// EventDataVoice is the voice of an event's raw data.
func EventDataVoice(e protocol.Event) look.Voice {
	return look.VoiceOf(readEventData(e).Untrusted, false)
}

// EventDetails is what an event says beyond its type.
func EventDetails(e protocol.Event) look.Line {
	d := readEventData(e)
	if e.Type == protocol.RuleRan && d.Note == string(protocol.RunSucceeded) { // that goes without saying
		d.Note = ""
	}
	if e.Type == protocol.LandingChanged {
		landing := protocol.Landing{Status: d.Landing, Commit: d.Commit, Reason: protocol.Text(d.Note)}
		return landingStyle(d.Landing).Cell(landing.Words())
	}
	if isAboutRun(e.Type) {
		return runDetails(e.Type, d)
	}
	name := d.Name
	if name == "" && d.Agent != e.Actor.Name {
		name = d.Agent
	}
	keys := strings.Join(slices.Concat(d.Keys, d.Patterns), ", ")
	words := cmp.Or(d.Answer, d.Question, d.Content, d.Note, d.Reason, d.Step, d.Workflow, keys)

	remark := strings.Join(slices.Concat(d.Fields, d.Checks), ", ")
	if remark == "" && words == "" {
		remark = d.State
	}
	if remark == "" && len(d.IDs) > 1 {
		remark = look.Count(len(d.IDs), "item")
	}
	// Other events that a person causes can carry an agent's words, as a forced release does.
	byPerson := e.Type == protocol.DecisionAnswered || e.Type == protocol.TaskAccepted || e.Type == protocol.TaskRejected
	return look.Join(" ", look.Code.Cell(name), look.Muted.Cell(remark), look.VoiceOf(d.Untrusted, byPerson).Cell(words))
}

func isAboutRun(kind protocol.EventType) bool { return kind.Subject() == protocol.RunStarted.Subject() }

func runDetails(kind protocol.EventType, d eventData) look.Line {
	happened := separatorsToSpaces.Replace(strings.TrimPrefix(string(kind), "run."))
	var remark look.Line
	switch kind {
	case protocol.RunExcused:
		remark = look.Muted.Text("its failure was an outage, and does not count")
	case protocol.ChangeForecast:
		remark = look.Muted.Text("a runner tried whether its change would merge")
	}
	return look.Dotted(look.Muted.Textf("%d %s", d.Run, happened), look.Muted.Cell(d.Harness), RunOutcome(d.Outcome), remark)
}
