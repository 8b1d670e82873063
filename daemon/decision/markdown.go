package decision

import (
	"html/template"
	"strings"

	"github.com/yuin/goldmark/ast"

	"delta/protocol"
	"delta/protocol/markdown"
)

// markdownHTML sets a text. Goldmark's own renderer would load images, hide links' addresses and decode entities into
// hidden characters. This one writes fixed tags and escaped text, and nothing else.
func markdownHTML(text string) template.HTML {
	const longest = 32 << 10 // parsing deep nesting takes quadratic time
	w := htmlWriter{source: []byte(protocol.Printable(text) + "\n")}
	if len(w.source) > longest {
		w.literal(`<p class="text">`, string(w.source), "</p>")
	} else {
		w.children(markdown.Parse(w.source))
	}
	return template.HTML(w.out.String()) //nolint:gosec // all text has passed through literal
}

type htmlWriter struct {
	source []byte
	out    strings.Builder
}

func (w *htmlWriter) literal(opening, text, closing string) {
	w.out.WriteString(opening + template.HTMLEscapeString(text) + closing)
}

func (w *htmlWriter) children(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		w.node(node)
	}
}

func (w *htmlWriter) around(opening string, node ast.Node, closing string) {
	w.out.WriteString(opening)
	w.children(node)
	w.out.WriteString(closing)
}

func (w *htmlWriter) node(node ast.Node) {
	switch n := node.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		w.around(`<p dir="auto">`, n, "</p>")
	case *ast.Heading: // no heading of the text's may pass for one of the page's
		w.around(`<p dir="auto"><strong>`, n, "</strong></p>")
	case *ast.ThematicBreak:
		w.out.WriteString("<hr>")
	case *ast.Blockquote:
		w.around(`<div class="quoted">`, n, "</div>")
	case *ast.List:
		w.around("<ul>", n, "</ul>")
	case *ast.ListItem:
		w.item(n)
	case *ast.FencedCodeBlock:
		if n.Info != nil {
			w.literal(`<p class="label">`, string(n.Info.Value(w.source)), "</p>")
		}
		w.codeBlock(n)
	case *ast.CodeBlock:
		w.codeBlock(n)
	case *ast.CodeSpan:
		w.around(`<code dir="ltr">`, n, "</code>")
	case *ast.Emphasis:
		tag := [...]string{"em", "strong"}[n.Level-1]
		w.around("<"+tag+">", n, "</"+tag+">")
	case *ast.Link:
		w.link(n, n.Destination, n.Title)
	case *ast.Image:
		w.link(n, n.Destination, n.Title)
	case *ast.Text:
		w.text(n)
	default:
		w.children(n)
	}
}

func (w *htmlWriter) item(item *ast.ListItem) {
	marker := markdown.Marker(item)
	if len(marker) == 1 && item.HasChildren() {
		marker = "•"
	}
	w.literal("<li><span>", marker, "</span>")
	w.around("<div>", item, "</div></li>")
}

func (w *htmlWriter) codeBlock(block ast.Node) {
	w.literal("<pre><code>", protocol.PrintableCode(string(block.Lines().Value(w.source))), "</code></pre>")
}

func (w *htmlWriter) link(label ast.Node, address, title []byte) {
	w.children(label)
	w.literal(` <span class="label">(`, strings.TrimSpace(string(address)+" "+string(title)), ")</span>")
}

func (w *htmlWriter) text(n *ast.Text) {
	text := string(n.Value(w.source))
	if n.Parent().Kind() == ast.KindCodeSpan {
		text = protocol.PrintableCode(text)
	}
	w.literal("", text, "")
	if n.SoftLineBreak() || n.HardLineBreak() {
		w.out.WriteString("<br>")
	}
}
