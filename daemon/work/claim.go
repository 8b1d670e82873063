package work

import (
	"context"
	"fmt"
	"slices"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

var errPersonClaims = protocol.Forbidden.Errorf("only agents hold leases; claim with an agent's key")

func (w service) claimNext(ctx context.Context, call *api.Call, in protocol.ClaimNext) (protocol.Claim, error) {
	if call.By.IsPerson() {
		return protocol.Claim{}, errPersonClaims
	}
	var place *waiter
	if in.Wait > 0 {
		place = newWaiter()
		defer w.waiters.leave(place)
	}
	attempt := func() (protocol.Claim, error) {
		claim, err := api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.Claim, error) {
			return w.tryClaim(tx, by, in, place)
		})
		if place != nil {
			w.waiters.tried(place, claim.Task)
		}
		return claim, err
	}
	claim, err := attempt()
	if err != nil || claim.Task != nil || place == nil {
		return claim, err
	}
	waiting, finish := call.Waiting(ctx, in.Wait)
	for err == nil && claim.Task == nil && place.wait(waiting) {
		claim, err = attempt()
	}
	revoked := finish()
	if claim.Task == nil && revoked != nil {
		return claim, revoked
	}
	return claim, err
}

func (w service) tryClaim(tx *store.Tx, by *store.Actor, in protocol.ClaimNext, place *waiter) (protocol.Claim, error) {
	demand, err := demandOf(&tx.Reader, by, in)
	if err != nil {
		return protocol.Claim{}, err
	}
	t, err := nextUnlessPaused(tx, &demand)
	if err != nil {
		return protocol.Claim{}, err
	}
	if t != nil {
		return lease(tx, by, t, in.LeaseSeconds)
	}
	if place != nil {
		// Joining inside the write leaves no moment in which a new task could be missed.
		w.waiters.join(place, demand)
	}
	return protocol.Claim{}, nil
}

// nextUnlessPaused narrows the demand if it meets a task that a budget holds back, so that it is not offered that again.
func nextUnlessPaused(tx *store.Tx, demand *store.Demand) (*store.Task, error) {
	paused, err := tx.Paused()
	if err != nil || paused || demand.Paused {
		return nil, err
	}
	t, err := tx.NextTask(*demand)
	if err != nil || t == nil {
		return nil, err
	}
	budget, err := tx.StoppingBudget(t)
	if err != nil || budget == nil {
		return t, err
	}
	*demand, err = tx.ExceptOverBudget(*demand)
	if err != nil {
		return nil, err
	}
	return tx.NextTask(*demand)
}

func demandOf(r *store.Reader, by *store.Actor, in protocol.ClaimNext) (store.Demand, error) {
	project, err := ProjectID(r.Directory, in.ProjectID)
	if err != nil {
		return store.Demand{}, err
	}
	demand := store.Demand{Agent: by.Number, Project: project, Labels: in.Labels, TrustedOnly: in.TrustedOnly, Avoid: Each(in.Avoid, r.TaskNumber)}
	if in.Runner != "" {
		runner, err := r.Runner(in.Runner)
		if err != nil {
			return store.Demand{}, err
		}
		demand.Paused = runner != nil && runner.Paused
	}
	if in.Repository == nil {
		return demand, nil
	}
	demand.ExceptProjects, err = r.ProjectsElsewhere(*in.Repository)
	if err != nil {
		return store.Demand{}, err
	}
	if project != "" && slices.Contains(demand.ExceptProjects, project) {
		return store.Demand{}, protocol.Conflict.Errorf("the project %q is tied to another repository; work on it there", r.FindProject(project).Name)
	}
	return demand, nil
}

func claimByID(tx *store.Tx, by *store.Actor, in protocol.ClaimByID) (protocol.Claim, error) {
	t, err := Lookup(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Claim{}, err
	}
	switch {
	case by.IsPerson():
		err = errPersonClaims
	case t.Status == protocol.Claimed:
		err = heldError(&tx.Reader, by, t)
	case t.Stage() == task.Reserved && t.AssignedTo != by.Number:
		err = protocol.NotReady.Errorf("task %d is assigned to %s; claim another", t.Number, agentOn(&tx.Reader, by, t, t.AssignedTo))
	default:
		err = checkReady(&tx.Reader, t)
	}
	if err != nil {
		return protocol.Claim{}, err
	}
	return lease(tx, by, t, in.LeaseSeconds)
}

