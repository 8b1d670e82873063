package store

import (
	"cmp"
	"slices"
	"strings"

	"delta/protocol"
)

const projectColumns = "id, name, emoji, color, sort_order, created_at, updated_at"

func projectFields(p *protocol.Project) []any {
	return []any{&p.ID, &p.Name, &p.Emoji, &p.Color, &p.SortOrder, &p.CreatedAt, &p.UpdatedAt}
}

// FindProject looks a project up by id, name or the start of its id, and returns nil if there is none. The result is shared.
func (d *Directory) FindProject(ref protocol.ID) *protocol.Project {
	if project := d.projects[ref]; project != nil || ref == "" {
		return project
	}
	name := FoldName(string(ref))
	for _, project := range d.projects {
		if FoldName(project.Name) == name {
			return project
		}
	}
	return findByPrefix(d.projects, ref, func(p *protocol.Project) bool { return p.ID.HasPrefix(ref) })
}

// Projects lists projects in their order.
func (d *Directory) Projects() []protocol.Project {
	projects := make([]protocol.Project, 0, len(d.projects))
	for _, project := range d.projects {
		projects = append(projects, *project)
	}
	slices.SortFunc(projects, func(a, b protocol.Project) int {
		return cmp.Or(cmp.Compare(a.SortOrder, b.SortOrder), strings.Compare(a.Name, b.Name))
	})
	return projects
}

func (r *Reader) loadProjects(d *Directory) error {
	projects, err := all(r, projectFields, "SELECT "+projectColumns+" FROM projects")
	for i := range projects {
		d.projects[projects[i].ID] = &projects[i]
	}
	return err
}

// SaveProject stores a new or changed project.
func (tx *Tx) SaveProject(p protocol.Project) error {
	tx.editDirectory().projects[p.ID] = &p
	return tx.exec("INSERT INTO projects ("+projectColumns+") VALUES ("+marks(7)+`) ON CONFLICT (id) DO UPDATE SET name = excluded.name,
		emoji = excluded.emoji, color = excluded.color, sort_order = excluded.sort_order, updated_at = excluded.updated_at`, projectFields(&p)...)
}

// DeleteProject removes a project, and leaves its tasks with none.
func (tx *Tx) DeleteProject(id protocol.ID) error {
	delete(tx.editDirectory().projects, id)
	if err := tx.exec("DELETE FROM projects WHERE id = ?", id); err != nil {
		return err
	}
	if err := tx.exec("DELETE FROM notes WHERE project = ?", id); err != nil {
		return err
	}
	return emptyProject.Start(tx, FollowUp{Subject: string(id)})
}

var emptyProject = DeclareFollowUp("empty a project", func(tx *Tx, f *FollowUp) (bool, error) {
	const unit = 32
	tasks, err := tx.tasksWhere("project = ? AND project <> '' LIMIT "+itoa(unit), f.Subject)
	if err != nil {
		return false, err
	}
	for _, t := range tasks {
		t.Project = ""
		if err := tx.SaveTask(t); err != nil {
			return false, err
		}
	}
	return len(tasks) < unit, nil
})

func protectedSetting(project protocol.ID) string { return "pinned_project_" + string(project) }

// ProtectProject notes that something a person set up rests on the project.
func (tx *Tx) ProtectProject(id protocol.ID) error {
	if id == "" {
		return nil
	}
	return tx.SaveSetting(protectedSetting(id), "true")
}

// ProjectProtected reports whether [Tx.ProtectProject] was ever called for the project.
func (r *Reader) ProjectProtected(id protocol.ID) (bool, error) {
	value, err := r.Setting(protectedSetting(id))
	return value != "", err
}
