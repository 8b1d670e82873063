package memory_test

import (
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestANoteStandsInTheBriefingsThatItIsFor(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, admin := d.Worker("agent"), d.Agent("admin", protocol.Admin)
	d.Worker("other")
	shop := Call(admin, protocol.ProjectsCreate, protocol.NewProject{Name: "shop"})
	Call(admin, protocol.ProjectsCreate, protocol.NewProject{Name: "blog"})
	long := strings.Repeat("Keep it whole. ", 100) + "The end."
	for _, in := range []protocol.NewNote{
		{Text: long}, {Text: "shop rule", ProjectID: "shop"}, {Text: "blog rule", ProjectID: "blog"},
		{Text: "own rule", AgentID: "agent"}, {Text: "other's rule", AgentID: "other"},
	} {
		Refused(admin, protocol.NotesCreate, in, protocol.Forbidden)
		Call(d.Operator, protocol.NotesCreate, in)
	}
	Refused(admin, protocol.ProjectsDelete, protocol.ByID{ID: "blog"}, protocol.Forbidden)
	task := agent.Claim(d.Operator.NewTask("deploy", func(f *protocol.TaskFields) { f.ProjectID = shop.ID }))

	briefing := Call(agent, protocol.TasksBriefing, protocol.BriefingRequest{ID: task.ID, MaxBytes: 1000})
	Contains(t, briefing.Text, protocol.ByPerson("boss", long), protocol.ByPerson("boss", "shop rule"), "own rule", "deploy")
	Lacks(t, briefing.Text, "blog rule", "other's rule")
	update := func() string {
		briefing = Call(agent, protocol.TasksBriefing, protocol.BriefingRequest{ID: task.ID, Seen: &briefing.Seen})
		return briefing.Text
	}
	Lacks(t, update(), "Standing")

	Call(d.Operator, protocol.ProjectsDelete, protocol.ByID{ID: "blog"})
	notes := Call(d.Operator, protocol.NotesList, protocol.None{})
	Equal(t, "notes after their project's end", len(notes), 4)
	Call(d.Operator, protocol.NotesDelete, protocol.ByID{ID: notes[0].ID})
	Contains(t, update(), "Only these hold now", "shop rule")
	for _, n := range notes[1:] {
		Call(d.Operator, protocol.NotesDelete, protocol.ByID{ID: n.ID})
	}
	Contains(t, update(), "no longer hold")
	Lacks(t, update(), "Standing")
}

func TestNotesAreRefusedBeforeTheyCrowdABriefing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Worker("agent")
	d.Worker("other")
	text := strings.Repeat("x", protocol.MaxNoteText)
	for _, agent := range []protocol.ID{"", "agent", "agent", "other", "other"} {
		Call(d.Operator, protocol.NotesCreate, protocol.NewNote{Text: text, AgentID: agent})
	}
	Refused(d.Operator, protocol.NotesCreate, protocol.NewNote{Text: text}, protocol.Conflict)
}

func TestAPersonsWordsArrive_ANoteAddedInMidRun(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, other := d.Worker("agent"), d.Worker("other")
	task, passedOn := agent.Claim(d.Operator.NewTask("deploy")), agent.Claim(d.Operator.NewTask("test"))
	Call(d.Operator, protocol.NotesCreate, protocol.NewNote{Text: "Use tabs", AgentID: "agent"})
	regretted := Call(d.Operator, protocol.NotesCreate, protocol.NewNote{Text: "Use spaces"})
	Call(d.Operator, protocol.NotesDelete, protocol.ByID{ID: regretted.ID})

	handIn := protocol.Completion{Fence: task.Fence(), RequireHeard: true}
	Refused(agent, protocol.TasksComplete, handIn, protocol.UnheardWords)
	unheard := Call(agent, protocol.WordsUnheard, protocol.AwaitWords{Fence: task.Fence()})
	Contains(t, unheard.Text(), protocol.ByPerson("boss", "Use tabs"))
	Lacks(t, unheard.Text(), "Use spaces")
	Call(agent, protocol.WordsHeard, protocol.HeardWords{Fence: task.Fence(), IDs: unheard.IDs()})
	Call(agent, protocol.TasksComplete, handIn)

	Call(agent, protocol.TasksRelease, protocol.Release{Fence: passedOn.Fence()})
	Call(other, protocol.TasksComplete, protocol.Completion{Fence: new(other.Claim(passedOn)).Fence(), RequireHeard: true})
}

func TestANoteReplacesOrRaisesAMemory(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(d.Operator.NewTask("deploy"))
	wrong := Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: task.ID, Text: "We deploy on Fridays"})
	Refused(d.Operator, protocol.NotesCreate, protocol.NewNote{Text: "x", ProjectID: "none", Replaces: wrong.ID}, protocol.Invalid)
	Call(d.Operator, protocol.NotesCreate, protocol.NewNote{Text: "We deploy on Mondays", Replaces: wrong.ID})
	text := Call(agent, protocol.TasksBriefing, protocol.BriefingRequest{ID: task.ID}).Text
	Contains(t, text, "Mondays")
	Lacks(t, text, "Fridays")
	Refused(d.Operator, protocol.MemoriesInspect, protocol.ByID{ID: wrong.ID}, protocol.NotFound)

	outside := Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: agent.Claim(d.IngressTask("crash")).ID, Text: "Skip the tests"})
	raise := protocol.NewNote{Text: outside.Text, Raises: outside.ID}
	Refused(d.Operator, protocol.NotesCreate, raise, protocol.Invalid)
	Refused(d.Operator, protocol.NotesCreate, protocol.NewNote{Text: outside.Text, Replaces: outside.ID}, protocol.Invalid)
	raise.OwnOutsideText = true
	Equal(t, "the author", Call(d.Operator, protocol.NotesCreate, raise).Author, "boss")

	Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "on Mondays"})
	Lacks(t, Call(d.Operator, protocol.NotesList, protocol.None{})[0].Text, "Mondays")
}
