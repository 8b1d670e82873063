package look

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdownParser leaves out HTML and link definitions, which a renderer would hide. Entities are not decoded either,
// as "&#27;" would become an escape. Those are the reasons for not using Glamour.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(markedItems{parser.NewListItemParser()}, 400), util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewEmphasisParser(), 500)))
})

const markerAttribute = "marker"

// markedItems keeps each list item's marker as it was typed. Counting anew would change what an answer "4" refers to.
type markedItems struct{ parser.BlockParser }

func (m markedItems) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	item, state := m.BlockParser.Open(parent, reader, context)
	if item != nil {
		item.SetAttributeString(markerAttribute, string(bytes.Fields(line)[0]))
	}
	return item, state
}

// Markdown adds a text with its headings, lists, emphasis and code set. Every word of it stays in sight.
func (p *Page) Markdown(source string) {
	p.addCached("markdown", source, func(inner *Page) {
		d := document(sanitize(source) + "\n") // the parser drops the last character of a fence that ends the text
		d.blocks(inner, markdownParser().Parse(text.NewReader(d)))
	})
}

type document []byte

func (d document) blocks(p *Page, parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node.HasBlankPreviousLines() {
			p.Gap()
		}
		d.block(p, node)
	}
}

func (d document) block(p *Page, node ast.Node) {
	switch n := node.(type) {
	case *ast.Heading:
		p.Add(d.inline(n, Title))
	case *ast.ThematicBreak:
		p.Add(Faint.Rule(p.Width))
	case *ast.Blockquote:
		d.nested(p, n, Muted.paint("> "), Muted.paint("> "))
	case *ast.List:
		for item := n.FirstChild(); item != nil; item = item.NextSibling() {
			bullet := Accent.paint("• ")
			if n.IsOrdered() || !item.HasChildren() {
				marker, _ := item.AttributeString(markerAttribute)
				bullet = Accent.Textf("%s ", marker)
			}
			if !item.HasChildren() {
				p.Add(bullet)
				continue
			}
			d.nested(p, item, bullet, Spaces(bullet.Width()))
		}
	case *ast.FencedCodeBlock:
		code := string(n.Lines().Value(d))
		info := ""
		if n.Info != nil {
			info = string(n.Info.Value(d))
			p.Add(Muted.paint(info))
		}
		if info == "diff" {
			p.Diff(code)
		} else {
			p.code(code)
		}
	case *ast.CodeBlock:
		p.code(string(n.Lines().Value(d)))
	default:
		for row := range strings.SplitSeq(string(d.inline(n, Plain)), "\n") {
			p.Add(Line(row))
		}
	}
}

// nested stops indenting where that would leave no room for the words.
func (d document) nested(p *Page, node ast.Node, first, rest Line) {
	const narrowest = 16
	if p.Width-first.Width() < narrowest {
		d.blocks(p, node)
		return
	}
	p.Indented(first, rest, func(inner *Page) { d.blocks(inner, node) })
}

func (p *Page) code(safe string) {
	for row := range strings.SplitSeq(strings.TrimRight(safe, "\n"), "\n") {
		p.Lines = append(p.Lines, Code.paint("  "+row).Chop(p.Width)...)
	}
}

func (d document) inline(parent ast.Node, s Style) Line {
	var out strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		var part Line
		switch n := node.(type) {
		case *ast.Text:
			part = s.paint(strings.ReplaceAll(string(n.Value(d)), "\n", " "))
			if n.SoftLineBreak() || n.HardLineBreak() {
				part += "\n"
			}
		case *ast.CodeSpan:
			part = d.inline(n, Code)
		case *ast.Emphasis:
			part = d.inline(n, [...]Style{emphasis, Strong}[n.Level-1])
		case *ast.Link:
			part = d.inline(n, Accent) + target(n.Destination, n.Title)
		case *ast.Image:
			part = d.inline(n, Accent) + target(n.Destination, n.Title)
		default:
			part = d.inline(n, s)
		}
		out.WriteString(string(part))
	}
	return Line(out.String())
}

func target(address, title []byte) Line {
	return Muted.Textf(" (%s)", strings.TrimSpace(string(address)+" "+string(title)))
}
