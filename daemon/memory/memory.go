// Package memory serves each agent's memories and commits, and the briefings that draw on them.
package memory

import (
	"context"
	"time"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

// Settings say how briefings are built, where a request does not, and where files go.
type Settings struct {
	Zone        *time.Location
	CommitLimit int
	Folder      string // for what the indexes hold beyond their budget
}

type service struct {
	Settings
	db      *store.DB
	indexes *indexes
}

// Bind serves memories, commits and briefings.
func Bind(s *api.Server, settings Settings) {
	room := budget{whole: indexBudget, postings: postingsBudget, folder: settings.Folder, log: s.Log}
	m := service{Settings: settings, db: s.DB, indexes: newIndexes(s.DB, room)}
	api.Handle(s, protocol.MemoriesCreate, m.remember)
	api.Handle(s, protocol.MemoriesRecall, m.recall)
	api.Handle(s, protocol.MemoriesList, m.list)
	api.Read(s, protocol.MemoriesReads, memoryReads)
	api.Handle(s, protocol.MemoriesForget, m.forget)

	api.Write(s, protocol.CommitsCreate, commit)
	api.Handle(s, protocol.CommitsSearch, m.searchCommits)
	api.Read(s, protocol.CommitsReads, commitReads)
	api.Handle(s, protocol.CommitsForget, m.forgetCommit)

	api.Handle(s, protocol.TasksBriefing, m.brief)
	m.bindNotes(s)
}

// scrub finishes an erasure, even for a caller that has gone.
func (m service) scrub(ctx context.Context) error {
	if err := m.db.Scrub(context.WithoutCancel(ctx)); err != nil {
		return protocol.Conflict.Errorf("it is forgotten, but its text may linger in the database's files (%v)", err)
	}
	return nil
}
