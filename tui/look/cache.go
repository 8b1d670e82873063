package look

import "sync"

// layouts keeps long texts as they were last laid out, because a preview is drawn again after every message.
var layouts layoutCache

type layoutCache struct {
	mu    sync.Mutex
	lines map[layoutKey][]Line
	bytes int
}

type layoutKey struct {
	format, text string
	width        int
}

func (c *layoutCache) get(key layoutKey) ([]Line, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines, ok := c.lines[key]
	return lines, ok
}

func (c *layoutCache) put(key layoutKey, lines []Line) {
	const budget, overhead = 2 << 20, 256
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lines == nil || c.bytes > budget {
		c.lines = map[layoutKey][]Line{}
		c.bytes = 0
	}
	c.lines[key] = lines
	c.bytes += len(key.text) + overhead
}

// addCached adds what layOut writes, which must depend only on the format, the text and the width.
func (p *Page) addCached(format, text string, layOut func(*Page)) {
	key := layoutKey{format, text, p.Width}
	lines, ok := layouts.get(key)
	if !ok {
		inner := Page{Width: p.Width}
		layOut(&inner)
		lines = inner.Lines
		layouts.put(key, lines)
	}
	p.Lines = append(p.Lines, lines...)
}
