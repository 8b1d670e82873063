package look

import "sync"

// memo keeps long texts as they were last set, because a preview is drawn again after every message.
var memo struct {
	sync.Mutex
	lines map[memoKey][]Line
	bytes int
}

type memoKey struct {
	form, text string
	width      int
}

func (p *Page) remembered(form, text string, set func(*Page)) {
	const budget, overhead = 2 << 20, 256
	key := memoKey{form, text, p.Width}
	memo.Lock()
	lines, known := memo.lines[key]
	memo.Unlock()
	if !known {
		inner := Page{Width: p.Width}
		set(&inner)
		lines = inner.Lines

		memo.Lock()
		if memo.lines == nil || memo.bytes > budget {
			memo.lines, memo.bytes = map[memoKey][]Line{}, 0
		}
		memo.lines[key], memo.bytes = lines, memo.bytes+len(text)+overhead
		memo.Unlock()
	}
	p.Lines = append(p.Lines, lines...)
}
