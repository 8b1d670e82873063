package diff

import (
	"context"
	"path"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// Class is the part that a character plays in its language.
type Class uint8

// The classes.
const (
	Ordinary Class = iota
	Keyword
	Name // of a function or a type
	Literal
	Comment
)

// Classify returns the class of each byte of each line's [Shown] text, or nil for a line that it knows nothing of.
// It is slow, and gives up when ctx ends.
func Classify(ctx context.Context, file string, lines []Line) [][]Class {
	classes := make([][]Class, len(lines))
	lexer := lexers.Match(path.Base(file))
	if lexer == nil {
		return classes
	}
	// Each side of each hunk is read as a text of its own.
	for start := 0; start < len(lines); {
		end := start
		for end < len(lines) && lines[end].Kind != Gap {
			end++
		}
		classifySide(ctx, lexer, lines[start:end], classes[start:end], Added)
		classifySide(ctx, lexer, lines[start:end], classes[start:end], Removed)
		start = end + 1
	}
	return classes
}

func classifySide(ctx context.Context, lexer chroma.Lexer, lines []Line, into [][]Class, without Kind) {
	var text strings.Builder
	spans := map[int]Span{}
	isNeeded := without == Removed // the new side has the unchanged lines too
	for i := range lines {
		if lines[i].Kind == without || len(lines[i].Text) > longestStyled {
			continue
		}
		isNeeded = isNeeded || lines[i].Changed()
		start := text.Len()
		text.WriteString(Show(lines[i].Text).Text)
		spans[i] = Span{start, text.Len()}
		text.WriteByte('\n')
	}
	if !isNeeded {
		return
	}
	next, err := lexer.Tokenise(nil, text.String())
	if err != nil {
		return
	}
	classes := make([]Class, text.Len())
	at := 0
	for token := next(); token != chroma.EOF && ctx.Err() == nil; token = next() {
		end := min(at+len(token.Value), len(classes))
		for class := classOf(token.Type); at < end; at++ {
			classes[at] = class
		}
	}
	for i, span := range spans {
		into[i] = classes[span.From:span.To]
	}
}

func classOf(token chroma.TokenType) Class {
	switch {
	case token == chroma.KeywordType, token == chroma.NameFunction, token == chroma.NameClass, token == chroma.NameBuiltin,
		token == chroma.NameTag, token == chroma.NameDecorator:
		return Name
	case token.InCategory(chroma.Keyword), token.InSubCategory(chroma.CommentPreproc),
		token == chroma.GenericHeading, token == chroma.GenericSubheading:
		return Keyword
	case token.InCategory(chroma.Literal):
		return Literal
	case token.InCategory(chroma.Comment):
		return Comment
	}
	return Ordinary
}
