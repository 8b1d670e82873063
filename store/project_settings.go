package store

import (
	"slices"

	"delta/protocol"
)

// ProjectSettings say how a project's tasks are run. The wire form's Name and Runners are not stored.
type ProjectSettings struct {
	protocol.ProjectSettings
	RunnerNumbers []ActorNumber
}

// Lands reports whether accepted changes go to the base branch. The settings may be nil.
func (s *ProjectSettings) Lands() bool { return s != nil && s.Land != protocol.LandOff }

// HasRunner reports whether an agent may report the project's checks and landings. The settings may be nil.
func (s *ProjectSettings) HasRunner(agent ActorNumber) bool {
	return s != nil && slices.Contains(s.RunnerNumbers, agent)
}

const projectSettingsColumns = "project, git_dir, remotes, base, setup_command, check_command, land, squash, allow_read, allow_write, allow_env, no_sandbox, runners"

func (s *ProjectSettings) fields() []any {
	return []any{
		&s.ID, &s.Repository.GitDir, asJSON(&s.Repository.Remotes), &s.Base, &s.Setup, &s.Check, &s.Land, &s.Squash,
		asJSON(&s.AllowRead), asJSON(&s.AllowWrite), asJSON(&s.AllowEnv), &s.NoSandbox, asJSON(&s.RunnerNumbers),
	}
}

// AllProjectSettings lists the settings of the projects that have any.
func (r *Reader) AllProjectSettings() ([]ProjectSettings, error) {
	return all(r, (*ProjectSettings).fields, "SELECT "+projectSettingsColumns+" FROM project_settings WHERE project IN (SELECT id FROM projects) ORDER BY project")
}

// ProjectSettings returns a project's settings, or nil.
func (r *Reader) ProjectSettings(project protocol.ID) (*ProjectSettings, error) {
	if r.FindProject(project) == nil {
		return nil, nil
	}
	return first(r, (*ProjectSettings).fields, "SELECT "+projectSettingsColumns+" FROM project_settings WHERE project = ?", project)
}

// SaveProjectSettings stores a project's settings.
func (tx *Tx) SaveProjectSettings(s *ProjectSettings) error {
	return tx.upsert("project_settings", projectSettingsColumns, "project", s.fields())
}

// ProjectsElsewhere lists the projects that are tied to a repository, and not to the given one. The empty id stands for
// the tasks with no project.
func (r *Reader) ProjectsElsewhere(here protocol.RepositoryIdentity) ([]protocol.ID, error) {
	settings, err := r.AllProjectSettings()
	if err != nil {
		return nil, err
	}
	repositories, err := r.Repositories()
	if err != nil {
		return nil, err
	}
	isHere := map[protocol.ID]bool{}
	for _, s := range settings {
		isHere[s.ID] = s.Repository.Matches(here)
	}
	for _, repository := range repositories {
		if repository.Path != "" {
			identity := protocol.RepositoryIdentity{GitDir: repository.GitDir, Remotes: repository.Remotes}
			isHere[repository.ProjectID] = isHere[repository.ProjectID] || identity.Matches(here)
		}
	}
	var elsewhere []protocol.ID
	for project, here := range isHere {
		if !here {
			elsewhere = append(elsewhere, project)
		}
	}
	return elsewhere, nil
}
