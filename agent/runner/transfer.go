package runner

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"delta/agent/runner/landing"
	"delta/agent/runner/workspace"
	"delta/protocol"
	"delta/protocol/client"
)

// maxReviewAid bounds the parts of a change that only help its reviewer.
const maxReviewAid = 16 << 20

var errTooLarge = errors.New("the change is too large to store")

// history gives the two forms of a change.
type history interface {
	Diff(ctx context.Context, base, head string, w io.Writer) error
	Bundle(ctx context.Context, base, head string, w io.Writer) error
}

// storeChange sends a run's change to the daemon, so that it can be reviewed and built on from any machine.
func (j *job) storeChange(ctx context.Context, change workspace.Change) (protocol.Change, error) {
	fields := j.site.describe(change)
	for part, write := range j.partsOf(ctx, change) {
		essential := part == protocol.DiffPart || part == protocol.BundlePart
		limit := maxReviewAid
		if essential {
			limit = protocol.MaxChangeBytes
		}
		pieces, err := j.site.upload(ctx, protocol.ChangePieceRef{RunRef: j.progress.RunRef, Part: part}, limit, write)
		switch {
		case err == nil:
			*fields.PieceCount(part) = pieces
			if part == protocol.SincePart {
				fields.SinceRun = j.ground.Reviewed.Run
			}
		case !essential: // a review does without it
		case errors.Is(err, errTooLarge):
			fields.TooLarge = true
		default:
			return protocol.Change{}, err
		}
	}
	return protocol.ChangesSave.Call(ctx, j.site.patient, protocol.NewChange{RunRef: j.progress.RunRef, ChangeFields: fields})
}

// partsOf returns what writes each part that a change has.
func (j *job) partsOf(ctx context.Context, change workspace.Change) map[protocol.ChangePart]func(io.Writer) error {
	if change.Base == change.Head {
		return nil
	}
	parts := map[protocol.ChangePart]func(io.Writer) error{
		protocol.DiffPart:   func(w io.Writer) error { return j.place.history.Diff(ctx, change.Base, change.Head, w) },
		protocol.BundlePart: func(w io.Writer) error { return j.place.history.Bundle(ctx, change.Base, change.Head, w) },
	}
	repository := j.site.repository
	if repository == nil {
		return parts
	}
	parts[protocol.ContextPart] = func(w io.Writer) error { return repository.DiffInContext(ctx, change.Base, change.Head, w) }
	if reviewed := j.ground.Reviewed; reviewed != nil && !reviewed.Empty() {
		parts[protocol.SincePart] = func(w io.Writer) error {
			return landing.WriteSince(ctx, repository, j.site.forLanding(*reviewed), change.Base, change.Head, w)
		}
	}
	return parts
}

func (s *Site) describe(change workspace.Change) protocol.ChangeFields {
	fields := protocol.ChangeFields{
		Repository: s.identity, Branch: change.Branch, Base: change.Base, Head: change.Head,
		Files: change.Files, Added: change.Added, Removed: change.Removed, Ignored: storableLines(change.Ignored),
	}
	for _, commit := range change.Commits[:min(len(change.Commits), protocol.MaxChangeCommits)] {
		fields.Commits = append(fields.Commits, protocol.GitCommit{Hash: commit.Hash, Subject: line(commit.Subject, 200)})
	}
	var kept []string
	for _, work := range change.Kept {
		kept = append(kept, work.String())
	}
	fields.Kept = storableLines(kept)
	return fields
}

// upload sends what write produces, a piece at a time, and returns how many there were.
func (s *Site) upload(ctx context.Context, ref protocol.ChangePieceRef, limit int, write func(io.Writer) error) (int, error) {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(write(writer)) }()

	pieces := bufio.NewScanner(reader)
	pieces.Buffer(make([]byte, 0, 64<<10), protocol.MaxChangePiece+1)
	pieces.Split(splitPieces)
	size := 0
	for pieces.Scan() {
		size += len(pieces.Bytes())
		if size > limit {
			return 0, errTooLarge
		}
		ref.Piece++
		piece := protocol.NewChangePiece{ChangePieceRef: ref, ChangePiece: protocol.ChangePiece{Data: pieces.Bytes()}}
		if _, err := protocol.ChangesUpload.Call(ctx, s.patient, piece); err != nil {
			return 0, err
		}
	}
	return ref.Piece, pieces.Err()
}

// splitPieces ends a piece with a line where it can, so that a search of one piece finds what a line holds.
func splitPieces(data []byte, atEOF bool) (advance int, piece []byte, err error) {
	if len(data) == 0 || len(data) < protocol.MaxChangePiece && !atEOF {
		return 0, nil, nil
	}
	size := min(len(data), protocol.MaxChangePiece)
	lineEnd := bytes.LastIndexByte(data[:size], '\n') + 1
	if size == protocol.MaxChangePiece && lineEnd > size/2 {
		size = lineEnd
	}
	return size, data[:size], nil
}

// workOf lets a workspace get a stored change. holding names the task that builds on it, if it is another's.
func (s *Site) workOf(change protocol.Change, holding protocol.ID) workspace.Work {
	work := workspace.Work{Task: change.TaskNumber, Branch: change.Branch, Commit: change.Head}
	if change.BundlePieces > 0 {
		work.Fetch = func(ctx context.Context, w io.Writer) error {
			return client.CopyChange(ctx, s.patient, w, change, protocol.BundlePart, holding)
		}
	}
	return work
}
