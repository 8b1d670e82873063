package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"delta/protocol"
	"delta/protocol/client"
)

// Register stores a project's settings, as an operator. It makes the project if there is none of that name, and an agent
// to run it from this home folder, whose name it returns.
func Register(ctx context.Context, operator protocol.Invoker, home client.Home, settings protocol.ProjectSettings) (protocol.ProjectSettings, string, error) {
	if err := settings.Validate(); err != nil {
		return settings, "", err
	}
	here, err := Identify(ctx, ".")
	if err != nil {
		return settings, "", err
	}
	if settings.ID == "" {
		settings.ID, err = untiedProject(ctx, operator, settings.Name)
		if err != nil {
			return settings, "", err
		}
	}
	agent, err := runnerAgent(ctx, operator, home, here.GitDir, settings.Name)
	if err != nil {
		return settings, "", err
	}
	if !slices.Contains(settings.Runners, agent) {
		settings.Runners = append(settings.Runners, agent)
	}
	settings, err = protocol.ProjectsConfigure.Call(ctx, operator, settings)
	return settings, agent, err
}

// untiedProject finds or makes a project, and refuses one that belongs to another repository.
func untiedProject(ctx context.Context, operator protocol.Invoker, name string) (protocol.ID, error) {
	project, err := protocol.ProjectsGet.Call(ctx, operator, protocol.ByID{ID: protocol.ID(name)})
	if protocol.CodeOf(err) == protocol.NotFound {
		project, err = protocol.ProjectsCreate.Call(ctx, operator, protocol.NewProject{Name: name})
	}
	if err != nil {
		return "", err
	}
	tied, err := protocol.ProjectsSettings.Call(ctx, operator, protocol.SettingsFilter{})
	if err != nil {
		return "", err
	}
	for _, other := range tied {
		if other.ID == project.ID && !hasMoved(other.Repository) {
			return "", protocol.NameTaken.Errorf("the project %q belongs to the repository at %s; choose another name with --name", name, other.Repository.GitDir)
		}
	}
	return project.ID, nil
}

// hasMoved reports whether a repository that is known only by its folder is no longer there.
func hasMoved(repository protocol.RepositoryIdentity) bool {
	_, err := os.Stat(repository.GitDir)
	return len(repository.Remotes) == 0 && errors.Is(err, fs.ErrNotExist)
}

// runnerAgent returns the agent that the home folder has for a repository, or else makes one.
func runnerAgent(ctx context.Context, operator protocol.Invoker, home client.Home, gitDir, project string) (string, error) {
	name, err := home.RunnerOf(gitDir)
	if err != nil {
		return "", err
	}
	if name != "" {
		agent, agentErr := protocol.AgentsGet.Call(ctx, operator, protocol.ByID{ID: protocol.ID(name)})
		_, keyErr := home.Key(name)
		if agentErr == nil && keyErr == nil && agent.Active {
			return name, nil
		}
	}
	agent, err := newAgent(ctx, operator, home, project)
	if err != nil {
		return "", err
	}
	if _, err := home.SaveKey(agent.Name, agent.APIKey); err != nil {
		return "", err
	}
	return agent.Name, home.SaveRunner(gitDir, agent.Name)
}

// newAgent never takes over an agent or a key file: its key may be in use elsewhere.
func newAgent(ctx context.Context, operator protocol.Invoker, home client.Home, project string) (protocol.Agent, error) {
	const attempts = 100
	isForeign := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	stem := strings.Join(strings.FieldsFunc(strings.ToLower(project), isForeign), "-")
	stem = fmt.Sprintf("%.40s-runner", cmp.Or(stem, "project"))
	for number := 1; number <= attempts; number++ {
		name := stem
		if number > 1 {
			name = fmt.Sprint(stem, "-", number)
		}
		if _, err := home.Key(name); err == nil {
			continue
		}
		agent, err := protocol.AgentsCreate.Call(ctx, operator, protocol.NewAgent{Name: name, Description: "Runs the tasks of " + project})
		if protocol.CodeOf(err) != protocol.NameTaken {
			return agent, err
		}
	}
	return protocol.Agent{}, protocol.NameTaken.Errorf("there are %d agents named like %s; remove some", attempts, stem)
}
