package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"delta/daemon/api"
	"delta/daemon/memory/page"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// A smaller briefing has no room to explain its labels.
const ruleFrom = 1000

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
		b.zone, err = protocol.LoadZone(in.Timezone)
		if err != nil {
			return b.Briefing, err
		}
	}
	if err := m.db.Read(ctx, func(r *store.Reader) error { return b.readTask(r, call.By) }); err != nil {
		return b.Briefing, err
	}
	b.quiet = true
	found, err := b.findMemories(ctx, m.indexes)
	if err != nil {
		return b.Briefing, err
	}
	return recorded(ctx, m.db, &b.reading, func(r *store.Reader) (protocol.Briefing, error) {
		if err := b.addMemories(r, found); err != nil {
			return b.Briefing, err
		}
		if err := b.addCommits(r, *cmp.Or(in.CommitLimit, &m.CommitLimit)); err != nil {
			return b.Briefing, err
		}
		b.addMessages(r)
		b.finish()
		return b.Briefing, nil
	})
}

// readTask adds all that the task itself has to say.
func (b *briefer) readTask(r *store.Reader, by *store.Actor) (err error) {
	b.reading, err = startReading(r, by, protocol.Reading{TaskID: cmp.Or(b.in.ID, "0"), AgentID: b.in.AgentID})
	if err != nil {
		return err
	}
	b.Now, b.Seen.TaskID = r.Now, r.TaskID(b.task.Number)
	if seen := b.in.Seen; seen != nil {
		b.Seen.Memories = slices.Clone(seen.Memories)
		b.isUpdate = seen.TaskID == b.Seen.TaskID
		if b.isUpdate {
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
	b.comments, err = r.Comments(b.task.Number)
	if err != nil {
		return err
	}
	b.addTask(r)
	return cmp.Or(b.addPeople(r), b.addLineage(r, by), b.addFacts(r), b.addReservations(r))
}

func (b *briefer) section(s page.Section) *page.Section {
	b.sections = append(b.sections, &s)
	return &s
}

func (b *briefer) finish() {
	now, budget := b.Now.Time().In(b.zone), b.in.MaxBytes
	b.Timezone = b.zone.String()
	if b.Timezone == "Local" {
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
