package protocol

import "cmp"

// Operations on projects.
var (
	ProjectsList = declare[None, []Project](Spec{Name: "projects.list", Route: "GET /projects", Role: Worker,
		Help: "List projects."})
	ProjectsGet = declare[ByID, Project](Spec{Name: "projects.get", Route: "GET /projects/{id}", Role: Worker,
		Help: "Read a project."})
	ProjectsCreate = declare[NewProject, Project](Spec{Name: "projects.create", Route: "POST /projects", Role: Admin, Creates: true,
		Help: "Add a project."})
	ProjectsUpdate = declare[ProjectEdit, Project](Spec{Name: "projects.update", Route: "PUT /projects/{id}", Role: Admin,
		Help: "Change a project."})
	ProjectsDelete = declare[ByID, OK](Spec{Name: "projects.delete", Route: "DELETE /projects/{id}", Role: Admin,
		Help: "Remove a project. Its tasks stay, with no project."})
)

// Project groups tasks.
type Project struct {
	ID        ID     `json:"id"`
	Name      string `json:"name"`
	Emoji     Text   `json:"emoji"`
	Color     Text   `json:"color"`
	SortOrder int    `json:"sort_order"`
	CreatedAt Time   `json:"created_at"`
	UpdatedAt Time   `json:"updated_at"`
	Masking
}

// NewProject asks for a project.
type NewProject struct {
	Name      string `json:"name"`
	Emoji     string `json:"emoji,omitzero"`
	Color     string `json:"color,omitzero"`
	SortOrder int    `json:"sort_order,omitzero"`
}

// Validate implements [Validator].
func (p NewProject) Validate() error {
	return cmp.Or(RequireLine("name", p.Name, MaxName), CheckText("emoji", p.Emoji, 32), CheckText("color", p.Color, 32))
}

// ProjectEdit changes the fields that are present.
type ProjectEdit struct {
	ID        ID          `json:"id"`
	Name      Opt[string] `json:"name,omitzero"`
	Emoji     Opt[string] `json:"emoji,omitzero"`
	Color     Opt[string] `json:"color,omitzero"`
	SortOrder Opt[int]    `json:"sort_order,omitzero"`
}

// Validate implements [Validator].
func (e ProjectEdit) Validate() error {
	return NewProject{Name: e.Name.Or("unchanged"), Emoji: e.Emoji.Value, Color: e.Color.Value}.Validate()
}
