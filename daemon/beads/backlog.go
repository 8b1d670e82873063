package beads

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"

	"delta/daemon/data"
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
	deferred         bool
	open             bool // as beads sees it, so also one that is not work
	edges            []edge
	customStatus     string
	oddLabels        []string
}

type edge struct {
	to    int
	kind  string
	fanIn fanIn
}

func readBacklog(from io.Reader, spool *os.File, now protocol.Time) (*backlog, error) {
	b := &backlog{spool: spool, byID: map[string]int{}}
	out := bufio.NewWriterSize(spool, 256<<10)
	var offset int64
	records := 0
	err := data.EachLine(from, protocol.MaxImportLineBytes, func(number int, line []byte) error {
		r, err := parse(line)
		if err != nil {
			return err
		}
		if err := b.add(&r, issue{line: number, offset: offset, length: len(line)}, now); err != nil {
			return err
		}
		records++
		if max(records, len(b.issues)) > protocol.MaxImportIssues {
			return protocol.TooLarge.Errorf("the file has more than %d issues; split it", protocol.MaxImportIssues)
		}
		offset += int64(len(line))
		_, err = out.Write(line)
		return err
	})
	if err != nil {
		return nil, err
	}
	if records == 0 {
		return nil, protocol.Invalid.Errorf("the file is empty")
	}
	return b, out.Flush()
}

func (b *backlog) add(r *record, in issue, now protocol.Time) error {
	if !r.isIssue() {
		b.skipped = append(b.skipped, protocol.Skipped{Line: in.line, ID: protocol.Shorten(r.ID, maxID), Reason: fmt.Sprintf("it is a %.40s record, not an issue", r.Kind)})
		return nil
	}
	if err := r.validate(); err != nil {
		return err
	}
	in.id = r.ID
	in.created = r.CreatedAt
	in.updated = r.UpdatedAt
	in.notWork = r.notWork()
	in.open = r.blocksOthers()
	in.closed = r.Status == "closed"
	in.blocked = r.Status == "blocked"
	in.heldBack = r.heldBack(now)
	in.deferred = r.deferred(now)
	in.customStatus = r.customStatus()
	in.comments = len(r.Comments)
	_, in.oddLabels = r.labels()
	for _, d := range r.Dependencies {
		e := edge{to: b.place(d.On), kind: d.Type}
		if d.Type == waitsFor {
			e.fanIn = d.fanIn()
		}
		in.edges = append(in.edges, e)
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
		b.byID[id] = place
		b.issues = append(b.issues, issue{id: protocol.Shorten(id, maxID)})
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
