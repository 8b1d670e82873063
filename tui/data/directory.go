package data

import "delta/protocol"

// Directory holds the names that every screen needs. It is always kept fresh.
type Directory struct {
	Me        Query[protocol.Me]
	Agents    Query[[]protocol.Agent] // with those that were removed, whom history still names
	Operators Query[[]protocol.Person]
	Projects  Query[[]protocol.Project]
}

// Watch is for the root model.
func (d *Directory) Watch(s *Session) {
	d.Me.Watch(s, Read(protocol.AgentsMe, protocol.None{}), NoEvent)
	d.Operators.Watch(s, Read(protocol.OperatorsList, protocol.None{}), High.On(OperatorEvents))
	d.Projects.Watch(s, Read(protocol.ProjectsList, protocol.None{}), High.On(ProjectEvents))
	d.Agents.Watch(s, Read(protocol.AgentsList, protocol.AgentFilter{Removed: true}), High.On(AgentEvents))
}

// AgentName is empty for an id that is no agent's.
func (d *Directory) AgentName(id protocol.ID) string {
	for i := range d.Agents.Value {
		agent := &d.Agents.Value[i]
		if agent.ID == id {
			return agent.Name
		}
	}
	return ""
}

// ProjectName is empty for an id that is no project's.
func (d *Directory) ProjectName(id protocol.ID) string {
	for _, project := range d.Projects.Value {
		if project.ID == id {
			return project.Name
		}
	}
	return ""
}

// ActiveAgents are those whose keys work.
func (d *Directory) ActiveAgents() []protocol.Agent {
	var active []protocol.Agent
	for _, agent := range d.Agents.Value {
		if agent.Active && !agent.Removed {
			active = append(active, agent)
		}
	}
	return active
}
