package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"delta/protocol"
)

const historyLength = time.Hour

// choresAt says how many agents finished a chore in each five minutes of the past hour.
var choresAt = [...]int{2, 3, 5, 4, 6, 8, 5, 3, 6, 8, 7}

// playHistory plays the past hour in a moment, through the same daemon and agents, and leaves the story's tasks ready.
func (s *stage) playHistory(ctx context.Context) error {
	if err := s.setUp(ctx); err != nil {
		return err
	}
	scenes := map[int]func(context.Context) error{6: s.failFiveTimes, 8: s.handInFix, 9: s.handInFalseClaim, 10: s.planAhead}
	for i, busy := range choresAt {
		s.clock.moveTo(historyLength - time.Duration(i+1)*5*time.Minute)
		err := s.forWorkers(busy, func(m *member) error {
			chore, err := s.addChore(ctx, m)
			if err != nil {
				return err
			}
			return m.take(ctx, chore.ID)
		})
		if scene := scenes[i]; err == nil && scene != nil {
			err = scene(ctx)
		}
		if err != nil {
			return err
		}
	}
	s.historyOver.Store(true)
	return cmp.Or(s.forWorkers(len(cast), func(m *member) error {
		_, err := s.addChore(ctx, m)
		return err
	}), s.crash(ctx))
}

// forWorkers runs work at once for up to so many of the agents that get chores.
func (s *stage) forWorkers(most int, work func(*member) error) error {
	var working errgroup.Group
	for _, c := range cast[:most] {
		if c.project != "" {
			working.Go(func() error { return work(s.crew[c.name]) })
		}
	}
	return working.Wait()
}

func (s *stage) setUp(ctx context.Context) (err error) {
	for _, name := range []string{"api", "web", "ops"} {
		err = cmp.Or(err, do(ctx, s.operator, protocol.ProjectsCreate, protocol.NewProject{Name: name}),
			do(ctx, s.operator, protocol.EvidenceSetRepository, protocol.Repository{ProjectID: protocol.ID(name), Path: s.repository.path}))
	}
	for _, c := range cast {
		err = cmp.Or(err, s.hire(ctx, c))
	}
	return cmp.Or(err, s.routeAlerts(ctx), do(ctx, s.operator, protocol.RecurrencesCreate, protocol.NewRecurrence{
		RecurringTask: protocol.RecurringTask{Content: "Audit the dependencies", ProjectID: "ops", AssignedTo: standby},
		Schedule:      protocol.Schedule{Period: protocol.Weekly, Weekday: new(int(time.Monday)), TimeOfDay: "09:00"},
	}))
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
