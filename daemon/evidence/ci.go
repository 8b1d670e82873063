package evidence

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"delta/protocol"
)

// ciRun is a workflow run, one of its jobs, a check run or a commit status.
type ciRun struct {
	ID          int64  `json:"id"`
	Name        string `json:"name"`
	Context     string `json:"context"` // a commit status has this for a name
	Description string `json:"description"`
	Output      struct {
		Title   string `json:"title"`
		Summary string `json:"summary"`
	} `json:"output"` // only a check run has this
	HeadSHA     string    `json:"head_sha"`
	Status      string    `json:"status"`
	Conclusion  string    `json:"conclusion"`
	State       string    `json:"state"`          // a commit status has this instead of the two above
	AttemptedAt time.Time `json:"run_started_at"` // only a workflow run has this
	CompletedAt time.Time `json:"completed_at"`
	UpdatedAt   time.Time `json:"updated_at"`
}

type outcome int

const (
	inconclusive outcome = iota // stale, or a conclusion that GitHub has added since
	running
	needsAction
	neutral
	passed
	didNotPass
)

func (r ciRun) outcome() outcome {
	if r.Status == "action_required" || r.Conclusion == "action_required" {
		return needsAction
	}
	if r.State == "pending" || r.State == "" && r.Status != "completed" {
		return running
	}
	switch r.State + r.Conclusion {
	case "success":
		return passed
	case "neutral", "skipped":
		return neutral
	case "failure", "error", "timed_out", "cancelled", "startup_failure":
		return didNotPass
	default:
		return inconclusive
	}
}

func (r ciRun) ended() time.Time {
	if r.CompletedAt.IsZero() {
		return r.UpdatedAt
	}
	return r.CompletedAt
}

func (l lookup) checkCI(ctx context.Context, text string) finding {
	if l.repository.GitHub == "" {
		return noGitHub
	}
	run, isRun := l.parseRun(text)
	commit, isCommit := l.parseCommit(text)
	switch {
	case isRun:
		found := l.checkRun(ctx, run)
		if found.hidden && commit.hash == text && isCommit {
			return l.checkCommitCI(ctx, commit.hash) // one short hash in 27 is all digits
		}
		return found
	case isCommit:
		return l.checkCommitCI(ctx, commit.hash)
	default:
		return notARun
	}
}

func (l lookup) checkRun(ctx context.Context, ref reference) finding {
	path := fmt.Sprint(ref.run, "/", ref.number)
	name := fmt.Sprint("run ", ref.number)
	if ref.attempt != 0 {
		path += fmt.Sprint("/attempts/", ref.attempt)
		name = fmt.Sprintf("attempt %d of %s", ref.attempt, name)
	}
	var run ciRun
	_, err := l.github.get(ctx, l.repository.GitHub, path, &run)
	if isHidden(err) && ref.run == checkRun {
		// A fine-grained token reads no check run, but a job has the same number as its check run.
		ref.run = workflowJob
		return l.checkRun(ctx, ref)
	}
	if err != nil {
		return failed(err)
	}
	if head, ok := parseHash(run.HeadSHA); ok {
		name += fmt.Sprintf(" on commit %.12s", head.hash)
	}
	return l.judge(name, []ciRun{run})
}

func (l lookup) checkCommitCI(ctx context.Context, digits string) finding {
	ci, err := l.readCommitCI(ctx, digits)
	if err != nil {
		return failed(err)
	}
	found := l.judge(fmt.Sprintf("CI on commit %.12s", digits), ci.current())
	if len(ci.unread) > 0 && found.check != protocol.Contradicted {
		found.reason += "; the daemon's token cannot read its " + strings.Join(ci.unread, " or ")
	}
	return found
}

func (l lookup) judge(name string, runs []ciRun) finding {
	count := map[outcome]int{}
	var ended time.Time
	for _, run := range runs {
		count[run.outcome()]++
		// A job that was skipped lately does not make an old pass new.
		if run.outcome() == passed && run.ended().After(ended) {
			ended = run.ended()
		}
	}
	share := func(o outcome) string {
		if len(runs) == 1 {
			return ""
		}
		return fmt.Sprintf(" (%d of %s)", count[o], english.Plural(len(runs), "check", ""))
	}
	switch {
	case len(runs) == 0:
		return unreachable("%s has no checks", name)
	case count[didNotPass] > 0:
		return contradicted("%s failed or was cancelled%s", name, share(didNotPass))
	case count[needsAction] > 0:
		return unreachable("%s is waiting for a person to act%s", name, share(needsAction))
	case count[running] > 0:
		return unreachable("%s has not finished%s", name, share(running))
	case count[inconclusive] > 0:
		return unreachable("%s neither passed nor failed%s", name, share(inconclusive))
	case count[passed] == 0:
		return unreachable("%s neither passed nor failed", name)
	case l.began.after(ended):
		return l.began.tooEarly(name+" finished", ended)
	default:
		return confirmed("%s passed%s", name, share(passed))
	}
}
