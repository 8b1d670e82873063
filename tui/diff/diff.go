// Package diff reads git's unified diffs for a person to review. It draws nothing.
//
// A diff is an agent's text. Whatever in it cannot be understood is kept as it came, so that nothing is left out.
package diff

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Kind says what a line is.
type Kind uint8

// The kinds of line.
const (
	Context Kind = iota
	Added
	Removed
	Gap // stands for the unchanged lines between hunks
)

// Line is one line of a file's diff.
type Line struct {
	Kind Kind
	// NoNewline marks the last line of a file that does not end with a line break.
	NoNewline bool
	// Old and New count from 1, and are 0 on a side that lacks the line. A gap has those of its first line.
	Old, New int
	// Skipped is how many lines a gap stands for.
	Skipped int
	// Partner is how many lines further on the line is that replaces this one, or how many back the one that it replaces.
	Partner int
	// Text is as in the file. For a gap it is the heading of the next hunk.
	Text string
}

// Changed reports whether the line was added or removed.
func (l *Line) Changed() bool { return l.Kind == Added || l.Kind == Removed }

// Status says what became of a file. It is git's letter for that.
type Status string

// The statuses.
const (
	Modified Status = "M"
	Created  Status = "A"
	Deleted  Status = "D"
	Renamed  Status = "R"
	Copied   Status = "C"
	Unparsed Status = "?" // its lines are the diff's own, and have no numbers
)

// File is what a diff says of one file.
type File struct {
	Path, OldPath    string
	Status           Status
	OldMode, NewMode os.FileMode // as git writes them
	Binary           bool
	Added, Removed   int
	Lines            []Line
	// Conceals says that an added line holds characters that are invisible, or that reorder others.
	Conceals bool
	// Source is the file's part of the diff.
	Source string
}

// git's modes.
const (
	executableMode = 0o100755
	symlinkMode    = 0o120000
	submoduleMode  = 0o160000
)

// Notes says in words what the lines alone would not show.
func (f *File) Notes() []string {
	var notes []string
	switch f.Status {
	case Created:
		notes = append(notes, "new")
	case Deleted:
		notes = append(notes, "deleted")
	case Renamed:
		notes = append(notes, "renamed from "+Show(f.OldPath).Text)
	case Copied:
		notes = append(notes, "copied from "+Show(f.OldPath).Text)
	case Unparsed:
		notes = append(notes, "shown as it came")
	}
	mode := cmp.Or(f.NewMode, f.OldMode)
	switch {
	case f.OldMode != 0 && f.NewMode != 0 && f.OldMode != f.NewMode:
		notes = append(notes, fmt.Sprintf("mode %o → %o", f.OldMode, f.NewMode))
	case mode == symlinkMode:
		notes = append(notes, "symbolic link")
	case mode == submoduleMode:
		notes = append(notes, "submodule")
	case mode == executableMode && f.Status == Created:
		notes = append(notes, "executable")
	}
	return notes
}

// Parse reads a whole diff. Any text before its first file, such as a commit's message, is the preamble.
func Parse(text string) (files []*File, preamble string) {
	splitter := Splitter{Each: func(part string) {
		if strings.HasPrefix(part, fileStart) {
			files = append(files, ParseFile(part))
		} else {
			preamble = part
		}
	}}
	_, _ = splitter.Write([]byte(text)) // it never fails
	splitter.Flush()
	return files, preamble
}

// ParseFile reads one of the parts that a [Splitter] gives.
func ParseFile(source string) *File {
	parsed, before, err := gitdiff.Parse(&lineReader{source})
	if err != nil || len(parsed) != 1 || before != "" || !accountsFor(parsed[0], source) {
		return unparsed(source)
	}
	from := parsed[0]
	f := &File{
		Path: cmp.Or(from.NewName, from.OldName), OldPath: from.OldName, Status: statusOf(from),
		OldMode: from.OldMode, NewMode: from.NewMode, Binary: from.IsBinary, Source: source,
	}
	f.Lines = make([]Line, 0, strings.Count(source, "\n"))
	nextOld, nextNew := 1, 1
	for _, hunk := range from.TextFragments {
		nextOld, nextNew = f.addHunk(hunk, nextOld, nextNew)
	}
	pairLines(f.Lines)
	return f
}

