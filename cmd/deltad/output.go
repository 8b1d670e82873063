package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"delta/protocol"
)

// output prints a result: as JSON with --json, and else through show.
func output[T any](a *app, result T, show func(T)) error {
	if a.json {
		return writeJSON(os.Stdout, result)
	}
	show(result)
	return nil
}

// writeJSON writes one line, or indents for a terminal.
func writeJSON(to *os.File, value any) error {
	encoded, err := protocol.Marshal(value)
	if err != nil {
		return err
	}
	if isTerminal(to) {
		if err := (*jsontext.Value)(&encoded).Indent(jsontext.WithIndent("  ")); err != nil {
			return err
		}
		encoded = []byte(protocol.Printable(string(encoded)))
	}
	_, err = to.Write(append(encoded, '\n'))
	return err
}

// say prints a line or more. All of it is made harmless for a terminal, so stored text may be among the arguments.
func say(format string, args ...any) { fmt.Println(protocol.Printable(fmt.Sprintf(format, args...))) }

// note is [say] on standard error, for what a pipe should not get.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, protocol.Printable(fmt.Sprintf(format, args...)))
}

// says is a show function for [call] that prints the same whatever the result is.
func says[T any](format string, args ...any) func(T) { return func(T) { say(format, args...) } }

// cell prints a value on one harmless line. A time becomes its distance from now, and a list is joined.
func cell(value any) string {
	switch value := value.(type) {
	case protocol.Time:
		if value == 0 {
			return ""
		}
		if time.Since(value.Time()).Abs() < time.Second {
			return "just now"
		}
		return humanize.RelTime(value.Time(), time.Now(), "ago", "from now")
	case []string:
		return protocol.PrintableLine(strings.Join(value, ", "))
	case bool:
		if value {
			return "yes"
		}
		return "no"
	default:
		return protocol.PrintableLine(fmt.Sprint(value))
	}
}

// printTable prints a row for each item, under the headings, which "|" separates. Put free text in the last column,
// which is cut to the terminal's width. With no items it notes none instead.
func printTable[T any](items []T, none, headings string, row func(T) []any) {
	if len(items) == 0 {
		note("%s", none)
		return
	}
	rows := [][]string{strings.Split(headings, "|")}
	for _, item := range items {
		var cells []string
		for _, value := range row(item) {
			cells = append(cells, cell(value))
		}
		rows = append(rows, cells)
	}
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 with no terminal, and then nothing is cut
	fmt.Print(align(rows, width))
}

// printFields prints pairs of a name and a value, and leaves out those whose value is empty.
func printFields(pairs ...any) {
	var rows [][]string
	for i := 0; i+1 < len(pairs); i += 2 {
		if value := cell(pairs[i+1]); value != "" {
			rows = append(rows, []string{cell(pairs[i]), value})
		}
	}
	fmt.Print(align(rows, 0))
}

// printBlock prints text of several lines, indented so that it cannot pass for the command's own output.
func printBlock[S ~string](text S) {
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	for line := range strings.Lines(protocol.Printable(text)) {
		fmt.Fprintln(out, "  │", strings.TrimSuffix(line, "\n"))
	}
}

// align measures in terminal cells; text/tabwriter counts characters, and so misaligns Chinese and emoji.
func align(rows [][]string, width int) string {
	const gap, leastForLast = 2, 20
	var widths []int
	for _, row := range rows {
		for i, text := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(text)+gap)
		}
	}
	var page strings.Builder
	for _, row := range rows {
		line := ""
		used := 0
		last := row[len(row)-1]
		for i, text := range row[:len(row)-1] {
			line += text + strings.Repeat(" ", widths[i]-uniseg.StringWidth(text))
			used += widths[i]
		}
		if width > 0 {
			last = cut(last, max(width-used, leastForLast))
		}
		page.WriteString(strings.TrimRight(line+last, " ") + "\n")
	}
	return page.String()
}

func cut(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	for letters := uniseg.NewGraphemes(text); letters.Next(); {
		width -= letters.Width()
		if width < 1 {
			end, _ := letters.Positions()
			return text[:end] + "…"
		}
	}
	return text
}

// marked puts a warning before text that may have come from outside.
func marked[S ~string](text S, untrusted bool) string {
	if untrusted {
		return "[untrusted] " + string(text)
	}
	return string(text)
}
