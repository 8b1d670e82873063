package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func taskReview(a *app) *cobra.Command {
	var head string
	var comments []string
	cmd := command("review TASK accept|reject [NOTE]", "Accept finished work, or send it back with a note", func(ctx context.Context, args []string) error {
		review := protocol.Review{ID: protocol.ID(args[0]), Verdict: protocol.Verdict(args[1]), Note: optional(args, 2), Head: head}
		for _, comment := range comments {
			place, text, _ := strings.Cut(comment, ": ")
			file, line, err := splitPlace(place)
			if err != nil {
				return err
			}
			review.Comments = append(review.Comments, protocol.LineComment{Lines: protocol.Lines{File: file, Line: line}, Text: text})
		}
		return call(ctx, a, protocol.TasksReview, review, func(t protocol.Task) {
			switch {
			case review.Verdict == protocol.Reject:
				did("Sent back")(t)
			case t.Landing == protocol.LandingWaits:
				did("Accepted")(t)
				note("A runner lands it. If none is up, run this in the repository: deltad land")
			default:
				did("Accepted")(t)
			}
		})
	})
	cmd.Example = `  deltad task review 41 accept --head 9fceb02
  deltad task review 41 reject --comment "store/task.go:12: this drops the error"`
	cmd.Flags().StringVar(&head, "head", "", "the `commit` that you read; if the hand-in is another, nothing is done")
	cmd.Flags().StringArrayVar(&comments, "comment", nil, "with reject, a comment on a line, as \"`FILE:LINE: TEXT`\"; may repeat")
	return cmd
}
