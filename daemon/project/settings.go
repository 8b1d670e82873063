package project

import (
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func configure(tx *store.Tx, by *store.Actor, in protocol.ProjectSettings) (protocol.ProjectSettings, error) {
	project, err := getProject(&tx.Reader, by, protocol.ByID{ID: in.ID})
	if err != nil {
		return protocol.ProjectSettings{}, err
	}
	settings := &store.ProjectSettings{ProjectSettings: in}
	settings.ID = project.ID
	for _, name := range in.Runners {
		agent := tx.FindActor(protocol.ID(name))
		if agent == nil || agent.IsPerson() {
			return protocol.ProjectSettings{}, protocol.Invalid.Errorf("runners names %.100q, which is no agent", name)
		}
		settings.RunnerNumbers = append(settings.RunnerNumbers, agent.Number)
	}
	if err := tx.SaveProjectSettings(settings); err != nil {
		return protocol.ProjectSettings{}, err
	}
	if !settings.Lands() {
		if err := work.StopLanding(tx, by, project.ID); err != nil {
			return protocol.ProjectSettings{}, err
		}
	}
	tx.Emit(by.Number, protocol.ProjectConfigured, 0, protocol.Subject{ID: project.ID, Name: project.Name})
	return viewSettings(&tx.Reader, *settings), tx.ProtectProject(project.ID)
}

func listSettings(r *store.Reader, _ *store.Actor, in protocol.SettingsFilter) ([]protocol.ProjectSettings, error) {
	all, err := r.AllProjectSettings()
	if err != nil {
		return nil, err
	}
	var found []protocol.ProjectSettings
	for _, settings := range all {
		if in.Repository == nil || settings.Repository.Matches(*in.Repository) {
			found = append(found, viewSettings(r, settings))
		}
	}
	return found, nil
}

func viewSettings(r *store.Reader, settings store.ProjectSettings) protocol.ProjectSettings {
	wire := settings.ProjectSettings
	wire.Name = r.FindProject(settings.ID).Name
	wire.Runners = nil
	for _, number := range settings.RunnerNumbers {
		if agent := r.Actor(number); !agent.Removed {
			wire.Runners = append(wire.Runners, agent.Name)
		}
	}
	return wire
}
