package logview

import (
	"context"
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"
	"unicode/utf8"

	"delta/protocol"
	"delta/tui/data"
)

const (
	// heldBytes bounds the text in memory. Any other page is read again when it is needed.
	heldBytes = 2 << 20
	// longestLine is where a line is broken, so that no line is costly to lay out.
	longestLine = 4000
	// waitSeconds stays within the deadline of a read.
	waitSeconds = 20
	retryPause  = 2 * time.Second
)

// page is what one reply added to a log.
type page struct {
	after   int    // the query that reads it
	bytes   int    // of the reply; a later one to the same query may be longer
	carried string // the start of its first line, from the page before
	first   int    // the index of that line
	count   int
	lines   []string // nil while the page is not held
}

// pagedLog knows where every line of a log is, and holds only the pages that were used last.
type pagedLog struct {
	session *data.Session
	run     protocol.RunRef

	pages      []*page
	held       []*page // the one used last is at the end
	whole      int     // lines that have ended
	unfinished string  // the line that has not
	next       int
	bytes      int64

	caughtUp, ended    bool
	growing, rereading bool // a read is under way
	err                error
	failedAt           time.Time
}

func fixedLog(text string) *pagedLog {
	l := &pagedLog{}
	l.add(cut("", protocol.RunLog{Text: text, Ended: true}))
	return l
}

func (l *pagedLog) length() int {
	if l.unfinished != "" {
		return l.whole + 1
	}
	return l.whole
}

// line returns a line if it is held, and else begins to read its page.
func (l *pagedLog) line(index int) (string, bool) {
	lines, first := l.around(index)
	if lines == nil {
		return "", false
	}
	return lines[index-first], true
}

// around is line for all of a page's lines. It also returns the index of their first.
func (l *pagedLog) around(index int) ([]string, int) {
	if index >= l.whole {
		return []string{l.unfinished}, index
	}
	p := l.pages[sort.Search(len(l.pages), func(i int) bool { return l.pages[i].first+l.pages[i].count > index })]
	if p.lines == nil {
		l.reread(p)
		return nil, 0
	}
	if l.held[len(l.held)-1] != p {
		l.hold(p)
	}
	return p.lines, p.first
}

func (l *pagedLog) hold(p *page) {
	l.held = slices.DeleteFunc(l.held, func(other *page) bool { return other == p })
	l.held = append(l.held, p)
	const lineOverhead, fewest = 16, 3
	size := 0
	for i, kept := range slices.Backward(l.held) {
		size += kept.bytes + lineOverhead*kept.count
		if size > heldBytes && len(l.held)-i > fewest {
			for _, dropped := range l.held[:i+1] {
				dropped.lines = nil
			}
			l.held = slices.Delete(l.held, 0, i+1)
			return
		}
	}
}

func (l *pagedLog) mayRead() bool {
	return l.session.State() == data.Live && time.Since(l.failedAt) > retryPause
}

func (l *pagedLog) failed(err error) bool {
	l.err = err
	if err != nil {
		l.failedAt = time.Now()
	}
	return err != nil
}

// grow reads what follows the last page, and waits for it while the run goes on.
func (l *pagedLog) grow() {
	if l.ended || l.growing || !l.mayRead() {
		return
	}
	query := protocol.LogQuery{RunRef: l.run, After: l.next}
	if l.caughtUp {
		query.Wait = waitSeconds
	}
	carried := l.unfinished
	fetch := func(ctx context.Context, daemon protocol.Invoker) (cutReply, error) {
		reply, err := protocol.RunsLog.Call(ctx, daemon, query)
		return cut(carried, reply), err
	}
	l.growing = true
	data.Once(l.session, fetch, func(reply cutReply, err error) {
		l.growing = false
		if !l.failed(err) {
			l.add(reply)
		}
	})
}

func (l *pagedLog) add(reply cutReply) {
	if len(reply.lines) > 0 {
		p := &page{after: l.next, bytes: len(reply.Text), carried: l.unfinished, first: l.whole, count: len(reply.lines), lines: reply.lines}
		l.pages = append(l.pages, p)
		l.hold(p)
	}
	l.whole += len(reply.lines)
	l.unfinished = reply.unfinished
	l.next = reply.Next
	l.bytes += int64(len(reply.Text))
	l.caughtUp = !reply.More
	l.ended = reply.Ended && !reply.More
}

func (l *pagedLog) reread(p *page) {
	if l.rereading || !l.mayRead() {
		return
	}
	query := protocol.LogQuery{RunRef: l.run, After: p.after}
	carried, size, count := p.carried, p.bytes, p.count
	fetch := func(ctx context.Context, daemon protocol.Invoker) ([]string, error) {
		reply, err := protocol.RunsLog.Call(ctx, daemon, query)
		reply.Text = strings.Clone(reply.Text[:min(size, len(reply.Text))])
		// The daemon may have dropped or erased this part since, and the lines keep their numbers.
		lines := make([]string, count)
		copy(lines, cut(carried, reply).lines)
		return lines, err
	}
	l.rereading = true
	data.Once(l.session, fetch, func(lines []string, err error) {
		l.rereading = false
		if !l.failed(err) {
			p.lines = lines
			l.hold(p)
		}
	})
}

// cutReply is a reply in lines.
type cutReply struct {
	protocol.RunLog
	lines      []string
	unfinished string
}

// colours matches what programs print for a terminal's styles. Any other sequence is shown, and not obeyed.
var colours = regexp.MustCompile(`\x1b\[[0-9;:]*[mK]`)

func cut(carried string, reply protocol.RunLog) cutReply {
	text := carried + reply.Text
	if strings.Contains(text, "\x1b[") {
		text = colours.ReplaceAllString(text, "")
	}
	var lines []string
	for {
		end := strings.IndexByte(text[:min(len(text), longestLine+1)], '\n')
		switch {
		case end >= 0:
			lines = append(lines, text[:end])
			text = text[end+1:]
		case len(text) > longestLine:
			end = longestLine
			for end > longestLine-utf8.UTFMax && !utf8.RuneStart(text[end]) {
				end--
			}
			lines = append(lines, text[:end])
			text = text[end:]
		default:
			return cutReply{RunLog: reply, lines: lines, unfinished: strings.Clone(text)}
		}
	}
}