// accountsFor reports whether every line of the source is in the file. The library passes over what it does not know.
func accountsFor(file *gitdiff.File, source string) bool {
	header, hunks, hasHunks := strings.Cut(source, "\n@@ -")
	for line := range strings.Lines(header) {
		if !isHeaderLine(line) {
			return false
		}
	}
	if !hasHunks {
		return true
	}
	lines := 0
	for _, hunk := range file.TextFragments {
		lines += 1 + len(hunk.Lines)
		for _, line := range hunk.Lines {
			if line.NoEOL() {
				lines++
			}
		}
	}
	return lines == strings.Count(hunks, "\n") && strings.HasSuffix(hunks, "\n")
}

func isHeaderLine(line string) bool {
	word, _, goesOn := strings.Cut(line, " ")
	switch word {
	case "diff", "index", "---", "+++", "old", "new", "deleted", "copy", "rename", "similarity", "dissimilarity", "Binary":
		return goesOn
	}
	return false
}

func statusOf(file *gitdiff.File) Status {
	switch {
	case file.IsNew:
		return Created
	case file.IsDelete:
		return Deleted
	case file.IsRename:
		return Renamed
	case file.IsCopy:
		return Copied
	}
	return Modified
}

// addHunk is given the numbers that follow the hunk before, and returns those that follow this one.
func (f *File) addHunk(hunk *gitdiff.TextFragment, nextOld, nextNew int) (int, int) {
	oldNumber, newNumber := int(hunk.OldPosition), int(hunk.NewPosition)
	// A side with no lines is given by the line before it.
	if hunk.OldLines == 0 {
		oldNumber++
	}
	if hunk.NewLines == 0 {
		newNumber++
	}
	if newNumber > nextNew {
		f.Lines = append(f.Lines, Line{Kind: Gap, Old: nextOld, New: nextNew, Skipped: newNumber - nextNew, Text: hunk.Comment})
	}
	for _, from := range hunk.Lines {
		line := Line{Text: strings.TrimSuffix(from.Line, "\n"), NoNewline: from.NoEOL()}
		if from.Old() {
			line.Old = oldNumber
			oldNumber++
		}
		if from.New() {
			line.New = newNumber
			newNumber++
		}
		switch from.Op {
		case gitdiff.OpAdd:
			line.Kind = Added
		case gitdiff.OpDelete:
			line.Kind = Removed
		}
		f.add(line)
	}
	return oldNumber, newNumber
}

func (f *File) add(line Line) {
	switch line.Kind {
	case Added:
		f.Added++
		f.Conceals = f.Conceals || conceals(line.Text)
	case Removed:
		f.Removed++
	}
	f.Lines = append(f.Lines, line)
}

func unparsed(source string) *File {
	first, _, _ := strings.Cut(source, "\n")
	f := &File{Path: "(not a file's diff)", Status: Unparsed, Source: source}
	if _, name, found := strings.Cut(first, " b/"); found {
		f.Path = name
	}
	for text := range strings.Lines(source) {
		line := Line{Text: strings.TrimSuffix(text, "\n")}
		switch text[0] {
		case '+':
			line = Line{Kind: Added, Text: line.Text[1:]}
		case '-':
			line = Line{Kind: Removed, Text: line.Text[1:]}
		}
		f.add(line)
	}
	return f
}

// pairLines matches each run of removed lines, one by one, with the added lines that follow it.
func pairLines(lines []Line) {
	for i := 0; i < len(lines); {
		removed := runOf(lines[i:], Removed)
		added := runOf(lines[i+removed:], Added)
		for j := range min(removed, added) {
			lines[i+j].Partner = removed
			lines[i+j+removed].Partner = -removed
		}
		i += max(removed+added, 1)
	}
}

func runOf(lines []Line, kind Kind) int {
	for i := range lines {
		if lines[i].Kind != kind {
			return i
		}
	}
	return len(lines)
}

// lineReader has the method that gitdiff looks for, so that lines share their source's memory.
type lineReader struct{ rest string }

func (r *lineReader) Read(into []byte) (int, error) {
	if r.rest == "" {
		return 0, io.EOF
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (r *lineReader) ReadString(delimiter byte) (string, error) {
	line := r.rest
	end := strings.IndexByte(line, delimiter)
	if end < 0 {
		r.rest = ""
		return line, io.EOF
	}
	r.rest = line[end+1:]
	return line[:end+1], nil
}
