package protocol

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Operations that finish and reopen work.
var (
	TasksComplete = declare[Completion, Task](Spec{Name: "tasks.complete", Route: "POST /tasks/{id}/complete", Role: Worker,
		Help: "Finish a task, or hand it in where review was asked for."})
	TasksUncomplete = declare[Fence, Task](Spec{Name: "tasks.uncomplete", Route: "POST /tasks/{id}/uncomplete", Role: Worker,
		Help: "Open a completed task again."})
	TasksReview = declare[Review, Task](Spec{Name: "tasks.review", Route: "POST /tasks/{id}/review", Role: Operator,
		Help: "Accept finished work, or send it back with a note."})
)

// EvidenceKind says what a piece of evidence refers to.
type EvidenceKind string

// The kinds of evidence.
const (
	EvidenceCommit   EvidenceKind = "commit"
	EvidencePR       EvidenceKind = "pr"
	EvidenceCICheck  EvidenceKind = "ci_check"
	EvidenceDeploy   EvidenceKind = "deploy_sha"
	EvidenceArtifact EvidenceKind = "artifact_url"
	EvidenceOutput   EvidenceKind = "command_output"
)

// Check is what the daemon found when it looked a piece of evidence up.
type Check string

// The results of a check.
const (
	Unchecked    Check = "unchecked"
	Confirmed    Check = "confirmed"
	Contradicted Check = "contradicted"
	Unreachable  Check = "unreachable"
)

// Evidence backs a completion. Check and Reason are the daemon's; what a caller sends for them is ignored.
type Evidence struct {
	Kind    EvidenceKind `json:"kind"`
	Ref     string       `json:"ref"`
	Summary Text         `json:"summary"`
	Check   Check        `json:"check,omitzero"`
	Reason  string       `json:"reason,omitzero"`
}

// Evidences is a list that is null when empty.
type Evidences []Evidence

// MarshalJSONTo writes null for no evidence.
func (e Evidences) MarshalJSONTo(enc *jsontext.Encoder) error {
	if len(e) == 0 {
		return enc.WriteToken(jsontext.Null)
	}
	return json.MarshalEncode(enc, []Evidence(e))
}

// Completion finishes a task.
type Completion struct {
	Fence
	Evidence         []Evidence `json:"evidence,omitzero"`
	ExpectedRevision *int64     `json:"expected_revision,omitzero"`
	Review           bool       `json:"review,omitzero"` // hand it in for review even if none was asked for
	// RequireHeard refuses the hand-in while a person has said something that the model has not had. See [WordsUnheard].
	RequireHeard bool `json:"require_heard,omitzero"`
}

// Validate implements [Validator].
func (c Completion) Validate() error {
	err := CheckCount("evidence", len(c.Evidence), MaxEvidence)
	for _, item := range c.Evidence {
		err = cmp.Or(err,
			RequireOneOf("evidence kind", item.Kind,
				EvidenceCommit, EvidencePR, EvidenceCICheck, EvidenceDeploy, EvidenceArtifact, EvidenceOutput),
			RequireText("evidence ref", item.Ref, MaxNote),
			CheckText("evidence summary", item.Summary, MaxNote))
	}
	return err
}

// Verdict is a person's judgement of finished work.
type Verdict string

// The verdicts.
const (
	Accept Verdict = "accept"
	Reject Verdict = "reject"
)

// Review judges a task that is in review or completed.
type Review struct {
	ID      ID      `json:"id"`
	Verdict Verdict `json:"verdict"`
	Note    string  `json:"note,omitzero"` // required to reject
	// CompletedAt, if given, binds the verdict to the completion that the reviewer saw.
	CompletedAt Time `json:"completed_at,omitzero"`
	// Head, if given, binds it to the commit that the reviewer saw.
	Head string `json:"head,omitzero"`
	// Comments go back to the agent with a rejection, which then needs no note.
	Comments []LineComment `json:"comments,omitzero"`
}

// Validate implements [Validator].
func (r Review) Validate() error {
	if r.Verdict == Reject && len(r.Comments) == 0 {
		return RequireText("note", r.Note, MaxComment)
	}
	if r.Verdict == Accept && len(r.Comments) > 0 {
		return Invalid.Errorf("comments on lines go back to the agent, so they need the verdict reject")
	}
	err := cmp.Or(
		RequireOneOf("verdict", r.Verdict, Accept, Reject),
		CheckText("note", r.Note, MaxComment),
		CheckText("head", r.Head, MaxName),
		CheckCount("comments", len(r.Comments), MaxLineComments),
	)
	for _, comment := range r.Comments {
		err = cmp.Or(err, comment.Validate())
	}
	return err
}
