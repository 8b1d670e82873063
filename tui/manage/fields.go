package manage

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/screen"
	"delta/tui/widget"
)

// none stands in a choice for no project or no agent. No name can hold its brackets.
const none = "(none)"

// ProjectField chooses a project or none. Read it with [Reference].
func ProjectField(s *data.Session, label string, current protocol.ID) *widget.Field {
	names := []string{none}
	for _, project := range s.Directory.Projects.Value {
		names = append(names, project.Name)
	}
	return widget.ChoiceField(label, s.Directory.ProjectName(current), names...)
}

// AgentField chooses an agent or none. Read it with [Reference].
func AgentField(s *data.Session, label string, current protocol.ID) *widget.Field {
	names := []string{none}
	for _, agent := range s.Directory.Agents.Value {
		if agent.ID == current || agent.Active && !agent.Removed {
			names = append(names, agent.Name)
		}
	}
	return widget.ChoiceField(label, s.Directory.AgentName(current), names...)
}

// Reference reads a choice of project or agent. The daemon takes a name wherever it takes an id.
func Reference(f *widget.Field) protocol.ID {
	if f.Value() == none {
		return ""
	}
	return protocol.ID(f.Value())
}

// ChooseAgent offers the active agents, after an entry that stands for none and has an empty id.
func ChooseAgent(host screen.Host, title, noneLabel string, chosen func(id protocol.ID, name string)) {
	choices := []widget.Choice{{Label: look.Muted.Text(noneLabel), Run: func() { chosen("", noneLabel) }}}
	for _, agent := range host.Session().Directory.ActiveAgents() {
		choices = append(choices, widget.Choice{
			Label: look.Code.Text(agent.Name),
			Note:  look.Muted.Text(string(agent.Role)),
			Run:   func() { chosen(agent.ID, agent.Name) },
		})
	}
	host.Open(&widget.Menu{Title: title, Choices: choices, Searchable: true})
}
