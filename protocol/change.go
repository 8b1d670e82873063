package protocol

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Operations on changes. A change is what a run leaves in git: one head commit, and the base that it is compared with.
var (
	ChangesUpload = declare[NewChangePiece, OK](Spec{Name: "changes.upload", Route: "POST /tasks/{id}/runs/{run}/change/pieces", Role: Worker,
		Help: "Store a piece of the diff or the bundle of a change, before the change itself."})
	ChangesSave = declare[NewChange, Change](Spec{Name: "changes.save", Route: "PUT /tasks/{id}/runs/{run}/change", Role: Worker,
		Help: "Store the change that one of the caller's runs has made so far."})
	ChangesGet = declare[ChangeQuery, Change](Spec{Name: "changes.get", Route: "GET /tasks/{id}/change", Role: Worker,
		Help: "Read a task's change: by default the one that was handed in, or else the latest."})
	ChangesDownload = declare[ChangePieceQuery, ChangePiece](Spec{Name: "changes.download", Route: "GET /tasks/{id}/runs/{run}/change/pieces", Role: Worker,
		Help: "Read a piece of a change's diff or bundle."})
	ChangesGroundwork = declare[Fence, Groundwork](Spec{Name: "changes.groundwork", Route: "GET /tasks/{id}/groundwork", Role: Worker,
		Help: "Say what a held task's workspace starts from: earlier work, that of its dependencies, and why it came back."})
)

// Limits on changes.
const (
	MaxChangeBytes   = 100 << 20 // of the diff, and of the bundle
	MaxChangePiece   = 512 << 10
	MaxChangeCommits = 1000 // that are listed
	MaxChangeNotes   = 200  // of each kind
)

// ChangePart is one of the forms in which a change is stored.
type ChangePart string

// The parts of a change.
const (
	DiffPart   ChangePart = "diff"   // for people: git's unified diff from the base to the head
	BundlePart ChangePart = "bundle" // for another clone: a git bundle of its commits
	// ContextPart is the same diff with every line of each changed file.
	ContextPart ChangePart = "context"
	// SincePart is the diff from the change that was last reviewed, as if that had had this one's base.
	SincePart ChangePart = "since"
)

// ChangeParts lists them all.
var ChangeParts = []ChangePart{DiffPart, BundlePart, ContextPart, SincePart}

// GitCommit is a commit in git, as a [Commit] is one in memory.
type GitCommit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
}

// ChangeFields are what a runner says of a change.
type ChangeFields struct {
	Repository RepositoryIdentity `json:"repository"`
	Branch     string             `json:"branch"`
	Base       string             `json:"base"`
	Head       string             `json:"head"`
	Commits    []GitCommit        `json:"commits"` // newest first
	Files      int                `json:"files"`
	Added      int                `json:"added"`
	Removed    int                `json:"removed"`
	Kept       []string           `json:"kept"`    // work that is not in the head, and where it is
	Ignored    []string           `json:"ignored"` // files that the run made and git ignores
	// A part that is larger than [MaxChangeBytes] is not stored, and has no pieces. Its commits stay on the branch.
	DiffPieces   int  `json:"diff_pieces"`
	BundlePieces int  `json:"bundle_pieces"`
	TooLarge     bool `json:"too_large"`
	// These two parts only help a reviewer, and may be missing. SinceRun is the run that was last reviewed, or 0.
	ContextPieces int `json:"context_pieces"`
	SincePieces   int `json:"since_pieces"`
	SinceRun      int `json:"since_run"`
}

// Empty reports whether the run changed nothing.
func (c ChangeFields) Empty() bool { return c.DiffPieces == 0 && !c.TooLarge }

// Size says in a few words how much changed.
func (c ChangeFields) Size() string {
	if c.Empty() {
		return "nothing changed"
	}
	return fmt.Sprintf("%s, +%d -%d, in %s", english.Plural(c.Files, "file", ""), c.Added, c.Removed, english.Plural(len(c.Commits), "commit", ""))
}

// Pieces is how many pieces a part has.
func (c ChangeFields) Pieces(part ChangePart) int { return *c.PieceCount(part) }

// PieceCount returns the field that counts a part's pieces.
func (c *ChangeFields) PieceCount(part ChangePart) *int {
	switch part {
	case BundlePart:
		return &c.BundlePieces
	case ContextPart:
		return &c.ContextPieces
	case SincePart:
		return &c.SincePieces
	default:
		return &c.DiffPieces
	}
}

// Change is a stored change. Its texts are the agent's.
type Change struct {
	TaskID     ID    `json:"task_id"`
	TaskNumber int64 `json:"task_number"`
	Run        int   `json:"run"`
	ChangeFields
	HandedIn bool `json:"handed_in"` // it is what the task's present hand-in proposes
	// DiffDigest is the SHA-256 of the diff as the daemon got it, in hexadecimal. It is empty where no diff is stored.
	DiffDigest string `json:"diff_digest"`
	// Credentials names the kinds of credential in the diff, which must stay exact and so cannot be masked.
	Credentials []string `json:"credentials"`
	// TouchesChecks lists the changed files that decide whether the check passes: tests, CI files and the check's own scripts.
	TouchesChecks []string     `json:"touches_checks"`
	Check         *CheckResult `json:"check"`    // null if it was not checked
	Forecast      *Forecast    `json:"forecast"` // null if no runner has tried
	Landing       *Landing     `json:"landing"`  // null unless it was accepted in a project that lands
	CreatedAt     Time         `json:"created_at"`
}

