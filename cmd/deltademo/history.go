package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"delta/protocol"
)

const round = 5 * time.Minute

// past says how many chores the planner handed out in each round, how many the agents finished, and how many seconds
// the operator took to answer a question, if one was asked.
var past = [...]struct{ planned, finished, answeredIn int }{
	{6, 1, 0}, {3, 1, 95}, {4, 2, 0}, {2, 1, 40}, {5, 2, 0}, {1, 3, 150}, {2, 2, 0}, {0, 3, 0}, {1, 4, 65}, {0, 3, 0}, {7, 2, 230},
	{5, 1, 0}, {4, 2, 110}, {3, 1, 0}, {2, 3, 0}, {0, 4, 30}, {1, 5, 0}, {2, 4, 55}, {0, 3, 0}, {6, 2, 180}, {4, 3, 0}, {3, 2, 0},
	{5, 3, 75}, {1, 4, 0}, {2, 5, 45}, {0, 4, 0}, {3, 3, 125}, {2, 2, 0}, {4, 3, 20}, {1, 2, 0}, {2, 3, 85}, {3, 3, 35}, {2, 0, 0},
}

const historyLength = time.Duration(len(past)+1) * round

// playHistory plays the past hours in a moment, through the same daemon and agents, and leaves the story's tasks ready.
func (s *stage) playHistory(ctx context.Context) error {
	if err := s.setUp(ctx); err != nil {
		return err
	}
	// By the rounds that are left after them.
	scenes := map[int]func(context.Context) error{
		24: s.passBuild, 17: s.converse, 12: s.passBuild, 6: s.passBuild, 4: s.failFiveTimes,
		3: s.openStorefront, 2: s.handInFix, 1: s.handInFalseClaim, 0: s.planAhead,
	}
	var queue backlog
	for i, r := range past {
		left := len(past) - 1 - i
		ago := time.Duration(left+1) * round
		s.clock.moveTo(ago)
		if left == 0 {
			r.finished = len(queue) + r.planned
		}
		if err := queue.plan(ctx, s, r.planned); err != nil {
			return err
		}
		if r.answeredIn > 0 {
			if err := s.consult(ctx, queue[0], ago-time.Duration(r.answeredIn)*time.Second); err != nil {
				return err
			}
		}
		if err := queue.finish(ctx, r.finished); err != nil {
			return err
		}
		if scene := scenes[left]; scene != nil {
			if err := scene(ctx); err != nil {
				return err
			}
		}
	}
	s.historyOver.Store(true)
	if err := queue.plan(ctx, s, len(s.workers())); err != nil {
		return err
	}
	return s.crash(ctx)
}

// consult has a chore's agent ask about it, and the operator answer so long before the present.
func (s *stage) consult(ctx context.Context, c chore, answeredAgo time.Duration) error {
	asked, err := protocol.DecisionsAsk.Call(ctx, c.member, protocol.Question{
		Fence: protocol.Fence{ID: c.task}, Question: "May this go out with today's release?", Options: []string{"Yes", "Hold it until tomorrow"},
	})
	if err != nil {
		return err
	}
	s.clock.moveTo(answeredAgo)
	return do(ctx, s.operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Answer: asked.Options[0]})
}

// converse has the planner talk with a person outside any task, as a hook would record it.
func (s *stage) converse(ctx context.Context) error {
	conversation, err := protocol.ConversationsOpen.Call(ctx, s.crew[planner], protocol.NewConversation{Key: "quarter", Title: "What should ship this quarter?"})
	if err != nil {
		return err
	}
	return do(ctx, s.crew[planner], protocol.MemoriesCreate,
		protocol.NewMemory{TaskID: conversation.ID, Kind: "decision", Text: "Guest checkout comes before the new search."})
}

