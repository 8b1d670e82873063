package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"delta/agent/runner/workspace"
	"delta/protocol"
)

func (j *job) handInEnding() protocol.RunEnding {
	end := protocol.RunEnding{Outcome: protocol.OutcomeInReview, Evidence: j.evidence()}
	asksReview := j.handIn != nil && j.handIn.Review
	failsCheck := j.checked != nil && !j.checked.Passed
	if j.TrustExit && !asksReview && !failsCheck {
		end.Outcome = protocol.OutcomeCompleted
	}
	return end
}

// evidence is the change's head, then what the command cited, then its last words.
func (j *job) evidence() []protocol.Evidence {
	evidence := j.commitEvidence()
	if j.handIn != nil {
		for _, item := range j.handIn.Evidence {
			if item.Kind != protocol.EvidenceCommit || !j.hasCommit(item.Ref) {
				evidence = append(evidence, item)
			}
		}
	}
	evidence = evidence[:min(len(evidence), protocol.MaxEvidence-1)]
	lastWords := j.lastWords(j.progress.Summary, protocol.MaxNote)
	return append(evidence, protocol.Evidence{Kind: protocol.EvidenceOutput, Ref: cmp.Or(lastWords, "(no output)"), Summary: protocol.Text(j.remarks())})
}

// lastWords shortens a summary. A model's begins with what matters most, and a plain command's output ends with it.
func (j *job) lastWords(summary string, most int) string {
	summary = strings.TrimSpace(summary)
	if j.harness.HasTools() {
		return protocol.Shorten(summary, most)
	}
	return lastCharacters(summary, most)
}

func (j *job) commitEvidence() []protocol.Evidence {
	if change := j.stored; change != nil {
		if change.Empty() {
			return nil
		}
		summary := change.Size() + ", on " + change.Branch
		return []protocol.Evidence{{Kind: protocol.EvidenceCommit, Ref: change.Head, Summary: protocol.Text(line(summary, protocol.MaxNote))}}
	}
	// In a shared checkout, other people's commits lie between these.
	var evidence []protocol.Evidence
	for _, commit := range j.saved.Commits {
		evidence = append(evidence, protocol.Evidence{Kind: protocol.EvidenceCommit, Ref: commit.Hash, Summary: protocol.Text(line(commit.Subject, protocol.MaxNote))})
	}
	return evidence
}

func (j *job) hasCommit(ref string) bool {
	return slices.ContainsFunc(j.saved.Commits, func(commit workspace.Commit) bool { return strings.HasPrefix(commit.Hash, ref) })
}

// remarks tell a reviewer what the diff does not.
func (j *job) remarks() string {
	var remarks []string
	switch change := j.stored; {
	case change == nil && len(j.saved.Commits) >= protocol.MaxEvidence:
		remarks = append(remarks, fmt.Sprintf("The run made %d commits, of which only the latest are listed.", len(j.saved.Commits)))
	case change == nil && j.place.save != nil && len(j.saved.Commits) == 0:
		remarks = append(remarks, "The run committed nothing.")
	case change == nil:
	case change.Empty():
		remarks = append(remarks, "The run changed nothing.")
	case change.TooLarge:
		remarks = append(remarks, "The change is too large to store, and stays on its branch.")
	}
	if j.checked != nil && !j.checked.Passed {
		remarks = append(remarks, "The project's check FAILED.")
	}
	if change := j.stored; change != nil && len(change.Kept) > 0 {
		remarks = append(remarks, "Also kept: "+strings.Join(change.Kept, "; ")+".")
	}
	if change := j.stored; change != nil && len(change.Ignored) > 0 {
		remarks = append(remarks, fmt.Sprintf("Ignored files, kept in %s: %s.", j.place.policy.Dir, strings.Join(change.Ignored, ", ")))
	}
	return line(strings.Join(remarks, " "), protocol.MaxNote)
}

func (j *job) finishRun(ctx context.Context, end protocol.RunEnding) (protocol.Run, error) {
	j.log.flush(ctx)
	end.RunProgress = j.progress
	return protocol.RunsFinish.Call(ctx, j.site.patient, end)
}

// finish ends a run that hands nothing in, and gives its task back.
func (j *job) finish(ctx context.Context, ended ending) ending {
	end := protocol.RunEnding{Outcome: ended.outcome, Detail: ended.detail(), Handoff: j.handoff(ended)}
	if ended.outcome.Steered() { // which only the daemon may say, and has
		end.Outcome = protocol.OutcomeLost
	}
	if ended.cause != nil {
		j.log.note(fmt.Sprintf("the run ended as %s: %v", ended.outcome, ended.cause))
	}
	if _, err := j.finishRun(ctx, end); err != nil && ended.outcome != protocol.OutcomeLost {
		ended.cause = errors.Join(ended.cause, err)
	}
	if ended.outcome == protocol.OutcomeFailed && j.task.Failures+1 >= protocol.FailuresToPark {
		ended.outcome = protocol.OutcomeParked
	}
	return ended
}

// handoff is the note for the next holder: what happened, then as much of the end of the output as fits.
func (j *job) handoff(ended ending) string {
	var what string
	switch ended.outcome {
	case protocol.OutcomeFailed:
		what = "Failed: " + ended.detail()
	case protocol.OutcomeParked:
		return ended.detail()
	case protocol.OutcomeStopped:
		what = "The runner was stopped."
	case protocol.OutcomeWaiting:
		what = "Stopped to wait for an answer."
	default:
		return "" // the earlier note stays, since this run has added nothing to it
	}
	what = protocol.Shorten(what, protocol.MaxNote)
	room := protocol.MaxNote - utf8.RuneCountInString(what) - 1
	if room <= 0 {
		return what
	}
	return strings.TrimSpace(what + "\n" + j.log.end(room))
}
