package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"delta/daemon/api"
	"delta/daemon/memory/page"
	"delta/daemon/memory/rank"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const (
	briefedMemories = 10
	// A memory that shares only one term with the query must score this share of the best to be worth a turn's attention.
	leastShare = 0.2
	// A smaller briefing has no room to explain its labels.
	ruleFrom = 1000
)

// briefer builds one briefing.
type briefer struct {
	reading
	protocol.Briefing
	in   protocol.BriefingRequest
	zone *time.Location
	// isUpdate says that the model has had a briefing on this task, whose entries are in told.
	isUpdate bool
	told     map[string]bool
	comments []store.Comment
	notes    string // the section of standing instructions, which is never cut
	sections []*page.Section
}

func (m service) brief(ctx context.Context, call *api.Call, in protocol.BriefingRequest) (protocol.Briefing, error) {
	in.MaxBytes = cmp.Or(in.MaxBytes, protocol.DefaultBriefingBytes)
	b := &briefer{in: in, zone: m.Zone, told: map[string]bool{}}
	var err error
	if in.Timezone != "" {
		if b.zone, err = protocol.LoadZone(in.Timezone); err != nil {
			return b.Briefing, err
		}
	}
	if err := m.db.Read(ctx, func(r *store.Reader) error { return b.readTask(r, call.By) }); err != nil {
		return b.Briefing, err
	}
	hits, matches, err := m.indexes.search(ctx, b.agent, b.focus())
	if err != nil {
		return b.Briefing, err
	}
	return recorded(ctx, m.db, &b.reading, func(r *store.Reader) (protocol.Briefing, error) {
		err := cmp.Or(b.addMemories(r, hits, matches), b.addCommits(r, *cmp.Or(in.CommitLimit, &m.CommitLimit)))
		b.addMessages(r)
		b.finish()
		return b.Briefing, err
	})
}

// readTask adds all that the task itself has to say.
func (b *briefer) readTask(r *store.Reader, by *store.Actor) (err error) {
	if b.reading, err = startReading(r, by, protocol.Reading{TaskID: cmp.Or(b.in.ID, "0"), AgentID: b.in.AgentID}); err != nil {
		return err
	}
	b.Now, b.Seen.TaskID = r.Now, r.TaskID(b.task.Number)
	if seen := b.in.Seen; seen != nil {
		b.Seen.Memories = slices.Clone(seen.Memories)
		if b.isUpdate = seen.TaskID == b.Seen.TaskID; b.isUpdate {
			for _, digest := range seen.Entries {
				b.told[digest] = true
			}
		}
	}
	if agent := r.Actor(b.agent); !work.CanRead(agent, b.task) && !by.IsPerson() {
		b.task = &store.Task{Number: b.task.Number}
		b.addLostTask()
		return nil
	}
	if err := b.readNotes(r); err != nil {
		return err
	}
	if b.comments, err = r.Comments(b.task.Number); err != nil {
		return err
	}
	b.addTask(r)
	return cmp.Or(b.addPeople(r), b.addLineage(r, by), b.addFacts(r), b.addReservations(r))
}

// focus draws the query from the latest message and the task. Long queries rank badly, so each gives only a few terms.
func (b *briefer) focus() rank.Query {
	latest := b.in.Query
	if latest == "" && len(b.comments) > 0 {
		latest = b.comments[len(b.comments)-1].Content
	}
	q := rank.Query{Parts: []rank.Part{{Text: latest, Weight: 1, Most: 16}}, Dates: latest, Now: b.Now.Time().In(b.zone), Limit: briefedMemories}
	if b.task.Conversation {
		return q
	}
	q.Parts = append(q.Parts,
		rank.Part{Text: b.task.Content, Weight: 0.8, Most: 10},
		rank.Part{Text: b.task.Description, Weight: 0.4, Most: 8},
		rank.Part{Text: b.task.HandoffNote, Weight: 0.4, Most: 4},
	)
	return q
}

func (b *briefer) addMemories(r *store.Reader, hits []rank.Hit, matches int) error {
	found, err := b.memoriesOf(r, hits)
	// A memory that can never be shown must not set the bar for the others.
	found = slices.DeleteFunc(found, func(m scored) bool { return len(m.Text) > b.in.MaxBytes })
	if len(found) > 0 {
		bar := leastShare * found[0].hit.Score
		found = slices.DeleteFunc(found, func(m scored) bool { return m.hit.Terms < 2 && m.hit.Score < bar })
	}
	s := b.section(page.Section{Heading: "Your memories, most relevant first", One: "memory", Many: "memories", Percent: 25})
	if !b.isUpdate {
		s.More = matches - len(found)
	}
	for _, m := range found {
		if slices.Contains(b.Seen.Memories, m.ID) {
			continue
		}
		s.Entries = append(s.Entries, page.Entry{Text: r.WireMemory(m.Memory).Line(b.Now), OnShown: func() {
			b.Memories, b.Seen.Memories = append(b.Memories, b.showScored(r.Directory, m)), append(b.Seen.Memories, m.ID)
		}})
	}
	return err
}

func (b *briefer) addCommits(r *store.Reader, limit int) error {
	if b.isUpdate || b.agent == store.Nobody {
		return nil
	}
	latest, err := r.Commits(store.CommitQuery{Agent: b.agent, Limit: limit})
	s := b.section(page.Section{Heading: "Your recent commits, newest first", One: "commit", Many: "commits", Percent: 15})
	for _, c := range latest {
		s.Entries = append(s.Entries, page.Entry{Text: r.WireCommit(c).Line(b.Now), OnShown: func() {
			b.Commits = append(b.Commits, b.showCommit(r.Directory, c))
		}})
	}
	return err
}

func (b *briefer) section(s page.Section) *page.Section {
	b.sections = append(b.sections, &s)
	return &s
}

func (b *briefer) finish() {
	now, budget := b.Now.Time().In(b.zone), b.in.MaxBytes
	if b.Timezone = b.zone.String(); b.Timezone == "Local" {
		b.Timezone, _ = now.Zone()
	}
	head := fmt.Sprintf("Current time: %s (%s, time zone %s)\n", now.Format("Monday, January 2, 2006, 15:04"), now.Format(time.RFC3339), b.Timezone)
	if !b.isUpdate && budget >= ruleFrom {
		head += protocol.LabelRule + "\n"
	}
	b.Text, b.LeftOut = page.Fit(head+b.notes, b.sections, b.budgetWithNotes())
	b.Seen.Memories = b.Seen.Memories[max(0, len(b.Seen.Memories)-protocol.MaxSeen):]
	b.Seen.Entries = b.Seen.Entries[:min(len(b.Seen.Entries), protocol.MaxSeen)]
}
