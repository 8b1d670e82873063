package workspace

import (
	"context"
	_ "embed" // for the scripts
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"delta/agent/runner/git"
)

//go:embed survey.sh
var surveyScript string

const leftoversSubject = "Save what the run left uncommitted"

// snapshot is the state of one repository in a workspace. A run can make all of it lie, so its commits count only once
// they have been received.
type snapshot struct {
	parent  string // HEAD, or "" before the first commit
	head    string // parent, or a commit on it with the uncommitted files
	subject string // of head
	branch  string // the one checked out
	tips    []tip
	remotes []string

	unfinished string   // what git is in the middle of, such as "rebase"
	unresolved []string // the files in conflict
	nested     []string // the paths of submodules and other repositories in it

	folder  string
	tree    string // of parent
	date    string // of parent
	merging []string
}

// tip is a commit that something other than HEAD holds.
type tip struct{ commit, what string }

func (w *Workspace) survey(ctx context.Context, at string) (snapshot, error) {
	out, err := w.script(ctx, at, "reading the workspace", surveyScript, nil)
	if err != nil {
		return snapshot{}, err
	}
	return parseSurvey(out), nil
}

func parseSurvey(out string) snapshot {
	found := snapshot{date: "0"}
	for line := range strings.SplitSeq(out, "\n") {
		word, value, _ := strings.Cut(line, " ")
		commit, what, _ := strings.Cut(value, " ")
		switch {
		case word == "folder":
			found.folder = value
		case word == "tree":
			found.tree = value
		case word == "date" && value != "":
			found.date = value
		case word == "subject":
			found.subject = value
		case word == "branch":
			found.branch = strings.TrimPrefix(value, "refs/heads/")
		case word == "operation":
			found.unfinished = value
		case !git.IsHash(commit):
		case word == "head":
			found.parent, found.head = commit, commit
		case word == "tip":
			found.tips = append(found.tips, tip{commit: commit, what: what})
		case word == "remote":
			found.remotes = append(found.remotes, commit)
		case word == "merging":
			found.merging = append(found.merging, commit)
		}
	}
	return found
}

// snapshot makes a commit of all the files of the repository at a path. It changes no ref, file or index of the agent's.
func (w *Workspace) snapshot(ctx context.Context, at string) (snapshot, error) {
	found, err := w.survey(ctx, at)
	if err != nil {
		return snapshot{}, err
	}
	// With sparseCheckout on, git notices the files that are present although they are marked skip-worktree.
	staging := w.inside(at).WithEnv("GIT_INDEX_FILE="+found.folder+"/delta-index").
		WithSettings("core.sparseCheckout=true", "sparse.expectFilesOutsideOfPatterns=false", "index.sparse=false")
	time.Sleep(time.Until(w.trustedFrom))
	before, err := readAndRefresh(ctx, staging)
	if err != nil {
		return snapshot{}, err
	}
	found.nested, err = w.stage(ctx, staging, at, before)
	if err != nil {
		return snapshot{}, err
	}
	found.unresolved, err = stillInConflict(ctx, staging, before.conflicts)
	if err != nil {
		return snapshot{}, err
	}
	tree, err := staging.Run(ctx, "write-tree")
	if err != nil {
		return snapshot{}, err
	}

	// A single step whose conflicts are resolved lacks only its commit, which the snapshot is.
	if len(found.unresolved) == 0 && slices.Contains([]string{"merge", "cherry-pick", "revert"}, found.unfinished) {
		found.unfinished = ""
	}
	if len(found.unresolved) > 0 && found.unfinished == "" {
		found.unfinished = "merge"
	}
	parents := including(nil, found.parent)
	if found.unfinished == "" {
		parents = including(parents, found.merging...)
	}
	if tree == found.tree && len(parents) == 1 {
		return found, nil
	}
	if found.unfinished != "" || at != "." {
		staging = staging.Dated(found.date) // saving again then gives the same commit, and keeps no second one
	}
	found.subject = leftoversSubject
	found.head, err = staging.CommitTree(ctx, tree, leftoversSubject, parents...)
	return found, err
}

// index is what matters here of a git index.
type index struct {
	assumed   []string            // marked assume-unchanged
	gitlinks  map[string]string   // the commit at each path
	conflicts map[string][]string // the blobs of the sides at each path
	blobs     map[string]string
}

