package landing

import (
	"context"
	"fmt"
	"path"
	"strconv"

	"delta/daemon/evidence"
	"delta/protocol"
	"delta/protocol/credential"
	"delta/store"
)

// proposal is a pushed change, with all that its pull request needs.
type proposal struct {
	protocol.Landing
	branch, base string
	github       string // the repository, if an operator named it
	remotes      []string
}

// news is what a look at a pull request found. Its reason is in Delta's words, and only its log in those of CI.
type news struct {
	protocol.LandingReport
	address string
}

func readProposal(r *store.Reader, landing store.Landing) (proposal, error) {
	wire, err := r.WireLanding(&landing)
	if err != nil {
		return proposal{}, err
	}
	repository, err := r.Repository(landing.Project)
	if err != nil {
		return proposal{}, err
	}
	p := proposal{Landing: wire, branch: protocol.TaskBranch(wire.TaskNumber, wire.TaskID), github: repository.GitHub}
	settings, err := r.ProjectSettings(landing.Project)
	if settings != nil {
		p.base, p.remotes = settings.Base, settings.Repository.Remotes
	}
	return p, err
}

func (p proposal) news(status protocol.LandingStatus, address, reason string) news {
	return news{LandingReport: protocol.LandingReport{Status: status, Commit: string(p.Commit), Reason: reason}, address: address}
}

func (p proposal) waiting(address, reason string) news {
	if address == "" {
		address = string(p.PullRequest)
	}
	return p.news(protocol.LandingProposed, address, reason)
}

// ask finds or opens the pull request, and judges it. Even with an error, it gives the address if it learned that.
func (p proposal) ask(ctx context.Context, checker *evidence.Checker) (news, error) {
	pulls, err := checker.PullRequests(p.github, p.remotes)
	if err != nil {
		return news{}, err
	}
	pull, err := p.find(ctx, pulls)
	if err != nil {
		return news{}, err
	}
	if found, decided := p.judge(pull); decided {
		return found, nil
	}
	failures, err := pulls.FailedCI(ctx, string(p.Commit))
	if err != nil || failures == "" {
		return p.waiting(pull.Address, ""), err
	}
	found := p.news(protocol.LandingReturned, pull.Address, "CI failed on its pull request")
	masked, _ := credential.Mask(failures)
	found.Log = protocol.Shorten(protocol.Printable(masked), protocol.MaxCheckLog)
	return found, nil
}

func (p proposal) find(ctx context.Context, pulls evidence.PullRequests) (evidence.PullRequest, error) {
	number, err := strconv.ParseInt(path.Base(string(p.PullRequest)), 10, 64)
	if err == nil {
		return pulls.Get(ctx, number)
	}
	// An earlier acceptance of the task may have one, or a person, or a daemon that stopped before it could store it.
	earlier, err := pulls.OfBranch(ctx, p.branch)
	if err != nil {
		return evidence.PullRequest{}, err
	}
	for _, pull := range earlier {
		if pull.State == "open" || (pull.Merged() && pull.Head.Commit == string(p.Commit) && pull.Base.Branch == p.base) {
			return pulls.Get(ctx, pull.Number)
		}
	}
	title := protocol.PrintableLine(p.Title)
	if p.Untrusted { // outside text would lose its mark there
		title = fmt.Sprint("Task ", p.TaskNumber)
	}
	const longestTitle = 200
	return pulls.Open(ctx, evidence.NewPullRequest{
		Title: protocol.Shorten(title, longestTitle), Head: p.branch, Base: p.base,
		Body: fmt.Sprintf("Task %d in Delta, done by the agent `%s` and accepted by `%s`.\n\nIf CI fails here, the task goes back to an agent.",
			p.TaskNumber, p.Agent, p.AcceptedBy),
	})
}

// judge reports false for a pull request that is open, holds the accepted commit and has no known conflict.
func (p proposal) judge(pull evidence.PullRequest) (news, bool) {
	asPushed := pull.Head.Commit == string(p.Commit)
	onBase := pull.Base.Branch == p.base
	switch {
	case pull.Merged() && asPushed && onBase && protocol.CheckHash("", pull.MergeCommit) == nil:
		found := p.news(protocol.Landed, pull.Address, "")
		found.Commit = pull.MergeCommit
		return found, true
	case pull.Merged():
		// Only git can tell whether the base has the accepted change. If not, the runner proposes it again.
		return p.news(protocol.LandingWaits, "", "its pull request was changed and then merged, so a runner must see whether "+p.base+" has it"), true
	case pull.State != "open":
		return p.waiting(pull.Address, "it was closed without being merged; reopen it, or send the task back"), true
	case !onBase:
		return p.waiting(pull.Address, "it is not for the branch "+p.base+"; change its base back, or send the task back"), true
	case !asPushed && p.PullRequest == "": // GitHub takes a moment to see a push
		return p.waiting(pull.Address, ""), true
	case !asPushed:
		return p.waiting(pull.Address, "its head is not the commit that Delta pushed, so its CI is not followed; merge it yourself, or send the task back"), true
	case pull.Mergeable != nil && !*pull.Mergeable:
		return p.news(protocol.LandingReturned, pull.Address, "its pull request conflicts with "+p.base), true
	default:
		return news{}, false
	}
}
