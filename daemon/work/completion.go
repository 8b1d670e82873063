package work

import (
	"slices"

	"delta/protocol"
	"delta/store"
)

func complete(tx *store.Tx, by *store.Actor, in protocol.Completion) (protocol.Task, error) {
	t, err := completeOnce(tx, by, in)
	if err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, t)
}

// completeOnce completes a task for a caller, unless it has been handed in already.
func completeOnce(tx *store.Tx, by *store.Actor, in protocol.Completion) (*store.Task, error) {
	t, err := Lookup(&tx.Reader, in.ID)
	if err != nil {
		return nil, err
	}
	sameClaim := in.Generation == nil || *in.Generation == t.Generation
	if t.HandedIn() && t.CompletedBy == by.Number && sameClaim {
		return t, nil // it repeats a completion, whose lease has ended
	}
	if _, err := Writable(&tx.Reader, by, in.Fence); err != nil {
		return nil, err
	}
	if t.HandedIn() {
		return t, nil
	}
	return t, Complete(tx, by, t, in)
}

// Complete finishes an unfinished task that the actor may write, or hands it in where review was asked for.
func Complete(tx *store.Tx, by *store.Actor, t *store.Task, in protocol.Completion) error {
	if err := checkCompletion(&tx.Reader, by, t, in); err != nil {
		return err
	}
	forReview, err := needsReview(&tx.Reader, by, t, in)
	if err != nil {
		return err
	}
	t.HandIn(by.Number, tx.Now, in.Evidence, forReview)
	change := protocol.TaskChange{Generation: t.Generation, Evidence: t.Evidence, Untrusted: t.Untrusted()}
	if forReview {
		return Record(tx, by, t, protocol.TaskHandedIn, &change)
	}
	if err := Record(tx, by, t, protocol.TaskCompleted, &change); err != nil {
		return err
	}
	return propagate(tx, by, t)
}

// needsReview also holds back a cited commit where landing is on, since the task's dependents would start from it.
func needsReview(r *store.Reader, by *store.Actor, t *store.Task, in protocol.Completion) (bool, error) {
	switch {
	case by.IsPerson():
		return false, nil
	case t.Review || in.Review:
		return true, nil
	case slices.ContainsFunc(in.Evidence, func(e protocol.Evidence) bool { return e.Kind == protocol.EvidenceCommit }):
		return ProjectLands(r, t.Project)
	}
	return false, nil
}

// checkCompletion says why the actor cannot complete an unfinished task now.
func checkCompletion(r *store.Reader, by *store.Actor, t *store.Task, in protocol.Completion) error {
	if err := CheckSettled(r, t, in); err != nil {
		return err
	}
	if by.IsPerson() {
		return nil
	}
	isCheckable := func(e protocol.Evidence) bool { return e.Kind != protocol.EvidenceOutput }
	if t.NeedsEvidence && !slices.ContainsFunc(in.Evidence, isCheckable) {
		return protocol.MissingEvidence.Errorf("task %d needs evidence: a commit, pr, ci_check, deploy_sha or artifact_url; command_output alone will not do", t.Number)
	}
	return checkUnhindered(r, t)
}

// CheckSettled refuses a completion that would leave a person's edit, question or words behind.
func CheckSettled(r *store.Reader, t *store.Task, in protocol.Completion) error {
	if err := checkRevision(t, in.ExpectedRevision); err != nil {
		return err
	}
	switch {
	case t.Draft:
		return draftError(t)
	case t.Conversation:
		return protocol.Conflict.Errorf("task %d is a conversation, which is never completed", t.Number)
	case t.PendingDecisions > 0:
		return protocol.NotReady.Errorf("task %d has a question that is still open; wait for its answer, or withdraw it", t.Number)
	case !in.RequireHeard:
		return nil
	}
	unheard, err := unheardWords(r, t)
	if err != nil {
		return err
	}
	if len(unheard) > 0 {
		return protocol.UnheardWords.Errorf("a person has said something on task %d that you have not had; read it, act on it, and complete the task then", t.Number)
	}
	return nil
}

func uncomplete(tx *store.Tx, by *store.Actor, in protocol.Fence) (protocol.Task, error) {
	t, err := Writable(&tx.Reader, by, in)
	if err != nil {
		return protocol.Task{}, err
	}
	if !t.HandedIn() {
		return View(&tx.Reader, by, t) // it is open already, which is what was asked for
	}
	if !by.IsPerson() && (t.Judged() || tx.Actor(t.CompletedBy).IsPerson()) {
		return protocol.Task{}, personOnly("reopen work that a person is reviewing, has accepted or has closed", t)
	}
	if err := reopen(tx, by, t, protocol.TaskReopened, ""); err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, t)
}

func reopen(tx *store.Tx, by *store.Actor, t *store.Task, kind protocol.EventType, note string) error {
	wasDelivered := t.Delivered()
	if err := withdrawLanding(tx, by, t); err != nil {
		return err
	}
	unfinished, err := tx.UnfinishedChildren(t)
	if err != nil {
		return err
	}
	if t.Plan && len(unfinished) == 0 {
		return protocol.Conflict.Errorf("task %d is a plan, and follows its parts; send one of those back", t.Number)
	}
	t.Reopen(len(unfinished) > 0)
	if err := Record(tx, by, t, kind, &protocol.TaskChange{Note: note}); err != nil {
		return err
	}
	if !wasDelivered {
		return nil
	}
	return propagate(tx, by, t)
}
