package access

import (
	"cmp"
	"slices"

	"delta/daemon/resource"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

func wireAgent(a *store.Actor, seen protocol.Time) protocol.Agent {
	return protocol.Agent{
		ID: a.ID, Name: a.Name, DisplayName: protocol.Text(a.DisplayName), Description: protocol.Text(a.Description),
		Role: a.Role, Permissions: a.Role.Permissions(), IsAdmin: a.Role.AtLeast(protocol.Admin), Active: a.Active,
		CreatedAt: a.CreatedAt, UpdatedAt: a.UpdatedAt, LastSeenAt: seen, Removed: a.Removed,
	}
}

func viewAgent(r *store.Reader, a *store.Actor) (protocol.Agent, error) {
	seen, err := r.LastSeenOf(a.Number)
	return wireAgent(a, seen), err
}

func me(r *store.Reader, by *store.Actor, _ protocol.None) (protocol.Me, error) {
	return protocol.Me{Agent: wireAgent(by, r.Now)}, nil
}

func listAgents(r *store.Reader, by *store.Actor, in protocol.AgentFilter) (agents []protocol.Agent, err error) {
	seen, err := r.LastSeen()
	for _, a := range r.Actors() {
		if a.IsPerson() || a.Removed && !in.Removed {
			continue
		}
		agent := wireAgent(a, seen[a.Number])
		if !by.Role.AtLeast(protocol.Admin) {
			agent.Description = ""
		}
		agents = append(agents, agent)
	}
	return agents, err
}

// findAgent returns an agent that the caller may manage: itself, or any for an admin.
func findAgent(r *store.Reader, by *store.Actor, ref protocol.ID) (*store.Actor, error) {
	agent := r.FindActor(ref)
	switch {
	case !by.Role.AtLeast(protocol.Admin) && (agent == nil || agent.Number != by.Number):
		return nil, protocol.Forbidden.Errorf("only an admin may read or change another agent")
	case agent == nil || agent.IsPerson():
		return nil, protocol.NotFound.Errorf("there is no agent %.100q; give an agent's name or id", ref)
	}
	return agent, nil
}

func getAgent(r *store.Reader, by *store.Actor, in protocol.ByID) (protocol.Agent, error) {
	agent, err := findAgent(r, by, in.ID)
	if err != nil {
		return protocol.Agent{}, err
	}
	return viewAgent(r, agent)
}

func checkAgentNames(d *store.Directory, next, old *store.Actor) error {
	if other := d.FindActor(protocol.ID(next.Name)); other != nil && other.Number != next.Number {
		return protocol.NameTaken.Errorf("the name %q is taken; choose another", next.Name)
	}
	if next.Name != old.Name && work.PassesForPerson(d, next.Name) {
		return protocol.NameTaken.Errorf("an agent named %q could be taken for a person; choose another name", next.Name)
	}
	if next.DisplayName != old.DisplayName && work.SuggestsPerson(d, next.DisplayName) {
		return protocol.NameTaken.Errorf("an agent shown as %q could be taken for a person; choose another display_name", next.DisplayName)
	}
	return nil
}

func saveAgent(tx *store.Tx, by *store.Actor, agent store.Actor, kind protocol.EventType, fields ...string) (protocol.Agent, error) {
	saved, err := tx.SaveActor(agent)
	if err != nil {
		return protocol.Agent{}, err
	}
	tx.Emit(by.Number, kind, 0, protocol.Subject{ID: saved.ID, Name: saved.Name, Fields: fields})
	if err := resource.SwitchOffLapsedSources(tx); err != nil {
		return protocol.Agent{}, err
	}
	return viewAgent(&tx.Reader, saved)
}

func saveWithNewKey(tx *store.Tx, by *store.Actor, agent store.Actor, kind protocol.EventType) (protocol.Agent, error) {
	var key string
	key, agent.SecretHash = NewSecret(protocol.KeyPrefix)
	out, err := saveAgent(tx, by, agent, kind)
	out.APIKey = key
	return out, err
}

func createAgent(tx *store.Tx, by *store.Actor, in protocol.NewAgent) (protocol.Agent, error) {
	agent := store.Actor{
		Name: in.Name, DisplayName: in.DisplayName, Description: in.Description, Active: true,
		Role: cmp.Or(in.Role, protocol.RoleFor(in.Permissions)),
	}
	if err := checkAgentNames(tx.Directory, &agent, &store.Actor{}); err != nil {
		return protocol.Agent{}, err
	}
	return saveWithNewKey(tx, by, agent, protocol.AgentCreated)
}

func rotateKey(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.Agent, error) {
	agent, err := findAgent(&tx.Reader, by, in.ID)
	if err != nil {
		return protocol.Agent{}, err
	}
	if agent.Number != by.Number && !by.IsPerson() {
		return protocol.Agent{}, protocol.Forbidden.Errorf("only %s itself or a person may rotate its key", agent.Name)
	}
	return saveWithNewKey(tx, by, *agent, protocol.AgentKeyRotated)
}

func editedAgent(old *store.Actor, in protocol.AgentEdit) (next store.Actor, fields []string) {
	next = *old
	next.Name = *cmp.Or(in.Name, &old.Name)
	next.Active = *cmp.Or(in.Active, &old.Active)
	next.DisplayName = in.DisplayName.Or(old.DisplayName)
	next.Description = in.Description.Or(old.Description)
	staysAdmin := *cmp.Or(in.IsAdmin, new(old.Role == protocol.Admin))
	switch {
	case in.Role != "":
		next.Role = in.Role
	case staysAdmin:
		next.Role = protocol.Admin
	case in.Permissions.Set || old.Role == protocol.Admin:
		next.Role = protocol.RoleFor(in.Permissions.Value)
	}
	for field, changed := range map[string]bool{
		"name": next.Name != old.Name, "role": next.Role != old.Role, "active": next.Active != old.Active,
		"display_name": next.DisplayName != old.DisplayName, "description": next.Description != old.Description,
	} {
		if changed {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return next, fields
}

func updateAgent(tx *store.Tx, by *store.Actor, in protocol.AgentEdit) (protocol.Agent, error) {
	old, err := findAgent(&tx.Reader, by, in.ID)
	if err != nil {
		return protocol.Agent{}, err
	}
	next, fields := editedAgent(old, in)
	if in.Active != nil && by.IsPerson() {
		// A person's revocation holds even where a key had revoked the agent first.
		next.Locked = !next.Active
		if next.Locked != old.Locked && len(fields) == 0 {
			fields = []string{"active"}
		}
	}
	switch {
	case len(fields) == 0:
		return viewAgent(&tx.Reader, old)
	case !by.Role.AtLeast(protocol.Admin) && (next.Name != old.Name || next.Role != old.Role || next.Active != old.Active):
		err = protocol.Forbidden.Errorf("an agent may change only its own display_name and description; ask an admin")
	case old.Locked && next.Active && !by.IsPerson():
		err = protocol.Forbidden.Errorf("a person revoked %s, so only a person may let it back in", old.Name)
	default:
		err = checkAgentNames(tx.Directory, &next, old)
	}
	if err != nil {
		return protocol.Agent{}, err
	}
	if next.Active != old.Active {
		if err := work.ReleaseAllOf(tx, by, old.Number); err != nil {
			return protocol.Agent{}, err
		}
	}
	return saveAgent(tx, by, next, protocol.AgentUpdated, fields...)
}

func deleteAgent(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	agent, err := findAgent(&tx.Reader, by, in.ID)
	if err != nil {
		return protocol.OK{}, err
	}
	if agent.Number == by.Number {
		return protocol.OK{}, protocol.Conflict.Errorf("an agent cannot delete itself")
	}
	if agent.Active && !slices.ContainsFunc(tx.Agents(), func(other *store.Actor) bool { return other.Active && other != agent }) {
		return protocol.OK{}, protocol.Conflict.Errorf("%s is the last active agent; revoke it first, or add another", agent.Name)
	}
	if err := keepPersonsRules(tx, by, agent); err != nil {
		return protocol.OK{}, err
	}
	for _, q := range []store.TaskQuery{
		{Stages: task.UnfinishedStages, AssignedTo: agent.Number, Limit: 1},
		{Stages: []task.Stage{task.Leased}, WorkedBy: agent.Number, Limit: 1},
	} {
		if tasks, err := tx.Tasks(q); err != nil {
			return protocol.OK{}, err
		} else if len(tasks) > 0 {
			return protocol.OK{}, protocol.Conflict.Errorf("%s has unfinished tasks, such as %d; reassign or release them first", agent.Name, tasks[0].Number)
		}
	}
	_, err = saveAgent(tx, by, removed(agent), protocol.AgentDeleted)
	return protocol.Done, err
}

// keepPersonsRules stops a key from breaking a person's rule, which its failures would then switch off.
func keepPersonsRules(tx *store.Tx, by, agent *store.Actor) error {
	if by.IsPerson() {
		return nil
	}
	rules, err := tx.Rules()
	for _, rule := range rules {
		if rule.Protected && slices.ContainsFunc(rule.Actions, func(a protocol.Action) bool { return a.Agent() == agent.ID }) {
			return protocol.Forbidden.Errorf("a person's rule, %q, gives work to %s, so only a person may remove that agent; ask one", rule.Name, agent.Name)
		}
	}
	return err
}

func removed(actor *store.Actor) store.Actor {
	gone := *actor
	gone.Removed = true
	gone.Active = false
	gone.SecretHash = ""
	return gone
}
