package look_test

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"

	"delta/tui/look"
)

func TestMain(m *testing.M) {
	lipgloss.SetColorProfile(termenv.TrueColor)
	os.Exit(m.Run())
}

var (
	styles    = regexp.MustCompile(`\x1b\[[\d;]*m`)
	forbidden = regexp.MustCompile(`[\p{Cc}\x{202e}◆┃]`)
)

// awkward makes texts of Markdown, escapes and wide characters, in which each Q stands for a word that must be seen.
func awkward() *rapid.Generator[string] {
	pieces := []string{
		"Q", "Q", "Q", " ", "  ", "\n", "\n\n", "\r", "\t", "宽", "⚠️", "🚀", "\x1b[2J", "\u202e", "&#27;", "◆", "┃", "-", "- ", "1. ", "> ", "# ", "```",
		"`", "*", "**", "_", "[", "]", "](", ")", "![", "]: ", `"`, "<!--", "-->", "<b>", "\\", "---", "@@", "+", strings.Repeat("Q", 70),
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40), func(parts []string) string { return strings.Join(parts, "") })
}

func TestNoTextEscapesHidesOrOverflows(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		requireShownSafely(t, awkward().Draw(t, "text"), rapid.IntRange(20, 90).Draw(t, "width"))
	})
}

func FuzzNoTextEscapesHidesOrOverflows(f *testing.F) {
	f.Add("# Q\n\n1. *Q* `Q` [Q](Q \"Q\")\n> ```Q\n> Q\x1b[2J\n@@ Q\n+Q")
	f.Fuzz(func(t *testing.T, text string) { requireShownSafely(t, text, 40) })
}

func requireShownSafely(t interface{ Fatalf(string, ...any) }, text string, width int) {
	for name, set := range map[string]func(*look.Page){
		"markdown": func(p *look.Page) { p.Quote(look.Agent, "", text) },
		"outside":  func(p *look.Page) { p.Quote(look.Outside, "", text) },
		"verbatim": func(p *look.Page) { p.Verbatim(look.Agent, text) },
		"diff":     func(p *look.Page) { p.Diff(text) },
		"field":    func(p *look.Page) { p.Field("Label", look.Warn.Text(text)) },
	} {
		page := look.Page{Width: width}
		set(&page)
		seen := 0
		for _, line := range page.Lines {
			seen += strings.Count(line.Bare(), "Q")
			if line.Width() > width || forbidden.MatchString(styles.ReplaceAllString(string(line), "")) {
				t.Fatalf("%s drew %q", name, line)
			}
		}
		if want := strings.Count(text, "Q"); seen != want {
			t.Fatalf("%s shows %d of %d words: %q", name, seen, want, page.Lines)
		}
	}
}

func TestBoxesAndOverlaysKeepTheirSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, width := look.Good.Text(awkward().Draw(t, "text")), rapid.IntRange(12, 90).Draw(t, "width")
		box := look.Box{Title: line, Corner: line, Foot: line, Lines: []look.Line{line, line, line}}
		lines := box.Draw(width, 5)
		look.Overlay(lines, box.Draw(7, 3), rapid.IntRange(0, width-7).Draw(t, "x"), 1)
		for _, drawn := range lines {
			if drawn.Width() != width || len(lines) != 5 {
				t.Fatalf("%q is %d wide", drawn, drawn.Width())
			}
		}
	})
}

func TestListsKeepTheirMarkersAndValuesTheirSigns(t *testing.T) {
	page := look.Page{Width: 40}
	page.Quote(look.Agent, "", "3. users\n7. orders\n8.")
	page.Value(look.Agent, "", "__init__.py ♦")
	var rows []string
	for _, line := range page.Lines {
		rows = append(rows, strings.Trim(line.Bare(), "│ "))
	}
	if got, want := strings.Join(rows, "|"), "3. users|7. orders|8.|__init__.py ◇"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestWidthAgreesWithTheTerminalLibrary(t *testing.T) {
	check := func(line look.Line) {
		if got, want := line.Width(), ansi.StringWidth(string(line)); got != want {
			t.Fatalf("%q is %d wide, not %d", line, want, got)
		}
	}
	for r := ' '; r < '⟀'; r++ {
		check(look.Good.Textf("m%cm", r) + look.Plain.Textf("%c\ufe0f", r))
		check(look.Good.Textf("m%cm", r).Highlighted())
	}
}

func TestBarsHaveOneWidthAndOneGap(t *testing.T) {
	for width := 30; width < 200; width++ {
		page := look.Page{Width: width}
		page.Chart(look.Chart{Style: look.Plain, Values: slices.Repeat([]int{9}, 60), Label: strconv.Itoa, Spaced: true}, 1)
		_, plot, _ := strings.Cut(page.Lines[0].Bare(), "┤")
		bars := strings.Split(strings.TrimSpace(plot), " ")
		if len(bars) != page.Bars() || len(slices.Compact(bars)) != 1 {
			t.Fatalf("at a width of %d the bars are %q", width, plot)
		}
	}
}
