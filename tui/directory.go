package tui

import (
	"delta/protocol"
	"delta/tui/look"
)

// directory holds the names that every screen needs.
type directory struct {
	me       query[protocol.Me]
	agents   query[[]protocol.Agent] // with those that were removed, whom history still names
	people   query[[]protocol.Person]
	projects query[[]protocol.Project]
}

func (sh *shell) loadDirectory() {
	sh.me.want(sh, "", about(), read(sh, protocol.AgentsMe, protocol.None{}))
	sh.people.want(sh, "", about("operator"), read(sh, protocol.OperatorsList, protocol.None{}))
	sh.projects.want(sh, "", about("project"), read(sh, protocol.ProjectsList, protocol.None{}))
	sh.agents.want(sh, "", about("agent"), read(sh, protocol.AgentsList, protocol.AgentFilter{Removed: true}))
}

func (sh *shell) agentName(id protocol.ID) string {
	for i := range sh.agents.value {
		if agent := &sh.agents.value[i]; agent.ID == id {
			return agent.Name
		}
	}
	return ""
}

// named shows an agent or an operator, or nothing for no id.
func (sh *shell) named(id protocol.ID) look.Line {
	for _, person := range sh.people.value {
		if person.ID == id {
			return look.Person(person.Name)
		}
	}
	return look.Code.Text(sh.agentName(id))
}

func (sh *shell) activeAgents() (active []protocol.Agent) {
	for _, agent := range sh.agents.value {
		if agent.Active && !agent.Removed {
			active = append(active, agent)
		}
	}
	return active
}

func actor(by protocol.Actor) look.Line {
	switch by.Kind {
	case protocol.ByOperator:
		return look.Person(by.Name)
	case protocol.ByAgent:
		return look.Code.Text(by.Name)
	}
	return look.Muted.Text("deltad")
}
