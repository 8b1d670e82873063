package tui

import (
	"slices"
	"strings"

	"delta/tui/look"
)

func (c *console) openPalette() {
	var choices []choice
	for _, a := range slices.Concat(c.sectionActions(), c.generalActions()) {
		if !a.off && a.keys[0] != ":" && a.keys[0] != "esc" {
			on := c.section().list().targetOf(a)
			choices = append(choices, choice{look.Plain.Text(capital(a.label)), look.Accent.Text(keyName(a.keys[0])), func() {
				if on.gone() {
					c.complain(goneNotice)
				} else {
					c.run(a)
				}
			}})
		}
	}
	for i, s := range c.screens {
		for j, section := range s.sections {
			label := look.Muted.Text("Go to ") + look.Plain.Text(s.name)
			if j > 0 {
				label += look.Muted.Text(" › ") + look.Plain.Text(section.list().name)
			}
			choices = append(choices, choice{label, pick(j == 0, look.Accent.Textf("%d", i+1), ""), func() { c.show(i, j) }})
		}
	}
	c.choose("Commands", choices).searchable()
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (c *console) openHelp() {
	name, here, moves, screens, general := c.section().list().name, c.sectionActions(), c.moves(), c.screenKeys(), c.generalActions()
	c.inform("Help", func(p *look.Page) {
		helpPart(p, name, here)
		helpPart(p, "Moving", append(moves, screens...))
		helpPart(p, "Everywhere", general)
		p.Heading("Whose words", "")
		p.Item(look.Human.Cell("a person's").Fit(16), look.Muted.Text("Only a signed-in operator or an answer link can write this."))
		p.Item(look.Outside.Cell("outside text").Fit(16), look.Muted.Text("It came through ingress, or was written under a task that did."))
	}).broad = true
}

// drawWayAround fills a preview that has no row to show.
func drawWayAround(p *look.Page) {
	p.Add(look.Hint("1-7", "or") + " " + look.Hint("tab", "leads through the screens."))
	p.Add(look.Hint(":", "finds any command by its name."))
	p.Add(look.Hint("?", "lists every key."))
}

func helpPart(p *look.Page, title string, actions []action) {
	const keyWidth, columnWidth = 13, 34
	if len(actions) == 0 {
		return
	}
	p.Heading(title, "")
	columns := max(p.Width/columnWidth, 1)
	lines := make([]look.Line, (len(actions)+columns-1)/columns)
	for i, a := range actions {
		keys := strings.Join(each(a.keys, keyName), " ")
		entry := pick(a.off, look.Muted, look.Accent).Text(keys).FitRight(keyWidth) + "  " + pick(a.off, look.Muted, look.Plain).Text(a.label)
		lines[i%len(lines)] += entry.Fit(p.Width / columns)
	}
	p.Lines = append(p.Lines, lines...)
}
