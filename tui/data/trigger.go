package data

import (
	"time"

	"delta/protocol"
)

// Urgency says how soon a stale query is fetched again.
type Urgency int

// The urgencies, with the least time between the starts of two fetches.
const (
	None      Urgency = iota // not stale
	Lowest                   // 1 s
	Low                      // 200 ms
	Medium                   // 30 ms
	High                     // 15 ms
	immediate                // never fetched, or not watched for a while
)

// interval grows with what the last fetch took, so that a busy daemon is not made busier.
func (u Urgency) interval(took time.Duration) time.Duration {
	took = min(took, 500*time.Millisecond)
	switch u {
	case Lowest:
		return max(time.Second, 50*took)
	case Low:
		return max(200*time.Millisecond, 10*took)
	case Medium:
		return max(30*time.Millisecond, 2*took)
	case High:
		return max(15*time.Millisecond, 3*took/2)
	}
	return 0
}

// If is u if the condition holds, and else [None].
func (u Urgency) If(condition bool) Urgency {
	if condition {
		return u
	}
	return None
}

// On is the trigger that gives this urgency to the events of some subjects.
func (u Urgency) On(subjects ...Subject) Trigger {
	return func(event *protocol.Event) Urgency { return u.If(IsAbout(event, subjects...)) }
}

// Trigger says how much an event matters to a query. A signal reaches it as an event whose Seq is zero.
type Trigger func(*protocol.Event) Urgency

// NoEvent is the trigger of a value that no event changes.
func NoEvent(*protocol.Event) Urgency { return None }

// Subject is a family of events. Each is taken from one of its members, so that none can be misspelt.
type Subject struct{ name string }

func subjectOf(member protocol.EventType) Subject { return Subject{member.Subject()} }

// The subjects that the console follows.
var (
	AgentEvents      = subjectOf(protocol.AgentCreated)
	AnswerLinkEvents = subjectOf(protocol.AnswerLinkMade)
	BudgetEvents     = subjectOf(protocol.BudgetSet)
	ChannelEvents    = subjectOf(protocol.ChannelFailing)
	ClaimsEvents     = subjectOf(protocol.ClaimsPaused)
	CommitEvents     = subjectOf(protocol.CommitWritten)
	DatabaseEvents   = subjectOf(protocol.TextErased)
	DecisionEvents   = subjectOf(protocol.DecisionAsked)
	EvidenceEvents   = subjectOf(protocol.EvidenceChecked)
	FactEvents       = subjectOf(protocol.ContextDisputed)
	IngressEvents    = subjectOf(protocol.SourceCreated)
	MemoryEvents     = subjectOf(protocol.MemoryWritten)
	NoteEvents       = subjectOf(protocol.NoteAdded)
	OperatorEvents   = subjectOf(protocol.OperatorCreated)
	ProjectEvents    = subjectOf(protocol.ProjectCreated)
	RecurrenceEvents = subjectOf(protocol.RecurrenceCreated)
	RefusalEvents    = subjectOf(protocol.RefusalRecorded)
	RepositoryEvents = subjectOf(protocol.RepositoryChanged)
	RunEvents        = subjectOf(protocol.RunStarted)
	RunnerEvents     = subjectOf(protocol.RunnerJoined)
	RuleEvents       = subjectOf(protocol.RuleRan)
	TaskEvents       = subjectOf(protocol.TaskCreated)
	WebhookEvents    = subjectOf(protocol.WebhookFailing)
)

// Has reports whether an event is of this subject.
func (s Subject) Has(event *protocol.Event) bool { return event.Type.Subject() == s.name }

// IsAbout reports whether an event is of any of the subjects.
func IsAbout(event *protocol.Event, subjects ...Subject) bool {
	name := event.Type.Subject()
	for _, subject := range subjects {
		if subject.name == name {
			return true
		}
	}
	return false
}

// The signals, as triggers see them.
const (
	LeaseRenewed = protocol.EventType(protocol.LeaseRenewed)
	RunUpdated   = protocol.EventType(protocol.RunUpdated)
	OutputShown  = protocol.EventType(protocol.OutputShown)
)

// OnBudgets is the trigger of a list of budgets, whose use grows with every run.
func OnBudgets(event *protocol.Event) Urgency {
	return max(High.If(BudgetEvents.Has(event)), Lowest.If(RunEvents.Has(event)))
}

// IsRead reports whether an event only says that a memory or a commit was read, as every briefing does.
func IsRead(event *protocol.Event) bool {
	return event.Type == protocol.MemoryRead || event.Type == protocol.CommitRead
}
