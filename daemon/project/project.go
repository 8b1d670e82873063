// Package project serves the projects that tasks are grouped in.
package project

import (
	"strings"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Bind serves projects.
func Bind(s *api.Server) {
	api.Read(s, protocol.ProjectsList, listProjects)
	api.Read(s, protocol.ProjectsGet, getProject)
	api.Write(s, protocol.ProjectsCreate, createProject)
	api.Write(s, protocol.ProjectsUpdate, updateProject)
	api.Write(s, protocol.ProjectsConfigure, configure)
	api.Read(s, protocol.ProjectsSettings, listSettings)
	api.Write(s, protocol.ProjectsDelete, deleteProject)
}

func listProjects(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.Project, error) {
	return r.Projects(), nil
}

func getProject(r *store.Reader, _ *store.Actor, in protocol.ByID) (protocol.Project, error) {
	project := r.FindProject(in.ID)
	if project == nil {
		return protocol.Project{}, protocol.NotFound.Errorf("there is no project %.100q; give a project's name or id", in.ID)
	}
	return *project, nil
}

func createProject(tx *store.Tx, by *store.Actor, in protocol.NewProject) (protocol.Project, error) {
	return saveProject(tx, by, protocol.ProjectCreated, protocol.Project{
		ID: protocol.NewID(), Name: in.Name, Emoji: protocol.Text(in.Emoji), Color: protocol.Text(in.Color), SortOrder: in.SortOrder, CreatedAt: tx.Now,
	})
}

func updateProject(tx *store.Tx, by *store.Actor, in protocol.ProjectEdit) (protocol.Project, error) {
	p, err := getProject(&tx.Reader, by, protocol.ByID{ID: in.ID})
	if err != nil {
		return p, err
	}
	p.Name = in.Name.Or(p.Name)
	p.SortOrder = in.SortOrder.Or(p.SortOrder)
	p.Emoji = protocol.Text(in.Emoji.Or(string(p.Emoji)))
	p.Color = protocol.Text(in.Color.Or(string(p.Color)))
	return saveProject(tx, by, protocol.ProjectUpdated, p)
}

func saveProject(tx *store.Tx, by *store.Actor, kind protocol.EventType, p protocol.Project) (protocol.Project, error) {
	p.Name = strings.TrimSpace(p.Name)
	p.UpdatedAt = tx.Now
	if other := tx.FindProject(protocol.ID(p.Name)); other != nil && other.ID != p.ID {
		return p, protocol.NameTaken.Errorf("there is already a project %q; choose another name", other.Name)
	}
	tx.Emit(by.Number, kind, 0, protocol.Subject{ID: p.ID, Name: p.Name})
	return p, tx.SaveProject(p)
}

func deleteProject(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	p, err := getProject(&tx.Reader, by, in)
	if err != nil {
		return protocol.OK{}, err
	}
	if !by.IsPerson() {
		// A task, a repository setting, a channel or a rule of a person's may rest on the project.
		used, err := tx.ProjectProtected(p.ID)
		if err != nil {
			return protocol.OK{}, err
		}
		if used {
			return protocol.OK{}, protocol.Forbidden.Errorf("a person has set up work in the project %q, so only a person may remove it", p.Name)
		}
	}
	tx.Emit(by.Number, protocol.ProjectDeleted, 0, protocol.Subject{ID: p.ID, Name: p.Name})
	if err := tx.DeleteProject(p.ID); err != nil {
		return protocol.OK{}, err
	}
	return protocol.Done, work.StopLanding(tx, by, p.ID)
}
