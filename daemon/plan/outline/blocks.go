package outline

import (
	"bytes"
	"sort"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// The parser keeps a record for each line at each depth, so both are bounded. Deeper quotes and lists are read as text.
const (
	maxLines   = 100_000
	maxNesting = 14
)

// document is Markdown, parsed into blocks. Lines are counted from 0.
type document struct {
	lines  []string
	starts []int // the offset of each line
	root   ast.Node
	opened map[ast.Node]int // the line on which each block began
	prose  map[int]string   // the lines of paragraphs that are not quoted, without their list markers
	hidden map[int]bool     // the lines of comments
}

func parseBlocks(lines []string) *document {
	d := &document{lines: lines, opened: map[ast.Node]int{}, prose: map[int]string{}, hidden: map[int]bool{}}
	offset := 0
	for _, line := range lines {
		d.starts = append(d.starts, offset)
		offset += len(line) + 1
	}
	var parsers []util.PrioritizedValue
	for _, p := range parser.DefaultBlockParsers() {
		parsers = append(parsers, util.Prioritized(locating{p.Value.(parser.BlockParser), d}, p.Priority))
	}
	source := []byte(strings.Join(lines, "\n") + "\n")
	d.root = parser.NewParser(parser.WithBlockParsers(parsers...)).Parse(text.NewReader(source))
	d.markLines(d.root, source)
	return d
}

// locating notes where a parser's blocks begin, which goldmark's tree does not say.
type locating struct {
	parser.BlockParser
	document *document
}

// Open implements [parser.BlockParser].
func (l locating) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, segment := reader.PeekLine()
	if l.Trigger() != nil && !mayOpen(parent, line) {
		return nil, parser.NoChildren
	}
	node, state := l.BlockParser.Open(parent, reader, pc)
	if node != nil {
		l.document.opened[node] = l.document.lineAt(segment.Start)
	}
	return node, state
}

func mayOpen(parent ast.Node, line []byte) bool {
	// A block of HTML other than a comment would swallow a heading that follows without a blank line.
	line = bytes.TrimLeft(line, " \t")
	if bytes.HasPrefix(line, []byte("<")) {
		return bytes.HasPrefix(line, []byte("<!--"))
	}
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	return depth < maxNesting || parent.Kind() == ast.KindList // which must get its item
}

func (d *document) lineAt(offset int) int { return sort.SearchInts(d.starts, offset+1) - 1 }

func (d *document) markLines(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.Blockquote:
		return
	case *ast.Paragraph, *ast.TextBlock, *ast.Heading:
		if heading, ok := node.(*ast.Heading); ok && !d.isUnderlined(heading) {
			return
		}
		for i := range node.Lines().Len() {
			segment := node.Lines().At(i)
			d.prose[d.lineAt(segment.Start)] = strings.TrimSpace(string(segment.Value(source)))
		}
	case *ast.HTMLBlock:
		d.hideComment(node)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		d.markLines(child, source)
	}
}

// hideComment hides a comment that has its lines to itself.
func (d *document) hideComment(comment *ast.HTMLBlock) {
	first := d.opened[comment]
	last := first
	if comment.HasClosure() {
		last = d.lineAt(comment.ClosureLine.Start)
	}
	_, after, closed := strings.Cut(d.lines[last], "-->")
	if !closed || !isBlank(after) || !strings.HasPrefix(strings.TrimSpace(d.lines[first]), "<!--") {
		return
	}
	for line := first; line <= last; line++ {
		d.hidden[line] = true
	}
}

// start is the first line of a block.
func (d *document) start(block ast.Node) int {
	switch block.(type) {
	case *ast.Paragraph, *ast.TextBlock, *ast.Heading:
		if block.Lines().Len() > 0 {
			return d.lineAt(block.Lines().At(0).Start)
		}
	}
	return d.opened[block]
}

// end is the line after a block and the blank lines that follow it.
func (d *document) end(block ast.Node) int {
	for node := block; node != nil; node = node.Parent() {
		if next := node.NextSibling(); next != nil {
			return d.start(next)
		}
	}
	return len(d.lines)
}

func (d *document) isUnderlined(heading *ast.Heading) bool {
	return d.start(heading) != d.opened[heading]
}

// headingText returns what a heading says, on one line.
func (d *document) headingText(heading *ast.Heading) string {
	var words []string
	for i := range heading.Lines().Len() {
		segment := heading.Lines().At(i)
		line := d.lineAt(segment.Start)
		from, to := segment.Start-d.starts[line], min(segment.Stop-d.starts[line], len(d.lines[line]))
		words = append(words, strings.TrimSpace(d.lines[line][from:to]))
	}
	return strings.Join(words, " ")
}

// checkClosed refuses a code block or a comment that is never closed, and has swallowed headings.
func (d *document) checkClosed() error {
	last := d.root.LastChild()
	if last == nil || last.Kind() != ast.KindFencedCodeBlock && last.Kind() != ast.KindHTMLBlock {
		return nil
	}
	first := d.opened[last]
	if comment, ok := last.(*ast.HTMLBlock); ok && comment.HasClosure() {
		return nil
	}
	if last.Kind() == ast.KindFencedCodeBlock && first+last.Lines().Len() < len(d.lines)-1 {
		return nil
	}
	for _, line := range d.lines[first:] {
		if strings.HasPrefix(line, "## ") {
			return refuse(first, "this code block or comment is never closed, and so holds the headings after it; close it")
		}
	}
	return nil
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }
