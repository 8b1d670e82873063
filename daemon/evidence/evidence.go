// Package evidence looks up what agents cite when they hand work in: commits in git, pull requests and CI runs on
// GitHub, and URLs.
//
// A reference is an agent's text. It is parsed into a hash or a number before it goes anywhere, and it is looked up
// only in the places that an operator named. Reasons are the daemon's own words, and quote neither the reference nor
// anything that was fetched.
package evidence

import (
	"bytes"
	"context"
	"path/filepath"

	"delta/daemon/api"
	"delta/daemon/runs"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Checker makes the checks.
type Checker struct {
	db     *store.DB
	github *gitHub
	home   string
}

// Bind serves the settings, diffs and requests to check again.
func Bind(s *api.Server, home, gitHubAPI, gitHubToken string) (*Checker, error) {
	github, err := newGitHub(gitHubAPI, gitHubToken, s.DB.Clock)
	if err != nil {
		return nil, err
	}
	home, err = filepath.Abs(home)
	if err != nil {
		return nil, err
	}
	removeOldScratches(home)
	c := &Checker{db: s.DB, github: github, home: home}
	api.Read(s, protocol.EvidenceGetSettings, func(r *store.Reader, _ *store.Actor, _ protocol.None) (protocol.EvidenceSettings, error) {
		return settings(r)
	})
	api.Handle(s, protocol.EvidenceSetRepository, setRepository)
	api.Write(s, protocol.EvidenceSetHosts, setHosts)
	api.Write(s, protocol.EvidenceCheck, checkAgain)
	api.Handle(s, protocol.EvidenceDiff, c.diff)
	return c, nil
}

func checkAgain(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.Task, error) {
	t, err := work.Lookup(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	if len(t.Evidence) == 0 {
		return protocol.Task{}, protocol.Conflict.Errorf("task %d has no evidence to check", t.Number)
	}
	for i := range t.Evidence {
		t.Evidence[i].Check = protocol.Unchecked
		t.Evidence[i].Reason = ""
	}
	if err := request(tx, by, t); err != nil {
		return protocol.Task{}, err
	}
	return work.View(&tx.Reader, by, t)
}

func (c *Checker) diff(ctx context.Context, _ *api.Call, in protocol.DiffQuery) (protocol.Diff, error) {
	var item protocol.Evidence
	var stored *protocol.Diff
	repository, err := store.Reading(ctx, c.db, func(r *store.Reader) (store.Repository, error) {
		t, err := work.Lookup(r, in.ID)
		if err != nil {
			return store.Repository{}, err
		}
		if in.Index < 0 || in.Index >= len(t.Evidence) {
			return store.Repository{}, protocol.NotFound.Errorf("task %d has %d items of evidence, counted from 0", t.Number, len(t.Evidence))
		}
		item = t.Evidence[in.Index]
		stored, err = storedDiff(r, t, item)
		if err != nil {
			return store.Repository{}, err
		}
		return r.Repository(t.Project)
	})
	if err != nil {
		return protocol.Diff{}, err
	}
	if stored != nil {
		return *stored, nil
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout+lookupTimeout)
	defer cancel()
	scratches := newScratches(ctx, c.home)
	defer scratches.remove()
	return lookup{repository: repository, github: c.github, scratches: scratches}.diff(ctx, item)
}

// storedDiff returns the whole change for the item that cites its head, and nil for any other. That commit alone would
// show only the change's last step.
func storedDiff(r *store.Reader, t *store.Task, item protocol.Evidence) (*protocol.Diff, error) {
	change, err := r.HandedInChange(t)
	if err != nil || change == nil || change.Head != item.Ref {
		return nil, err
	}
	run := &store.Run{Task: t.Number, Number: change.Run}
	var start bytes.Buffer
	for piece := 1; piece <= change.DiffPieces && start.Len() <= protocol.MaxDiffBytes; piece++ {
		data, err := runs.ReadPiece(r, run, protocol.DiffPart, piece)
		if err != nil {
			return nil, err
		}
		start.Write(data)
	}
	diff, err := readDiff(&start)
	diff.Truncated = diff.Truncated || change.DiffPieces == 0 && change.TooLarge
	return &diff, err
}

// Inbox lists the tasks whose evidence was contradicted, until a person has reviewed them. An agent cannot clear an
// item by handing the task in again.
func Inbox(r *store.Reader) ([]protocol.InboxItem, error) {
	contradictions, err := r.ReviewableContradictions(protocol.MaxInboxItems)
	if err != nil {
		return nil, err
	}
	items := make([]protocol.InboxItem, len(contradictions))
	for i, found := range contradictions {
		t, err := r.Task(found.Task)
		if err != nil {
			return nil, err
		}
		items[i], err = work.InboxItem(r, protocol.InboxContradicted, t, found.Agent, found.FoundAt)
		if err != nil {
			return nil, err
		}
		if found.Completion != t.Completions {
			items[i].Title = "(an earlier hand-in) " + items[i].Title
		} else if t.AcceptedBy != store.Nobody {
			items[i].Title = "(already accepted) " + items[i].Title
		}
	}
	return items, nil
}
