package beads

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"delta/daemon/jsonl"
	"delta/protocol"
)

// backlog is a file that has been read and found sound. Its text waits in a spool on disk, and only the shape of its
// graph is in memory.
type backlog struct {
	spool   *os.File
	issues  []issue
	byID    map[string]int // an index into issues
	skipped []protocol.Skipped
}

// issue is an id that the file defines, or only mentions.
type issue struct {
	id               string
	line             int // 0 for a mention
	offset           int64
	length           int
	created, updated protocol.Time
	notWork          string
	comments         int
	closed           bool
	blocked          bool // by its status
	heldBack         bool
	edges            []edge
	customStatus     string
	oddLabels        []string
}

type edge struct {
	to   int
	kind string
}

func readBacklog(from io.Reader, spool *os.File, now protocol.Time) (*backlog, error) {
	b := &backlog{spool: spool, byID: map[string]int{}}
	out := bufio.NewWriterSize(spool, 256<<10)
	var offset int64
	records := 0
	err := jsonl.Each(from, protocol.MaxImportLineBytes, func(number int, line []byte) error {
		r, err := parse(line)
		if records++; err == nil {
			err = b.add(&r, issue{line: number, offset: offset, length: len(line)}, now)
		}
		if err == nil && max(records, len(b.issues)) > protocol.MaxImportIssues {
			err = protocol.TooLarge.Errorf("the file has more than %d issues; split it", protocol.MaxImportIssues)
		}
		if err == nil {
			offset += int64(len(line))
			_, err = out.Write(line)
		}
		return err
	})
	if err == nil && records == 0 {
		err = protocol.Invalid.Errorf("the file is empty")
	}
	return b, cmp.Or(err, out.Flush())
}

func (b *backlog) add(r *record, in issue, now protocol.Time) error {
	if !r.isIssue() {
		b.skipped = append(b.skipped, protocol.Skipped{Line: in.line, ID: protocol.Shorten(r.ID, maxID), Reason: fmt.Sprintf("it is a %.40s record, not an issue", r.Kind)})
		return nil
	}
	if err := r.validate(); err != nil {
		return err
	}
	in.id, in.created, in.updated, in.notWork = r.ID, r.CreatedAt, r.UpdatedAt, r.notWork()
	if in.notWork == "" {
		in.closed, in.blocked, in.heldBack, in.comments = r.Status == "closed", r.Status == "blocked", r.heldBack(now), len(r.Comments)
		_, in.oddLabels = r.labels()
		in.customStatus = r.customStatus()
		for _, d := range r.Dependencies {
			in.edges = append(in.edges, edge{b.place(d.On), d.Type})
		}
	}
	// A merge of two branches can leave both versions of an issue.
	place := b.place(r.ID)
	other := &b.issues[place]
	if other.line == 0 || in.updated >= other.updated {
		*other, in = in, *other
	}
	if in.line != 0 {
		b.skipped = append(b.skipped, protocol.Skipped{Line: in.line, ID: in.id, Reason: "another line has a later version of it"})
	}
	return nil
}

func (b *backlog) place(id string) int {
	place, known := b.byID[id]
	if !known {
		place = len(b.issues)
		b.byID[id], b.issues = place, append(b.issues, issue{id: protocol.Shorten(id, maxID)})
	}
	return place
}

// record reads an issue's line again, into buffer.
func (b *backlog) record(in *issue, buffer *[]byte) (record, error) {
	*buffer = slices.Grow((*buffer)[:0], in.length)[:in.length]
	if _, err := b.spool.ReadAt(*buffer, in.offset); err != nil {
		return record{}, err
	}
	return parse(*buffer)
}
