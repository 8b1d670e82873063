package review

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/data"
	"delta/tui/diff"
)

// file is a file's diff, with what the person has done to it.
type file struct {
	*diff.File
	digest [sha256.Size]byte
	bulk   string // why it starts folded, if it does
	folded bool
	// untouched marks a file that is here only for the comments on it.
	untouched bool
	digits    int // of its highest line number

	seen   map[lineID]bool   // the changed lines that have been on screen
	text   []string          // the whole file, once more context has been asked for
	syntax map[int][]colours // by block
}

// lineID names a line even after its file has been expanded.
type lineID struct{ old, new, index int }

func (f *file) idOf(index int) lineID {
	line := &f.Lines[index]
	if f.Status == diff.Unparsed {
		return lineID{index: index}
	}
	return lineID{old: line.Old, new: line.New}
}

// document is one diff, and the person's place in it.
type document struct {
	files    []*file
	messages string   // of commits given as evidence
	problems []string // what is missing from it

	rows        []row
	starts      []int // the first row of each file
	laidOutFor  shape
	top, cursor int
}

func (d *document) add(parsed *diff.File) {
	bulk := parsed.Bulk()
	d.files = append(d.files, &file{File: parsed, digest: sha256.Sum256([]byte(parsed.Source)), bulk: bulk, folded: bulk != ""})
}

// putSourceFirst keeps generated files from crowding it out.
func (d *document) putSourceFirst() {
	var source, bulk []*file
	for _, f := range d.files {
		if f.bulk == "" {
			source = append(source, f)
		} else {
			bulk = append(bulk, f)
		}
	}
	d.files = slices.Concat(source, bulk)
}

// eachPart streams a part of a change, file by file.
func eachPart(ctx context.Context, daemon protocol.Invoker, change protocol.Change, part protocol.ChangePart, each func(string)) error {
	splitter := diff.Splitter{Each: each}
	if err := client.CopyChange(ctx, daemon, &splitter, change, part, ""); err != nil {
		return err
	}
	splitter.Flush()
	// A run may store its change again, and then the pieces are another commit's.
	after, err := protocol.ChangesGet.Call(ctx, daemon, protocol.ChangeQuery{ID: change.TaskID, Run: change.Run})
	if err != nil {
		return err
	}
	if after.Head != change.Head || after.DiffDigest != change.DiffDigest {
		return errors.New("the change was replaced while it was being read")
	}
	return nil
}

func readChange(change protocol.Change, part protocol.ChangePart) data.Fetch[*document] {
	return func(ctx context.Context, daemon protocol.Invoker) (*document, error) {
		d := &document{}
		err := eachPart(ctx, daemon, change, part, func(source string) { d.add(diff.ParseFile(source)) })
		d.putSourceFirst()
		return d, err
	}
}

func readEvidence(task protocol.ID, evidence []protocol.Evidence) data.Fetch[*document] {
	return func(ctx context.Context, daemon protocol.Invoker) (*document, error) {
		d := &document{}
		for _, found := range data.ReadDiffs(ctx, daemon, task, evidence) {
			ref := protocol.Shorten(found.Evidence.Ref, 13)
			if found.Err != nil {
				d.problems = append(d.problems, fmt.Sprintf("the diff of %s cannot be read: %v", ref, found.Err))
			}
			if found.Truncated {
				d.problems = append(d.problems, fmt.Sprintf("the diff of %s is cut short; read the rest in the repository", ref))
			}
			files, message := diff.Parse(found.Patch)
			d.messages += message
			for _, parsed := range files {
				d.add(parsed)
			}
		}
		d.putSourceFirst()
		return d, nil
	}
}

// readWholeFile returns a file's lines as they are after the change.
func readWholeFile(change protocol.Change, path string) data.Fetch[[]string] {
	return func(ctx context.Context, daemon protocol.Invoker) ([]string, error) {
		var text []string
		err := eachPart(ctx, daemon, change, protocol.ContextPart, func(source string) {
			header, _, _ := strings.Cut(source, "\n@@ -")
			if diff.ParseFile(header+"\n").Path == path {
				text = diff.ParseFile(source).Text()
			}
		})
		if err == nil && text == nil {
			return nil, errors.New("no more of this file is stored")
		}
		return text, err
	}
}
