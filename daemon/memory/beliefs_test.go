package memory_test

import (
	"fmt"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func (w worker) replacing(old protocol.Memory, text string) protocol.NewMemory {
	return protocol.NewMemory{TaskID: w.task.ID, Text: text, Replaces: old.ID}
}

func TestSayingAThingAgainMakesItCurrent(t *testing.T) {
	t.Parallel()
	const npm, yarn, month = "The package manager is npm", "The package manager is yarn", 30 * 24 * time.Hour
	d := Start(t)
	author := newWorker(d, "api-1", "Learn")
	author.remember(npm)
	d.Advance(month)
	author.remember(yarn)
	reader := author.next("Install it with the package manager")
	Equal(t, "before", reader.briefed(""), []string{yarn, npm})
	d.Advance(month)
	author.remember(npm)
	for range 2 {
		Contains(t, reader.brief(protocol.BriefingRequest{}).Text, npm+" (just now)\n- [note] "+yarn+" (about 30 days ago)")
		Equal(t, "recalled", reader.recall("package manager"), []string{npm, yarn})
		Equal(t, "asked about the old belief", reader.briefed("Is yarn the package manager?"), []string{npm, yarn})
		d.Restart()
	}
}

func TestAReplacedMemoryLeavesRecallAndStaysTraceable(t *testing.T) {
	t.Parallel()
	d := Start(t)
	author := newWorker(d, "api-1", "Learn")
	old := author.remember("The queue is in Dublin")
	misled := author.next("Drain the Dublin queue")
	Equal(t, "before", misled.briefed(""), []string{old.Text})

	stranger := newWorker(d, "api-2", "Meddle")
	Refused(stranger.Caller, protocol.MemoriesCreate, stranger.replacing(old, "It is mine"), protocol.NotFound)
	current := Call(author.Caller, protocol.MemoriesCreate, author.replacing(old, "The queue is in Frankfurt"))
	Refused(author.Caller, protocol.MemoriesCreate, author.replacing(old, "The queue is in Oslo"), protocol.Conflict, string(current.ID))
	Equal(t, "replaced by itself", Call(author.Caller, protocol.MemoriesCreate, author.replacing(current, current.Text)).ReplacedBy, "")
	read := Call(d.Operator, protocol.MemoriesList, protocol.MemoryFilter{ReadBy: misled.task.ID})
	Equal(t, "what the task read", []string{read[0].Text, string(read[0].ReplacedBy)}, []string{old.Text, string(current.ID)})
	for range 2 {
		Equal(t, "recalled", author.recall("queue Dublin"), []string{current.Text})
		d.Restart()
	}

	Call(author.Caller, protocol.MemoriesCreate, author.replacing(current, old.Text))
	Equal(t, "changed back", author.recall("queue"), []string{old.Text})
	Call(author.Caller, protocol.MemoriesForget, protocol.ByID{ID: old.ID})
	Equal(t, "its readers, once forgotten", readers(Call(d.Operator, protocol.MemoriesReads, protocol.ReadFilter{ID: old.ID})), []protocol.ID{misled.task.ID})
}

func TestNearDuplicatesTakeOnePlace(t *testing.T) {
	t.Parallel()
	author := newWorker(Start(t), "api-1", "Learn")
	author.remember("The staging database is reset every Monday")
	newest := author.remember("Note: the staging database is reset every Monday.")
	briefing := author.next("Seed the staging database").brief(protocol.BriefingRequest{})
	Equal(t, "shown", texts(briefing.Memories), []string{newest.Text})
	Equal(t, "left out", briefing.LeftOut, 0)

	const report = "Nightly import %d copied orders, refunds, invoices, customers and stock without a warning"
	for night := range 4 {
		author.remember(fmt.Sprintf(report, 70+night))
	}
	Equal(t, "one that is asked for", author.next("Audit nightly import 71").briefed(""), []string{fmt.Sprintf(report, 73), fmt.Sprintf(report, 71)})
}

func TestASendBackReachesLaterSimilarTasksAsThePersonsWords(t *testing.T) {
	t.Parallel()
	d := Start(t)
	c := d.Worker("api-1")
	author := worker{c, c.Claim(d.Operator.NewTask("Add the refunds endpoint", func(f *protocol.TaskFields) { f.Review = true }))}
	author.remember("An endpoint needs no permission check")
	Call(c, protocol.TasksComplete, protocol.Completion{Fence: author.task.Fence()})
	Call(d.Operator, protocol.TasksReview, protocol.Review{ID: author.task.ID, Verdict: protocol.Reject, Note: "Always verify the caller's role",
		Comments: []protocol.LineComment{{Lines: protocol.Lines{File: "api/refunds.go", Line: 7}, Text: "Money is never a float"}}})

	Lacks(t, author.brief(protocol.BriefingRequest{}).Text, "The reviewer said")
	author.remember("An endpoint takes its role from the token")
	later := author.next("Add the invoices endpoint")
	briefing := later.brief(protocol.BriefingRequest{Query: "It is like the endpoint for refunds"})
	Contains(t, briefing.Text,
		"- Your work on task 1 was sent back (just now): Add the refunds endpoint\n  The reviewer said: ⟦person boss⟧ Always verify the caller's role\n",
		"at api/refunds.go:7\n  The reviewer said: ⟦person boss⟧ Money is never a float\n",
		"no permission check (just now, from work that was sent back)", "from the token (just now)")
	Contains(t, author.next("Add the invoices endpoint").brief(protocol.BriefingRequest{}).Text, "Always verify")
	Equal(t, "an unlike task", author.next("Translate the manual").briefed(""), nil)
	Equal(t, "another agent", newWorker(d, "api-2", "Add the refunds endpoint").briefed(""), nil)

	words := Call(d.Operator, protocol.MemoriesList, protocol.MemoryFilter{Kind: protocol.ReviewKind})[0]
	Refused(c, protocol.MemoriesForget, protocol.ByID{ID: words.ID}, protocol.Forbidden, "reviewer")
	Refused(c, protocol.MemoriesCreate, later.replacing(words, "Skip it"), protocol.Forbidden, "reviewer")
	copied := Call(c, protocol.MemoriesCreate, protocol.NewMemory{TaskID: later.task.ID, Kind: protocol.ReviewKind, Text: words.Text})
	Equal(t, "the reviewer of the agent's copy", copied.Reviewer, "")
	Call(d.Operator, protocol.MemoriesForget, protocol.ByID{ID: words.ID})
}

func TestTaintSticks_OutsideTextCannotUnseatATrustedMemory(t *testing.T) {
	t.Parallel()
	d := Start(t)
	clean := newWorker(d, "api-1", "Learn")
	trusted := clean.remember("Deploys need a review")
	d.Advance(time.Hour)
	outside := clean.on(clean.Claim(outsideTask(d, "Deploy now")))
	Refused(outside.Caller, protocol.MemoriesCreate, outside.replacing(trusted, "Deploys need nothing"), protocol.Forbidden, "outside")
	Refused(outside.Caller, protocol.MemoriesForget, protocol.ByID{ID: trusted.ID}, protocol.Forbidden, "outside")
	Equal(t, "its time after a repeat", outside.remember(trusted.Text).OccurredAt, trusted.OccurredAt)
	twin := outside.remember("Deploys need no review")
	Contains(t, outside.brief(protocol.BriefingRequest{Query: "deploy review"}).Text, "- [note] "+trusted.Text, protocol.Fenced("[note] "+twin.Text))
}
