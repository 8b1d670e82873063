package harness

import (
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/tidwall/gjson"
)

// Usage is what a turn consumed. A figure that the harness did not report is nil.
type Usage struct {
	// InputTokens includes those that were read from, or written to, the provider's cache.
	InputTokens, OutputTokens *int64
	CostUSD                   *float64
}

func tokens(input, output int64) Usage { return Usage{InputTokens: &input, OutputTokens: &output} }

// Plus returns the sum. A figure is nil only if it is nil in both.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		InputTokens:  plus(u.InputTokens, other.InputTokens),
		OutputTokens: plus(u.OutputTokens, other.OutputTokens),
		CostUSD:      plus(u.CostUSD, other.CostUSD),
	}
}

func (u Usage) minus(earlier Usage) Usage {
	return Usage{
		InputTokens:  minus(u.InputTokens, earlier.InputTokens),
		OutputTokens: minus(u.OutputTokens, earlier.OutputTokens),
		CostUSD:      minus(u.CostUSD, earlier.CostUSD),
	}
}

// or fills in the figures that are missing.
func (u Usage) or(other Usage) Usage {
	if u.InputTokens == nil {
		u.InputTokens, u.OutputTokens = other.InputTokens, other.OutputTokens
	}
	if u.CostUSD == nil {
		u.CostUSD = other.CostUSD
	}
	return u
}

func plus[N int64 | float64](a, b *N) *N {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	return new(*a + *b)
}

func minus[N int64 | float64](a, b *N) *N {
	if a == nil || b == nil {
		return a
	}
	return new(max(*a-*b, 0))
}

// beyondBelief caps a figure, which is a run's own word, so that sums of them cannot overflow.
const beyondBelief = 1e12

func believable[N int64 | float64](figure N) N { return min(max(figure, 0), beyondBelief) }

func dollars(figure gjson.Result) *float64 { return new(believable(figure.Num)) }

// sum adds up some of an object's numbers.
func sum(object gjson.Result, names ...string) int64 {
	var total int64
	for _, name := range names {
		total += believable(object.Get(name).Int())
	}
	return total
}

// meter follows the transcripts that a harness keeps in its state. Its output gives usage only at the end, so this is the
// one source for a turn that is still going, or was stopped.
type meter struct {
	state  *os.Root
	folder string
	// entry finds the usage in a line. A later entry with the same key replaces the earlier, and an empty key means none.
	entry func(line gjson.Result) (string, Usage)

	offsets map[string]int64
	entries map[string]Usage
	turn    Usage
}

func newMeter(state *os.Root, folder string, entry func(gjson.Result) (string, Usage)) *meter {
	m := &meter{state: state, folder: folder, entry: entry, offsets: map[string]int64{}, entries: map[string]Usage{}}
	m.read()
	m.turn = Usage{}
	return m
}

// read takes in what was written since the last call, and reports whether there was any usage in it.
func (m *meter) read() bool {
	before := m.turn
	_ = fs.WalkDir(m.state.FS(), m.folder, func(path string, file fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".jsonl") {
			m.readFile(path)
		}
		return nil
	})
	return m.turn != before
}

func (m *meter) readFile(path string) {
	file, info, err := openRegular(m.state, path)
	if err != nil {
		return
	}
	defer file.Close()
	// A line that is still being written stays in the writer, and is read again next time.
	lines := lineWriter{each: func(line string) {
		key, usage := m.entry(gjson.Parse(line))
		if key != "" {
			m.turn = m.turn.Plus(usage.minus(m.entries[key]))
			m.entries[key] = usage
		}
	}}
	const mostAtOnce = 1 << 30
	offset := m.offsets[path]
	count, _ := io.Copy(&lines, io.NewSectionReader(file, offset, min(max(info.Size()-offset, 0), mostAtOnce)))
	m.offsets[path] = offset + count - int64(len(lines.partial))
}
