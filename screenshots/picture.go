package main

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"os/exec"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// A picture puts every cell on a grid of whole pixels, so that borders and charts join up as they do in a terminal.
const cellWidth, cellHeight, margin = 14, 30, 24

func (w walk) draw(rows [][]uv.Cell, path string) error {
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="DejaVu Sans Mono" font-size="23">`,
		w.width*cellWidth+2*margin, w.height*cellHeight+2*margin)
	fmt.Fprintf(&svg, `<rect width="100%%" height="100%%" rx="16" fill="%s"/>`, hex(w.paper, nil))
	for y, row := range rows {
		for x, cell := range row {
			fmt.Fprintf(&svg, `<g transform="translate(%d %d)">%s</g>`, margin+x*cellWidth, margin+y*cellHeight, w.cell(cell))
		}
	}
	svg.WriteString("</svg>")
	command := exec.Command("rsvg-convert", "--output", path)
	command.Stdin = &svg
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("drawing %s: %w %s", path, err, output)
	}
	return nil
}

var strokes = map[string]string{
	"─": "M0 15H14", "│": "M7 0V30", "├": "M7 0V30M7 15H14", "┤": "M7 0V30M0 15H7", "└": "M7 0V15H14",
	"╭": "M14 15Q7 15 7 22V30", "╮": "M0 15Q7 15 7 22V30", "╰": "M7 0V8Q7 15 14 15", "╯": "M7 0V8Q7 15 0 15",
	"━": "M0 14H14M0 16H14M0 12H14M0 18H14", "┃": "M6 0V30M8 0V30", "▌": "M1 0V30M3 0V30M5 0V30",
}

func (w walk) cell(cell uv.Cell) (svg string) {
	ink, paper := hex(cell.Style.Fg, w.ink), hex(cell.Style.Bg, w.paper)
	if cell.Style.Attrs&uv.AttrReverse != 0 {
		ink, paper = paper, ink
	}
	block := func(fill string, height int) string {
		return fmt.Sprintf(`<rect y="%d" width="%d" height="%d" fill="%s"/>`, cellHeight-height, cellWidth*cell.Width, height, fill)
	}
	if paper != hex(w.paper, nil) {
		svg = block(paper, cellHeight)
	}
	switch eighths := strings.Index("▁▂▃▄▅▆▇█", cell.Content)/len("█") + 1; {
	case strings.TrimSpace(cell.Content) == "":
		return svg
	case strokes[cell.Content] != "":
		return svg + fmt.Sprintf(`<path d="%s" fill="none" stroke="%s" stroke-width="2"/>`, strokes[cell.Content], ink)
	case strings.ContainsAny(cell.Content, "▁▂▃▄▅▆▇█"):
		return svg + block(ink, cellHeight*eighths/8)
	}
	face := ""
	if cell.Style.Attrs&uv.AttrBold != 0 {
		face = ` font-weight="bold"`
	} else if cell.Style.Attrs&uv.AttrItalic != 0 {
		face = ` font-style="italic"`
	}
	return svg + fmt.Sprintf(`<text y="23" fill="%s"%s>%s</text>`, ink, face, html.EscapeString(cell.Content))
}

func hex(c, otherwise color.Color) string {
	if c == nil {
		c = otherwise
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