func describe(t *store.Task) string {
	switch {
	case t.Conversation:
		return "a conversation"
	case t.Status == protocol.InReview:
		return "waiting for a person's review"
	default:
		return string(t.Status)
	}
}

// checkReady says why a task that nobody holds cannot be claimed.
func checkReady(r *store.Reader, t *store.Task) error {
	if t.Done() || t.Status == protocol.InReview {
		return protocol.NotReady.Errorf("task %d is %s, and cannot be claimed", t.Number, describe(t))
	}
	if err := checkUnhindered(r, t); err != nil {
		return err
	}
	budget, err := r.StoppingBudget(t)
	if err != nil {
		return err
	}
	if budget != nil {
		return protocol.NotReady.Errorf("task %d waits for a person, since %s is used up", t.Number, BudgetName(r, *budget))
	}
	paused, err := r.Paused()
	if paused {
		return protocol.NotReady.Errorf("a person has paused all claims; wait until they resume them")
	}
	return err
}

// BudgetName names a budget in a sentence.
func BudgetName(r *store.Reader, budget store.Budget) string {
	if project := r.FindProject(budget.Project); budget.Task == 0 && project != nil {
		return fmt.Sprintf("today's budget of the project %q", project.Name)
	}
	return fmt.Sprintf("the budget of task %d", budget.Task)
}

// checkUnhindered says what holds an unfinished task back.
func checkUnhindered(r *store.Reader, t *store.Task) error {
	switch {
	case t.Draft:
		return draftError(t)
	case t.Parked:
		return protocol.NotReady.Errorf("task %d is parked until a person lets it go on", t.Number)
	case t.Status == protocol.Delegated || t.ChildReopened:
		children, err := r.UnfinishedChildren(t)
		if err != nil {
			return err
		}
		return protocol.NotReady.Errorf("task %d waits for its children: %s", t.Number, joinNumbers(children, ", "))
	case t.Blockers > 0:
		blockers, err := required(r, t)
		if err != nil {
			return err
		}
		numbers := Each(slices.DeleteFunc(blockers, (*store.Task).Delivered), numberOf)
		return protocol.NotReady.Errorf("task %d is blocked by unfinished tasks: %s", t.Number, joinNumbers(numbers, ", "))
	case t.PendingDecisions > 0:
		return protocol.NotReady.Errorf("task %d waits for a person to answer its question; its asker may withdraw that", t.Number)
	}
	return nil
}

func lease(tx *store.Tx, by *store.Actor, t *store.Task, seconds *int) (protocol.Claim, error) {
	t.Claim(by.Number, tx.Now, leaseSeconds(seconds))
	if err := Record(tx, by, t, protocol.TaskClaimed, &protocol.TaskChange{Generation: t.Generation}); err != nil {
		return protocol.Claim{}, err
	}
	shown, err := viewWithDecisions(&tx.Reader, by, t)
	return protocol.Claim{Task: &shown}, err
}

func leaseSeconds(asked *int) int {
	if asked == nil {
		return protocol.DefaultLeaseSeconds
	}
	return *asked
}

func claimsStatus(r *store.Reader, _ *store.Actor, _ protocol.None) (protocol.Claims, error) {
	paused, err := r.Paused()
	return protocol.Claims{Paused: paused}, err
}

func setPaused(paused bool, kind protocol.EventType) func(*store.Tx, *store.Actor, protocol.None) (protocol.Claims, error) {
	return func(tx *store.Tx, by *store.Actor, _ protocol.None) (protocol.Claims, error) {
		was, err := tx.Paused()
		if err != nil || was == paused {
			return protocol.Claims{Paused: paused}, err
		}
		tx.Emit(by.Number, kind, 0, protocol.Subject{})
		return protocol.Claims{Paused: paused}, tx.SavePaused(paused)
	}
}