// NewChange stores a change whose pieces have been uploaded. It replaces the run's earlier one.
type NewChange struct {
	RunRef
	ChangeFields
}

// Validate implements [Validator].
func (c NewChange) Validate() error {
	err := cmp.Or(
		c.Repository.Validate(),
		CheckText("branch", c.Branch, MaxURL),
		CheckHash("base", c.Base),
		CheckHash("head", c.Head),
		CheckCount("commits", len(c.Commits), MaxChangeCommits),
		CheckLines("kept", c.Kept, MaxChangeNotes, MaxURL),
		CheckLines("ignored", c.Ignored, MaxChangeNotes, MaxURL),
		CheckRange("files, added and removed", min(c.Files, c.Added, c.Removed), 0, 1<<31-1),
		CheckRange("since_run", c.SinceRun, 0, max(c.Run-1, 0)),
	)
	for _, part := range ChangeParts {
		err = cmp.Or(err, CheckRange(string(part)+"_pieces", c.Pieces(part), 0, maxPieces))
	}
	for _, commit := range c.Commits {
		err = cmp.Or(err, CheckHash("a commit's hash", commit.Hash), CheckText("a commit's subject", commit.Subject, MaxNote))
	}
	return err
}

// A diff's pieces end with a line where they can, so they may be only half full.
const maxPieces = 2*MaxChangeBytes/MaxChangePiece + 1

// CheckHash refuses anything but a commit's whole hash.
func CheckHash(field, hash string) error {
	if len(hash) != 40 && len(hash) != 64 || strings.Trim(hash, "0123456789abcdef") != "" {
		return Invalid.Errorf("%s must be a commit's whole hash, not %.80q", field, hash)
	}
	return nil
}

// CheckLines refuses a list of more than most lines, or with one of more than longest characters.
func CheckLines(field string, lines []string, most, longest int) error {
	for _, line := range lines {
		if err := RequireLine("an item of "+field, line, longest); err != nil {
			return err
		}
	}
	return CheckCount(field, len(lines), most)
}

// ChangePieceRef names a piece of a change.
type ChangePieceRef struct {
	RunRef
	Part  ChangePart `json:"part"`
	Piece int        `json:"piece"` // from 1
}

// Validate implements [Validator].
func (r ChangePieceRef) Validate() error {
	return cmp.Or(RequireOneOf("part", r.Part, ChangeParts...), CheckRange("piece", r.Piece, 1, maxPieces))
}

// ChangePiece holds bytes exactly as git wrote them.
type ChangePiece struct {
	Data []byte `json:"data"`
}

// NewChangePiece uploads a piece.
type NewChangePiece struct {
	ChangePieceRef
	ChangePiece
}

// Validate implements [Validator].
func (p NewChangePiece) Validate() error {
	if len(p.Data) > MaxChangePiece {
		return TooLarge.Errorf("a piece of a change may have %d bytes, not %d", MaxChangePiece, len(p.Data))
	}
	return p.ChangePieceRef.Validate()
}

// ChangePieceQuery asks for a piece.
type ChangePieceQuery struct {
	ChangePieceRef
	// For names a task that the caller holds and that builds on this change, where it may not read the change's own.
	For ID `json:"for,omitzero"`
}

// ChangeQuery asks for a task's change, or for that of one of its runs.
type ChangeQuery struct {
	ID  ID  `json:"id"`
	Run int `json:"run,omitzero"`
}

// Groundwork is what a task's workspace starts from.
type Groundwork struct {
	Earlier  *Change        `json:"earlier"`  // what its last run left
	Reviewed *Change        `json:"reviewed"` // what it handed in last
	Required []RequiredWork `json:"required"`
	// Returned says why the last hand-in, though accepted, could not land. ReturnedLog is the output of a check that failed.
	Returned    Text `json:"returned"`
	ReturnedLog Text `json:"returned_log"`
	// Revert is a landed commit that the task is to undo.
	Revert Text `json:"revert"`
	// Restart asks for a clean workspace and a new conversation. Earlier is then to be kept, and not built on.
	Restart bool `json:"restart"`
}

// RequiredWork is a finished task that another builds on.
type RequiredWork struct {
	TaskID     ID    `json:"task_id"`
	TaskNumber int64 `json:"task_number"`
	ProjectID  ID    `json:"project_id"`
	// Change is what was handed in. It is null where no runner did that, and the work can only be on the task's branch.
	Change *Change `json:"change"`
	// Cited lists the commits in the evidence of a task with no change.
	Cited []string `json:"cited"`
	// Discarded says that runs left work which was never handed in, so nothing of it may be built on.
	Discarded bool `json:"discarded"`
}
