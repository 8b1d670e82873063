package landing

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"delta/agent/runner/git"
	"delta/agent/runner/workspace"
)

const (
	taskTrailer     = "Delta-Task"
	runTrailer      = "Delta-Run"
	agentTrailer    = "Delta-Agent"
	acceptedTrailer = "Accepted-by"
	changeTrailer   = "Delta-Change"
)

// Provenance says where a line came from. All but Commit and Arrival are zero for one that Delta did not land.
type Provenance struct {
	Commit  string // the one that wrote the line
	Landing string // the one that brought it to the base
	// Arrival is the commit that brought it to the checked-out branch, whether or not Delta made that.
	Arrival string

	Task       int64
	Run        int
	Agent      string
	AcceptedBy string
	Head       string // of the accepted change
}

func message(change Change) string {
	subject := oneLine(change.Title)
	if subject == "" {
		subject = fmt.Sprintf("Land task %d", change.Task)
	}
	return strings.Join([]string{
		subject,
		"",
		taskTrailer + ": " + strconv.FormatInt(change.Task, 10),
		runTrailer + ": " + strconv.Itoa(change.Run),
		agentTrailer + ": " + oneLine(change.Agent),
		acceptedTrailer + ": " + oneLine(change.AcceptedBy),
		changeTrailer + ": " + change.Head,
	}, "\n")
}

// oneLine keeps a title from adding trailers, or from writing to the terminal of whoever reads the log.
func oneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	return strings.Join(words, " ")
}

// readTrailers returns the zero Provenance for a commit that does not say it is a landing.
func readTrailers(ctx context.Context, store *git.Store, commit string) (Provenance, error) {
	body, err := store.Objects.Run(ctx, "log", "-1", "--format=%b", commit)
	if err != nil {
		return Provenance{}, err
	}
	return parseTrailers(commit, body), nil
}

func parseTrailers(commit, body string) Provenance {
	values := map[string]string{}
	for line := range strings.SplitSeq(body, "\n") {
		key, value, _ := strings.Cut(line, ": ")
		values[key] = value
	}
	if values[changeTrailer] == "" {
		return Provenance{}
	}
	task, _ := strconv.ParseInt(values[taskTrailer], 10, 64)
	run, _ := strconv.Atoi(values[runTrailer])
	return Provenance{Landing: commit, Task: task, Run: run, Agent: values[agentTrailer], AcceptedBy: values[acceptedTrailer], Head: values[changeTrailer]}
}

// landedAs returns the commit by which a change is in tip, or "".
func landedAs(ctx context.Context, store *git.Store, tip string, change Change) (string, error) {
	claims, err := store.Objects.Run(ctx, "log", "--reverse", "--format=%H %T %P", "--fixed-strings", "--grep="+changeTrailer+": "+change.Head, tip, "^"+change.Base)
	if err != nil {
		return "", err
	}
	// An agent can write the trailer in a commit of its own, so the commit must also make the change.
	for line := range strings.Lines(claims) {
		fields := strings.Fields(line)
		if len(fields) < 3 {
			continue
		}
		commit, tree, parent := fields[0], fields[1], fields[2]
		applied, err := apply(ctx, store, parent, change)
		if err != nil {
			return "", err
		}
		if applied.tree == tree {
			return commit, nil
		}
	}

	merged, err := store.Contains(ctx, tip, change.Head)
	if err != nil || !merged {
		return "", err
	}
	// A person merged it, unless another task took its commits along, perhaps without their content.
	by, origin, err := arrival(ctx, store, tip, change.Head)
	if origin.Landing != "" {
		return "", err
	}
	return by, err
}

// arrival follows a commit's way into tip. It returns the commit on tip's line of first parents that brought it, and the
// outermost landing on that way. Trailers within that landing are an agent's words, and are not read.
func arrival(ctx context.Context, store *git.Store, tip, commit string) (string, Provenance, error) {
	graph, err := store.Objects.Run(ctx, "rev-list", "--ancestry-path", "--parents", tip, "^"+commit)
	if err != nil {
		return "", Provenance{}, err
	}
	parentsOf := map[string][]string{commit: nil}
	for line := range strings.Lines(graph) {
		fields := strings.Fields(line)
		parentsOf[fields[0]] = fields[1:]
	}
	leadsThere := func(parent string) bool {
		_, leads := parentsOf[parent]
		return leads
	}

	first := ""
	for at := tip; ; {
		for len(parentsOf[at]) > 0 && leadsThere(parentsOf[at][0]) {
			at = parentsOf[at][0]
		}
		if first == "" {
			first = at
		}
		origin, err := readTrailers(ctx, store, at)
		next := slices.IndexFunc(parentsOf[at], leadsThere)
		if err != nil || origin.Landing != "" || next < 0 {
			return first, origin, err
		}
		at = parentsOf[at][next]
	}
}

// Origin traces a line of a file in the person's checkout. The path is absolute, or from the checkout's top.
func Origin(ctx context.Context, r *workspace.Repository, file string, line int) (Provenance, error) {
	checkout, err := r.Git().WithoutFilters(ctx)
	if err != nil {
		return Provenance{}, err
	}
	blame, err := checkout.Run(ctx, "blame", "--porcelain", "--no-textconv", "--no-ignore-revs-file", fmt.Sprintf("-L%d,%[1]d", line), "--", file)
	if err != nil {
		return Provenance{}, err
	}
	commit, _, _ := strings.Cut(blame, " ")
	if strings.Trim(commit, "0") == "" {
		return Provenance{}, fmt.Errorf("line %d of %s is not committed", line, file)
	}
	head, err := checkout.Run(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return Provenance{}, err
	}
	first, origin, err := arrival(ctx, r.Store, head, commit)
	origin.Commit, origin.Arrival = commit, first
	return origin, err
}