func (s *stage) setUp(ctx context.Context) error {
	for _, name := range []string{"api", "web", "ops"} {
		if err := do(ctx, s.operator, protocol.ProjectsCreate, protocol.NewProject{Name: name}); err != nil {
			return err
		}
		repository := protocol.Repository{ProjectID: protocol.ID(name), Path: s.repository.path}
		if err := do(ctx, s.operator, protocol.EvidenceSetRepository, repository); err != nil {
			return err
		}
	}
	for _, c := range cast {
		if err := s.hire(ctx, c); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{s.routeAlerts, s.addRules, s.addRecurrences, s.connectOutside} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// create adds a part's task as the operator, with any facts that they state.
func (s *stage) create(ctx context.Context, p part, stated ...fact) (protocol.ID, error) {
	created, err := protocol.TasksCreate.Call(ctx, s.operator, protocol.NewTask{TaskFields: s.learn(p)})
	if err != nil {
		return "", err
	}
	for _, f := range stated {
		if err := do(ctx, s.operator, protocol.ContextWrite, f.patch(protocol.Fence{ID: created.ID}, protocol.HumanStated)); err != nil {
			return "", err
		}
	}
	return created.ID, nil
}

// perform has a part's assignee play it now.
func (s *stage) perform(ctx context.Context, p part) (protocol.ID, error) {
	id, err := s.create(ctx, p)
	if err != nil {
		return "", err
	}
	return id, s.crew[string(p.AssignedTo)].take(ctx, id)
}

// follow adds a task that waits for another.
func (s *stage) follow(ctx context.Context, first protocol.ID, next protocol.TaskFields) error {
	next.DependsOn = []protocol.ID{first}
	return do(ctx, s.operator, protocol.TasksCreate, protocol.NewTask{TaskFields: next})
}

func (s *stage) failFiveTimes(ctx context.Context) error {
	p := hopeless()
	id, err := s.create(ctx, p)
	if err != nil {
		return err
	}
	for range protocol.FailuresToPark {
		if err := s.crew[string(p.AssignedTo)].take(ctx, id); err == nil {
			return fmt.Errorf("%q was meant to fail", p.Content)
		}
	}
	return nil
}

func (s *stage) handInFix(ctx context.Context) error {
	id, err := s.perform(ctx, loginRedirect())
	if err != nil {
		return err
	}
	return s.follow(ctx, id, task("web", "web-2", 2, "Announce the login fix", ""))
}

func (s *stage) handInFalseClaim(ctx context.Context) error {
	_, err := s.perform(ctx, falseClaim())
	return err
}

func (s *stage) planAhead(ctx context.Context) error {
	migrating, err := s.create(ctx, migration(), fact{"freeze", "no schema changes after Friday noon"})
	if err != nil {
		return err
	}
	if _, err := s.create(ctx, flakyTest()); err != nil {
		return err
	}
	if _, err := s.create(ctx, rateLimit(), fact{"tax_rate_limit", "100 requests a second, by contract"}); err != nil {
		return err
	}
	if _, err := s.perform(ctx, feature()); err != nil {
		return err
	}
	if err := s.follow(ctx, migrating, task("api", "api-1", 2, "Look users up by the new key", "")); err != nil {
		return err
	}
	return s.follow(ctx, migrating, task("ops", "ops-4", 3, "Point the nightly export at the new key", ""))
}

// crash has an agent die half-way through a workflow, so long ago that its lease runs out soon after the demo opens.
func (s *stage) crash(ctx context.Context) error {
	s.clock.moveTo(protocol.MinLeaseSeconds*time.Second - s.pace.expiresIn)
	m := s.crew[crasher]
	release := m.releaseWorkflow().Task("Release 2.14", version{"2.14"})
	release.ProjectID = "ops"
	release.Priority = new(1)
	id, err := s.create(ctx, part{TaskFields: release.TaskFields})
	if err != nil {
		return err
	}
	if err := m.take(ctx, id); !m.crashed.Load() {
		return errors.Join(errors.New("the release was meant to crash"), err)
	}
	return nil
}
