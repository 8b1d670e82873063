package runner

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"delta/agent/runner/workspace"
	"delta/protocol"
	"delta/protocol/client"
)

var errTooLarge = errors.New("the change is too large to store")

// history gives the two forms of a change.
type history interface {
	Diff(ctx context.Context, base, head string, w io.Writer) error
	Bundle(ctx context.Context, base, head string, w io.Writer) error
}

// storeChange sends a run's change to the daemon, so that it can be reviewed and built on from any machine.
func (s *Site) storeChange(ctx context.Context, run protocol.RunRef, from history, change workspace.Change) (protocol.Change, error) {
	fields := s.describe(change)
	parts := []struct {
		part   protocol.ChangePart
		write  func(ctx context.Context, base, head string, w io.Writer) error
		pieces *int
	}{
		{protocol.DiffPart, from.Diff, &fields.DiffPieces},
		{protocol.BundlePart, from.Bundle, &fields.BundlePieces},
	}
	for _, p := range parts {
		if change.Base == change.Head {
			break
		}
		pieces, err := s.upload(ctx, protocol.ChangePieceRef{RunRef: run, Part: p.part}, func(w io.Writer) error {
			return p.write(ctx, change.Base, change.Head, w)
		})
		switch {
		case errors.Is(err, errTooLarge):
			fields.TooLarge = true
		case err != nil:
			return protocol.Change{}, err
		default:
			*p.pieces = pieces
		}
	}
	return protocol.ChangesSave.Call(ctx, s.patient, protocol.NewChange{RunRef: run, ChangeFields: fields})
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
func (s *Site) upload(ctx context.Context, ref protocol.ChangePieceRef, write func(io.Writer) error) (int, error) {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(write(writer)) }()

	pieces := bufio.NewScanner(reader)
	pieces.Buffer(make([]byte, 0, 64<<10), protocol.MaxChangePiece+1)
	pieces.Split(splitPieces)
	size := 0
	for pieces.Scan() {
		size += len(pieces.Bytes())
		if size > protocol.MaxChangeBytes {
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
