package look

import (
	"strings"

	"github.com/yuin/goldmark/ast"

	"delta/protocol"
	"delta/protocol/markdown"
)

// Markdown adds a text with its headings, lists, emphasis and code set. Every word of it stays in sight.
func (p *Page) Markdown(source string) {
	p.addCached("markdown", source, func(inner *Page) {
		d := document(hollow(protocol.Printable(source)) + "\n")
		d.blocks(inner, markdown.Parse(d))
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
				bullet = Accent.Text(markdown.Marker(item) + " ")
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

func (p *Page) code(text string) {
	for row := range strings.SplitSeq(strings.TrimRight(sanitizeCode(text), "\n"), "\n") {
		p.Lines = append(p.Lines, Code.paint("  "+row).Chop(p.Width)...)
	}
}

func (d document) inline(parent ast.Node, s Style) Line {
	var out strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		var part Line
		switch n := node.(type) {
		case *ast.Text:
			part = s.Text(string(n.Value(d)))
			if parent.Kind() == ast.KindCodeSpan {
				part = s.Code(string(n.Value(d)))
			}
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
