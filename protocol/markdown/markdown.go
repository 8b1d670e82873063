// Package markdown parses text for showing to a person, so that no word of it can be hidden.
package markdown

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Parse returns the tree of a source. That should end in a line break, or a fence at its end loses a character.
func Parse(source []byte) ast.Node { return plainParser().Parse(text.NewReader(source)) }

// Marker returns a list item's bullet or number as it was typed.
func Marker(item ast.Node) string {
	value, _ := item.AttributeString(markerAttribute)
	marker, _ := value.(string)
	return marker
}

// plainParser leaves out HTML and link definitions, which a renderer would hide. Entities are not decoded either,
// as "&#27;" would become an escape. Those are the reasons for not using Glamour.
var plainParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(markedItems{parser.NewListItemParser()}, 400), util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(wordEmphasis{parser.NewEmphasisParser()}, 500)))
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

// wordEmphasis leaves the stars of "rm a/*.o b/*.o" and "2*3*4" alone, and every underscore, as in "__init__.py".
type wordEmphasis struct{ parser.InlineParser }

func (wordEmphasis) Trigger() []byte { return []byte{'*'} }

func (w wordEmphasis) Parse(parent ast.Node, reader text.Reader, context parser.Context) ast.Node {
	before := reader.PrecendingCharacter()
	line, _ := reader.PeekLine()
	after, _ := utf8.DecodeRune(bytes.TrimLeft(line, "*"))
	opens := (unicode.IsSpace(before) || before == '(') && !strings.ContainsRune("./", after)
	closes := before != '/' && before != '*' && !unicode.In(after, unicode.Letter, unicode.Digit) && context.LastDelimiter() != nil
	if !opens && !closes {
		return nil
	}
	return w.InlineParser.Parse(parent, reader, context)
}
