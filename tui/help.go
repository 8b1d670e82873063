package tui

import (
	"fmt"
	"slices"
	"strings"

	"delta/tui/look"
	"delta/tui/widget"
)

func (r *root) openPalette() {
	keys := r.keyMap()
	var choices []widget.Choice
	for _, action := range slices.Concat(keys.section, keys.general) {
		if !action.Disabled && action.Keys[0] != ":" && action.Keys[0] != "esc" {
			choices = append(choices, r.commandChoice(action))
		}
	}
	choices = append(choices, r.nav.goToChoices()...)
	r.Open(&widget.Menu{Title: "Commands", Choices: choices, Searchable: true})
}

// commandChoice is bound to the rows that are selected when the palette opens.
func (h *host) commandChoice(action widget.Action) widget.Choice {
	target := h.nav.rows().TargetOf(action)
	return widget.Choice{
		Label: look.Plain.Text(look.Capital(action.Label)),
		Note:  look.Accent.Text(widget.KeyName(action.Keys[0])),
		Run: func() {
			if target.Gone() {
				h.ShowError(widget.GoneMessage)
				return
			}
			h.runAction(action)
		},
	}
}

func (n *navigation) goToChoices() []widget.Choice {
	var choices []widget.Choice
	for i, s := range n.screens {
		for j, section := range s.Sections {
			choice := widget.Choice{Label: look.Muted.Text("Go to ") + look.Plain.Text(s.Name), Run: func() { n.show(i, j) }}
			if j == 0 {
				choice.Note = look.Accent.Textf("%d", i+1)
			} else {
				choice.Label += look.Muted.Text(" › ") + look.Plain.Text(section.Base().Name)
			}
			choices = append(choices, choice)
		}
	}
	return choices
}

func (r *root) openHelp() {
	sectionName := r.nav.rows().Name
	if view := r.nav.full(); view != nil {
		sectionName = view.Name()
	}
	keys := r.keyMap()
	body := func(p *look.Page) {
		drawKeys(p, sectionName, keys.section)
		drawKeys(p, "Moving", slices.Concat(keys.moving, keys.screens))
		drawKeys(p, "Everywhere", keys.general)
		p.Heading("Whose words", "")
		p.Item(look.Human.Cell("a person's").Fit(16), look.Muted.Text("Only a signed-in operator or an answer link can write this."))
		p.Item(look.Outside.Cell("outside text").Fit(16), look.Muted.Text("It came through ingress, or was written under a task that did."))
	}
	r.Open(&widget.Notice{Title: "Help", Body: body, Wide: true})
}

// drawKeys sets actions in columns, under a heading.
func drawKeys(p *look.Page, heading string, actions []widget.Action) {
	const keyWidth, columnWidth = 13, 34
	if len(actions) == 0 {
		return
	}
	p.Heading(heading, "")
	columns := max(p.Width/columnWidth, 1)
	lines := make([]look.Line, (len(actions)+columns-1)/columns)
	for i, action := range actions {
		var names []string
		for _, key := range action.Keys {
			names = append(names, widget.KeyName(key))
		}
		entry := look.Accent.Text(strings.Join(names, " ")).FitRight(keyWidth) + "  " + look.Plain.Text(action.Label)
		if action.Disabled {
			entry = entry.In(look.Muted)
		}
		lines[i%len(lines)] += entry.Fit(p.Width / columns)
	}
	p.Lines = append(p.Lines, lines...)
}

// drawFirstSteps fills a preview that has no row to show.
func drawFirstSteps(p *look.Page, screens int) {
	p.Add(look.Hint(fmt.Sprintf("1-%d", screens), "or") + " " + look.Hint("tab", "leads through the screens."))
	p.Add(look.Hint(":", "finds any command by its name."))
	p.Add(look.Hint("?", "lists every key."))
}
