package main

import (
	"context"

	"github.com/spf13/cobra"

	"delta/protocol"
)

const shortPage = 20

// logCommand makes a command that prints the latest rows of a log.
func logCommand[Row any](a *app, use, short string, op protocol.Op[protocol.LogPage, []Row], show func([]Row)) *cobra.Command {
	var page protocol.Paging
	cmd := command(use, short, func(ctx context.Context, args []string) error {
		return call(ctx, a, op, protocol.LogPage{ID: protocol.ID(args[0]), Paging: page}, show)
	})
	pagingFlags(cmd, &page, shortPage)
	return cmd
}

func pagingFlags(cmd *cobra.Command, into *protocol.Paging, limit int) {
	cmd.Flags().IntVarP(&into.Limit, "limit", "n", limit, "how many to show")
	cmd.Flags().IntVar(&into.Offset, "offset", 0, "how many to skip")
}

// collect reads as many pages as the limit needs, and reports whether more items follow.
func collect[T any](wanted protocol.Paging, read func(protocol.Paging) ([]T, error)) (items []T, more bool, err error) {
	if wanted.Limit < 1 {
		return nil, false, usageError("--limit must be at least 1")
	}
	for len(items) <= wanted.Limit {
		size := min(wanted.Limit-len(items), protocol.MaxPage-1) + 1
		page, err := read(protocol.Paging{Limit: size, Offset: wanted.Offset + len(items)})
		items = append(items, page...)
		if err != nil || len(page) < size {
			return items, false, err
		}
	}
	return items[:wanted.Limit], true, nil
}

// noteFullPage does not look for one more item, which would count as read.
func noteFullPage(paging protocol.Paging, count int) {
	if count == paging.Size() {
		note("There may be more; see them with --offset %d.", paging.Offset+count)
	}
}
