package data

import (
	"crypto/sha256"
	"slices"

	"delta/protocol"
)

// HandIn tells one hand-in of a task from any other. A verdict names it.
type HandIn struct {
	At   protocol.Time
	Head string // empty where it has no stored change
}

// Review is how far a person has come with a task's hand-ins. It lasts as long as the console.
type Review struct {
	// Opened is the hand-in whose diff was last on screen.
	Opened HandIn
	// Drafts are comments that have not been sent.
	Drafts []protocol.LineComment
	// Viewed holds the digests of files' diffs, so a file that a later attempt leaves alone stays viewed.
	Viewed map[[sha256.Size]byte]bool
}

// Review returns that of a task.
func (s *Session) Review(task protocol.ID) *Review {
	if s.reviews[task] == nil {
		s.reviews[task] = &Review{Viewed: map[[sha256.Size]byte]bool{}}
	}
	return s.reviews[task]
}

// DraftCount is how many comments on lines have not been sent.
func (s *Session) DraftCount() int {
	count := 0
	for _, review := range s.reviews {
		count += len(review.Drafts)
	}
	return count
}

// HandIn is the task's present one.
func (d *TaskDetails) HandIn() HandIn {
	handIn := HandIn{At: d.CompletedAt}
	if d.Change != nil && d.Change.HandedIn {
		handIn.Head = d.Change.Head
	}
	return handIn
}

// HasDiff reports whether the present hand-in has code to read.
func (d *TaskDetails) HasDiff() bool {
	if d.Change != nil && d.Change.HandedIn && !d.Change.Empty() {
		return true
	}
	return slices.ContainsFunc(d.Evidence, func(item protocol.Evidence) bool {
		return item.Kind.HasDiff() && (item.Check == protocol.Confirmed || item.Check == protocol.Contradicted)
	})
}

// IsFinished reports whether a task has been handed in.
func IsFinished(t *protocol.Task) bool {
	return t.Status == protocol.InReview || t.Status == protocol.Completed
}

// IsAcceptable includes accepted work whose evidence may have been contradicted since.
func IsAcceptable(t *protocol.Task) bool {
	if !IsFinished(t) {
		return false
	}
	contradicted := func(item protocol.Evidence) bool { return item.Check == protocol.Contradicted }
	return t.AcceptedBy == "" || slices.ContainsFunc(t.Evidence, contradicted)
}

// ShowsEvidenceDiffs reports whether a preview has the diffs of a task's evidence. A stored change makes them needless.
func (d *TaskDetails) ShowsEvidenceDiffs() bool { return len(d.Evidence) > 0 && d.HandIn().Head == "" }
