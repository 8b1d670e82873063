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

// FindProject looks a project up by id or name, and returns nil if there is none. The result is shared.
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
	return nil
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
	defer tx.forgetTasks()
	return cmp.Or(
		tx.exec("DELETE FROM projects WHERE id = ?", id),
		tx.exec("UPDATE tasks SET project = '' WHERE project = ? AND project <> ''", id),
		tx.foldTallies(id),
	)
}

func pinnedSetting(project protocol.ID) string { return "pinned_project_" + string(project) }

// PinProject notes that something a person set up rests on the project.
func (tx *Tx) PinProject(id protocol.ID) error {
	if id == "" {
		return nil
	}
	return tx.SaveSetting(pinnedSetting(id), "true")
}

// ProjectPinned reports whether [Tx.PinProject] was ever called for the project.
func (r *Reader) ProjectPinned(id protocol.ID) (bool, error) {
	value, err := r.Setting(pinnedSetting(id))
	return value != "", err
}
