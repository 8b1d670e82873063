// Package rules is the screen of automation: rules, ingress sources, recurrences and webhooks.
package rules

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
)

// New returns the screen.
func New(host screen.Host) *screen.Screen {
	return &screen.Screen{
		Name:     "Rules",
		Sections: []screen.Section{newRules(host), newSources(host), newRecurrences(host), newWebhooks(host)},
	}
}

func drawCreator(p *look.Page, s *data.Session, creator protocol.Actor, at protocol.Time, protected bool) {
	p.Field("Made by", look.Dotted(render.Actor(creator), render.Ago(s, at), look.Muted.Text("no key can change it").If(protected)))
}

// drawClauses adds conditions or actions, joined by "and".
func drawClauses(p *look.Page, label string, clauses []string) {
	for _, clause := range clauses {
		p.Field(label, look.Code.Text(clause))
		label = "and"
	}
}
