package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"delta/agent/lease"
	"delta/agent/runner/harness"
	"delta/protocol"
)

// maxCorrections is how often a command gets to mend its work before the run ends.
const maxCorrections = 3

func isHandIn(outcome protocol.Outcome) bool {
	return outcome == protocol.OutcomeInReview || outcome == protocol.OutcomeCompleted
}

// attempt gives the command turns until its work is handed in, or the run has to end otherwise.
func (j *job) attempt(working, saving context.Context) ending {
	talk := j.conversation(working)
	feedback := j.landingFeedback()
	corrections := 0
	for skipTurn := j.place.finished; ; skipTurn = false {
		if !skipTurn {
			failure := j.turn(working, talk, feedback)
			if cutShort(failure) && working.Err() == nil {
				j.log.note(failure.Error())
				continue
			}
			if ended, over := j.judgeTurn(working, saving, failure); over {
				return ended
			}
		}
		feedback = ""
		unheard, err := protocol.WordsUnheard.Call(saving, j.site.patient, protocol.AwaitWords{Fence: j.held.Fence()})
		if err != nil {
			return j.refused(err)
		}
		if len(unheard.Words) > 0 {
			continue
		}
		feedback, err = j.examine(working, saving)
		switch {
		case err != nil:
			return j.interrupted(working, err)
		case feedback != "" && corrections < maxCorrections:
			corrections++
			continue
		case len(j.saved.Unfinished) > 0:
			return ending{protocol.OutcomeFailed, errors.New(strings.Join(j.saved.Unfinished, " "))}
		}
		reworded, err := j.noteRewording(saving)
		if err != nil {
			return j.refused(err)
		}
		if reworded {
			continue
		}
		run, err := j.finishRun(saving, j.handInEnding())
		switch {
		case protocol.CodeOf(err) == protocol.UnheardWords: // a person spoke at the last moment
			continue
		case err != nil:
			return j.refused(err)
		}
		j.failures.progressed(j.task.ID)
		return ending{outcome: run.Outcome}
	}
}

// cutShort reports whether a turn was stopped through no fault of its own. The next goes on, unless a budget is used up.
func cutShort(failure error) bool {
	return errors.Is(failure, errInterrupted) || errors.Is(failure, harness.ErrSpent)
}

// noteRewording reports whether the title or description of a person's task has changed since it last looked. No key can
// change those, so a command cannot give itself turns without end.
func (j *job) noteRewording(ctx context.Context) (bool, error) {
	now, err := protocol.TasksGet.Call(ctx, j.site.patient, protocol.ByID{ID: j.task.ID})
	if err != nil || now.Revision == j.task.Revision || now.CreatedByOperator == "" {
		return false, err
	}
	reworded := now.Content != j.task.Content || now.Description != j.task.Description
	j.task.Content, j.task.Description = now.Content, now.Description
	return reworded, nil
}

// examine saves and checks the work, and returns what the command has to mend.
func (j *job) examine(working, saving context.Context) (feedback string, err error) {
	if err := j.save(saving); err != nil {
		return "", err
	}
	if len(j.saved.Unfinished) > 0 {
		return "Your work cannot be handed in yet:\n" + bullets(j.saved.Unfinished, j.task.Untrusted()), nil
	}
	return j.checkChange(working, saving)
}

// landingFeedback tells the command why its accepted change has come back, if it has.
func (j *job) landingFeedback() string {
	if j.ground.Returned == "" {
		return ""
	}
	feedback := "## Your change was accepted, and could not land\nThe reason: " + protocol.Quoted(j.ground.Returned, j.task.Untrusted()) +
		"\nThe base has been merged into your branch. Make the two work together, and commit.\n"
	if j.ground.ReturnedLog != "" {
		feedback += j.quotedOutput(string(j.ground.ReturnedLog))
	}
	return feedback
}

// judgeTurn says whether the run is over after a turn, and how. failure is nil if the command exited 0.
func (j *job) judgeTurn(working, saving context.Context, failure error) (ended ending, over bool) {
	stop := context.Cause(working)
	if failure != nil && errors.Is(stop, lease.ErrLost) {
		return ending{protocol.OutcomeLost, stop}, true
	}
	// The command's last call may have ended the lease, so ask rather than wait to be told. A lease that could not be
	// renewed may be live all the same, if the daemon was down.
	status, err := protocol.LeasesAwait.Call(saving, j.site.patient, protocol.AwaitLease{Fence: j.held.Fence()})
	if err != nil {
		return ending{protocol.OutcomeLost, fmt.Errorf("%w: %w", lease.ErrLost, err)}, true
	}
	if !status.Live && !status.ByHolder {
		return j.refused(protocol.LeaseLost.Errorf("it has ended")), true
	}
	task, err := protocol.TasksGet.Call(saving, j.site.patient, protocol.ByID{ID: j.task.ID})
	if !status.Live {
		return givenUp(task.Task), true
	}
	if err != nil {
		return j.refused(err), true
	}
	if err := j.readHandInRequest(saving); err != nil {
		return j.refused(err), true
	}
	var outage outageError
	switch {
	case failure != nil && errors.Is(stop, context.Canceled):
		return ending{protocol.OutcomeStopped, stop}, true
	case task.PendingDecisions > 0:
		return ending{outcome: protocol.OutcomeWaiting}, true
	case failure == nil, j.handIn != nil:
		return ending{}, false
	case errors.As(failure, &outage), errors.Is(failure, harness.ErrNotStarted):
		return ending{protocol.OutcomeOutage, failure}, true
	}
	return ending{protocol.OutcomeFailed, failure}, true
}

func (j *job) readHandInRequest(ctx context.Context) error {
	run, err := protocol.RunsGet.Call(ctx, j.site.patient, protocol.AwaitRun{RunRef: j.progress.RunRef})
	j.handIn = run.HandIn
	return err
}

// refused judges a call that failed after the command had done its part.
func (j *job) refused(err error) ending {
	switch protocol.CodeOf(err) {
	case protocol.LeaseLost, protocol.NotFound, protocol.Unauthenticated:
		if how := j.held.Check(); errors.Is(how, lease.ErrLost) {
			return ending{protocol.OutcomeLost, how}
		}
		return ending{protocol.OutcomeLost, fmt.Errorf("%w: %w", lease.ErrLost, err)}
	case protocol.MissingEvidence:
		return ending{protocol.OutcomeFailed, err}
	case protocol.NotReady: // it has been given a dependency or a question meanwhile
		return ending{outcome: protocol.OutcomeWaiting}
	}
	return ending{protocol.OutcomeOutage, err}
}

// givenUp says how a task stands that its command has let go of.
func givenUp(task protocol.Task) ending {
	switch {
	case task.Status == protocol.Delegated:
		return ending{outcome: protocol.OutcomeGivenUp}
	case task.PendingDecisions > 0:
		return ending{outcome: protocol.OutcomeWaiting}
	}
	return ending{protocol.OutcomeGivenUp, errors.New("the command gave the task back")}
}
