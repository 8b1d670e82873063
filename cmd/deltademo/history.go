package main

import (
	"cmp"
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
		24: s.passBuild, 17: s.converse, 12: s.passBuild, 6: s.passBuild, 4: s.failFiveTimes, 2: s.handInFix, 1: s.handInFalseClaim, 0: s.planAhead,
	}
	var queue backlog
	for i, r := range past {
		left := len(past) - 1 - i
		ago := time.Duration(left+1) * round
		s.clock.moveTo(ago)
		if left == 0 {
			r.finished = len(queue) + r.planned
		}
		err := queue.plan(ctx, s, r.planned)
		if r.answeredIn > 0 && err == nil {
			err = s.consult(ctx, queue[0], ago-time.Duration(r.answeredIn)*time.Second)
		}
		err = cmp.Or(err, queue.finish(ctx, r.finished))
		if scene := scenes[left]; err == nil && scene != nil {
			err = scene(ctx)
		}
		if err != nil {
			return err
		}
	}
	s.historyOver.Store(true)
	return cmp.Or(queue.plan(ctx, s, len(s.workers())), s.crash(ctx))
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
	talk, err := protocol.ConversationsOpen.Call(ctx, s.crew[planner], protocol.NewConversation{Key: "quarter", Title: "What should ship this quarter?"})
	return cmp.Or(err, do(ctx, s.crew[planner], protocol.MemoriesCreate,
		protocol.NewMemory{TaskID: talk.ID, Kind: "decision", Text: "Guest checkout comes before the new search."}))
}

func (s *stage) setUp(ctx context.Context) (err error) {
	for _, name := range []string{"api", "web", "ops"} {
		err = cmp.Or(err, do(ctx, s.operator, protocol.ProjectsCreate, protocol.NewProject{Name: name}),
			do(ctx, s.operator, protocol.EvidenceSetRepository, protocol.Repository{ProjectID: protocol.ID(name), Path: s.repository.path}))
	}
	for _, c := range cast {
		err = cmp.Or(err, s.hire(ctx, c))
	}
	return cmp.Or(err, s.routeAlerts(ctx), s.addRules(ctx), s.addRecurrences(ctx), s.connectOutside(ctx))
}

// create adds a part's task as the operator, with any facts that they state.
func (s *stage) create(ctx context.Context, p part, stated ...fact) (protocol.ID, error) {
	created, err := protocol.TasksCreate.Call(ctx, s.operator, protocol.NewTask{TaskFields: s.learn(p)})
	for _, f := range stated {
		err = cmp.Or(err, do(ctx, s.operator, protocol.ContextWrite, f.patch(protocol.Fence{ID: created.ID}, protocol.HumanStated)))
	}
	return created.ID, err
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
	for range protocol.FailuresToPark {
		if err == nil && s.crew[string(p.AssignedTo)].take(ctx, id) == nil {
			err = fmt.Errorf("%q was meant to fail", p.Content)
		}
	}
	return err
}

func (s *stage) handInFix(ctx context.Context) error {
	id, err := s.perform(ctx, loginRedirect())
	return cmp.Or(err, s.follow(ctx, id, task("web", "web-2", 2, "Announce the login fix", "")))
}

func (s *stage) handInFalseClaim(ctx context.Context) error {
	_, err := s.perform(ctx, falseClaim())
	return err
}

func (s *stage) planAhead(ctx context.Context) error {
	migrating, err := s.create(ctx, migration(), fact{"freeze", "no schema changes after Friday noon"})
	_, flakyErr := s.create(ctx, flakyTest())
	_, limitErr := s.create(ctx, rateLimit(), fact{"tax_rate_limit", "100 requests a second, by contract"})
	_, featureErr := s.perform(ctx, feature())
	return cmp.Or(err, flakyErr, limitErr, featureErr,
		s.follow(ctx, migrating, task("api", "api-1", 2, "Look users up by the new key", "")),
		s.follow(ctx, migrating, task("ops", "ops-4", 3, "Point the nightly export at the new key", "")))
}

// crash has an agent die half-way through a workflow, so long ago that its lease runs out soon after the demo opens.
func (s *stage) crash(ctx context.Context) error {
	s.clock.moveTo(protocol.MinLeaseSeconds*time.Second - s.pace.expiresIn)
	m := s.crew[crasher]
	release := m.releaseWorkflow().Task("Release 2.14", version{"2.14"})
	release.ProjectID, release.Priority = "ops", new(1)
	id, err := s.create(ctx, part{TaskFields: release.TaskFields})
	if err != nil {
		return err
	}
	if err := m.take(ctx, id); !m.crashed.Load() {
		return errors.Join(errors.New("the release was meant to crash"), err)
	}
	return nil
}
