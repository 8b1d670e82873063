package client

import (
	"context"
	"io"

	"delta/protocol"
)

// CopyChange writes the whole diff or bundle of a change. holding is [protocol.ChangePieceQuery.For], and is mostly empty.
func CopyChange(ctx context.Context, daemon protocol.Invoker, to io.Writer, change protocol.Change, part protocol.ChangePart, holding protocol.ID) error {
	query := protocol.ChangePieceQuery{For: holding}
	query.ID = change.TaskID
	query.Run = change.Run
	query.Part = part
	query.Piece = 1
	for ; query.Piece <= change.Pieces(part); query.Piece++ {
		piece, err := protocol.ChangesDownload.Call(ctx, daemon, query)
		if err != nil {
			return err
		}
		if _, err := to.Write(piece.Data); err != nil {
			return err
		}
	}
	return nil
}
