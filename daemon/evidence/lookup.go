package evidence

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"delta/protocol"
	"delta/store"
)

const lookupTimeout = 30 * time.Second

// lookup holds the places where one task's evidence may be looked for.
type lookup struct {
	repository store.Repository
	hosts      []string
	began      start
	github     *gitHub
	scratches  *scratches
}

var (
	noRepository = unchecked("no repository is set for this task's project")
	noGitHub     = unchecked("no GitHub repository is set for this task's project")
	notACommit   = unchecked("this is neither a commit's hash nor its address in the project's repository")
	notAPull     = unchecked("this is neither a pull request's number nor its address in the project's repository")
	notARun      = unchecked("this is not a run's number or address, or a commit's hash, in the project's GitHub repository")
	onlyABranch  = unreachable("GitHub has a branch or tag of that name, but no such commit")
)

func (l lookup) check(ctx context.Context, item protocol.Evidence) finding {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout+lookupTimeout)
	defer cancel()
	switch text := strings.TrimSpace(item.Ref); item.Kind {
	case protocol.EvidenceCommit, protocol.EvidenceDeploy:
		return l.checkCommit(ctx, text, item.Kind == protocol.EvidenceDeploy)
	case protocol.EvidencePR:
		return l.checkPull(ctx, text)
	case protocol.EvidenceCICheck:
		return l.checkCI(ctx, text)
	case protocol.EvidenceArtifact:
		return checkURL(ctx, text, l.hosts)
	default:
		return unchecked("")
	}
}

// commit is what git or GitHub says of one.
type commit struct {
	hash                  string
	dated                 time.Time
	files, added, removed int
	place                 string
}

func (l lookup) checkCommit(ctx context.Context, text string, deployed bool) finding {
	c, err := l.findCommit(ctx, text)
	if err != nil {
		return failed(err)
	}
	exists := fmt.Sprintf("commit %.12s exists %s", c.hash, c.place)
	changes := fmt.Sprintf("changes %s (+%d -%d)", english.Plural(c.files, "file", ""), c.added, c.removed)
	switch {
	case deployed: // what is deployed may well be older than the task
		return confirmed("%s; whether it was deployed was not checked", exists)
	case l.began.after(c.dated):
		return l.began.tooEarly(fmt.Sprintf("commit %.12s is dated", c.hash), c.dated)
	case l.began.at == 0:
		return confirmed("%s and %s; the task was never claimed, so its date was not checked", exists, changes)
	default:
		return confirmed("%s, is dated after %s, and %s", exists, l.began.event, changes)
	}
}

func (l lookup) commitReference(text string) (reference, error) {
	ref, ok := l.parseCommit(text)
	switch {
	case l.repository.Path == "" && l.repository.GitHub == "":
		return ref, noRepository
	case !ok:
		return ref, notACommit
	}
	return ref, nil
}

func (l lookup) findCommit(ctx context.Context, text string) (commit, error) {
	ref, err := l.commitReference(text)
	if err != nil {
		return commit{}, err
	}
	if l.repository.Path != "" {
		c, err := l.gitCommit(ctx, ref.hash)
		if err == nil || l.repository.GitHub == "" {
			return c, err
		}
	}
	return l.gitHubCommit(ctx, ref.hash)
}

func (l lookup) gitCommit(ctx context.Context, digits string) (commit, error) {
	s, err := l.scratches.of(ctx, l.repository)
	if err != nil {
		return commit{}, err
	}
	return s.commit(ctx, digits)
}

func (l lookup) diff(ctx context.Context, item protocol.Evidence) (protocol.Diff, error) {
	if !item.Kind.HasDiff() {
		return protocol.Diff{}, protocol.Invalid.Errorf("only commits and pull requests have a diff, and this item is of the kind %s", item.Kind)
	}
	find := l.commitDiff
	if item.Kind == protocol.EvidencePR {
		find = l.pullDiff
	}
	diff, err := find(ctx, strings.TrimSpace(item.Ref))
	if err != nil {
		return protocol.Diff{}, protocol.NotFound.Errorf("there is no diff to show: %v", failed(err))
	}
	return diff, nil
}

func (l lookup) commitDiff(ctx context.Context, text string) (protocol.Diff, error) {
	ref, err := l.commitReference(text)
	if err != nil {
		return protocol.Diff{}, err
	}
	if l.repository.Path != "" {
		diff, err := l.gitDiff(ctx, ref.hash)
		if err == nil || l.repository.GitHub == "" {
			return diff, err
		}
	}
	return l.github.diff(ctx, l.repository.GitHub, "commits/"+ref.hash)
}

func (l lookup) gitDiff(ctx context.Context, digits string) (protocol.Diff, error) {
	s, err := l.scratches.of(ctx, l.repository)
	if err != nil {
		return protocol.Diff{}, err
	}
	return s.diff(ctx, digits)
}

func readDiff(from io.Reader) (protocol.Diff, error) {
	patch, err := io.ReadAll(io.LimitReader(from, protocol.MaxDiffBytes+1))
	kept := patch[:min(len(patch), protocol.MaxDiffBytes)]
	return protocol.Diff{Patch: strings.ToValidUTF8(string(kept), "\ufffd"), Truncated: len(kept) < len(patch)}, err
}
