package diff

import "bytes"

// fileStart begins each file's part of a diff. No line of code can, as each has a sign before it.
const fileStart = "diff --git "

// Splitter cuts a diff that is written to it into the parts of its files, so that a large one need not be held whole.
type Splitter struct {
	// Each is given every part, and any text before the first.
	Each func(part string)

	pending  []byte
	searched int // how much of pending is known to hold no start of a part
}

// Write implements [io.Writer].
func (s *Splitter) Write(data []byte) (int, error) {
	boundary := []byte("\n" + fileStart)
	s.pending = append(s.pending, data...)
	for {
		found := bytes.Index(s.pending[s.searched:], boundary)
		if found < 0 {
			s.searched = max(len(s.pending)-len(boundary), 0)
			return len(data), nil
		}
		end := s.searched + found + 1
		s.Each(string(s.pending[:end]))
		s.pending = s.pending[end:]
		s.searched = 0
	}
}

// Flush gives the last part.
func (s *Splitter) Flush() {
	if len(s.pending) > 0 {
		s.Each(string(s.pending))
	}
	s.pending = nil
	s.searched = 0
}