// readAndRefresh does both at once, since a refresh changes nothing that is read.
func readAndRefresh(ctx context.Context, staging git.Git) (index, error) {
	// Git doubts the files that were checked out in the same second as the index was written. add would store each
	// again, since it cannot touch the borrowed copy; a refresh only reads them.
	var refreshing errgroup.Group
	refreshing.Go(func() error {
		return staging.Do(ctx, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
	})
	entries, err := readIndex(ctx, staging)
	return entries, errors.Join(err, refreshing.Wait())
}

func readIndex(ctx context.Context, staging git.Git) (index, error) {
	out, err := staging.Run(ctx, "ls-files", "-z", "-v", "--stage")
	return parseIndex(out), err
}

func parseIndex(out string) index {
	entries := index{gitlinks: map[string]string{}, conflicts: map[string][]string{}, blobs: map[string]string{}}
	for _, entry := range git.Fields(out) {
		details, file, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(details)
		if len(fields) != 4 {
			continue
		}
		flag, mode, object, stage := fields[0], fields[1], fields[2], fields[3]
		switch {
		case stage == "2" || stage == "3":
			entries.conflicts[file] = append(entries.conflicts[file], object)
		case stage == "1": // the common ancestor is no side
		case mode == "160000":
			entries.gitlinks[file] = object
		case flag == "h" || flag == "s":
			entries.assumed = append(entries.assumed, file)
		}
		entries.blobs[file] = object
	}
	return entries
}

// stage puts the working files in the index, and returns the repositories that it met.
func (w *Workspace) stage(ctx context.Context, staging git.Git, at string, before index) ([]string, error) {
	if err := updateIndex(ctx, staging, before.assumed, "--no-assume-unchanged"); err != nil {
		return nil, err
	}
	fromSetup, err := w.asSetupLeft(ctx, at)
	if err != nil {
		return nil, err
	}
	var nested []string
	pathspecs := []string{"."}
	for file, unchanged := range fromSetup {
		if unchanged && before.blobs[file] != "" && before.conflicts[file] == nil {
			pathspecs = append(pathspecs, ":(exclude,literal)"+file)
		}
	}
	for _, link := range slices.Sorted(maps.Keys(before.gitlinks)) {
		head, err := w.inside(path.Join(at, link)).Run(ctx, "rev-parse", "--verify", "HEAD")
		if err != nil {
			continue // nothing is checked out there
		}
		nested = append(nested, link)
		// A submodule that is merely behind, after a merge, is no change of the agent's.
		if head == w.record.Submodules[path.Join(at, link)].Commit {
			pathspecs = append(pathspecs, ":(exclude,literal)"+link)
		}
	}
	if len(before.blobs) > 0 {
		_, err := staging.Feed(ctx, git.Terminated(pathspecs, "\x00"), "add", "--update", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
		if err != nil {
			return nil, err
		}
	}

	untracked, err := staging.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	included := setOf(w.record.Included)
	var added []string
	for _, file := range git.Fields(untracked) {
		if repository, isRepository := strings.CutSuffix(file, "/"); isRepository {
			nested = append(nested, repository)
		} else if !included[path.Join(at, file)] && !fromSetup[file] {
			added = append(added, file)
		}
	}
	if err := updateIndex(ctx, staging, added, "--add", "--remove", "--replace"); err != nil {
		return nil, err
	}
	if at != "." || !slices.ContainsFunc(w.record.Included, func(file string) bool { return before.blobs[file] != "" }) {
		return nested, nil
	}
	staged, err := staging.Run(ctx, "diff-index", "--cached", "--name-only", "-z", "--diff-filter=A", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	secret := slices.DeleteFunc(git.Fields(staged), func(file string) bool { return !included[file] })
	return nested, updateIndex(ctx, staging, secret, "--force-remove")
}

func updateIndex(ctx context.Context, staging git.Git, files []string, options ...string) error {
	if len(files) == 0 {
		return nil
	}
	_, err := staging.Feed(ctx, git.Terminated(files, "\x00"), slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
	return err
}

const conflictMarker = "^<<<<<<< "

// stillInConflict returns the files that have markers, or that are simply one side's, as git leaves those that it cannot
// mark. The others were resolved, and only not added.
func stillInConflict(ctx context.Context, staging git.Git, conflicts map[string][]string) ([]string, error) {
	if len(conflicts) == 0 {
		return nil, nil
	}
	after, err := readIndex(ctx, staging)
	if err != nil {
		return nil, err
	}
	out, err := staging.Run(ctx, "grep", "--cached", "--no-color", "-l", "-z", "-e", conflictMarker)
	if err != nil && !git.SaidNo(err) {
		return nil, err
	}
	marked := setOf(git.Fields(out))
	var unresolved []string
	for _, file := range slices.Sorted(maps.Keys(conflicts)) {
		if marked[file] || slices.Contains(conflicts[file], after.blobs[file]) {
			unresolved = append(unresolved, file)
		}
	}
	return unresolved, nil
}
