package protocol

import (
	"cmp"
	"net/http"
	"strings"
)

// Operations on links.
var (
	LinksList = declare[ByID, []Link](Spec{Name: "links.list", Route: "GET /tasks/{id}/links", Role: Worker,
		Help: "List the branches, commits, pull requests and addresses linked to a task."})
	LinksCreate = declare[NewLink, Link](Spec{Name: "links.create", Route: "POST /tasks/{id}/links", Role: Worker, Creates: true,
		Help: "Link a task to a branch, commit, pull request or address. A repeat returns the existing link."})
	LinksDelete = declare[Unlink, OK](Spec{Name: "links.delete", Route: "DELETE /tasks/{id}/links/{link_id}", Role: Worker,
		Help: "Remove a link."})
)

// LinkKinds lists what a link may point at.
var LinkKinds = []string{"branch", "commit", "pr", "url"}

// Link ties a task to something outside Delta.
type Link struct {
	ID        ID     `json:"id"`
	TaskID    ID     `json:"task_id"`
	Kind      string `json:"kind" openapi:"link_kind"`
	Ref       string `json:"ref"`
	Repo      Text   `json:"repo"`
	URL       Text   `json:"url"`
	CreatedBy ID     `json:"created_by_agent_id"`
	CreatedAt Time   `json:"created_at"`
	Existing  bool   `json:"existing,omitzero"` // the link was there already
	Masking
}

// HTTPStatus is 201 only for a link that is new.
func (l Link) HTTPStatus() int {
	if l.Existing {
		return http.StatusOK
	}
	return http.StatusCreated
}

// NewLink adds a link to the fenced task.
type NewLink struct {
	Fence
	Kind string `json:"kind" openapi:"link_kind"`
	Ref  string `json:"ref"`
	Repo string `json:"repo,omitzero"`
	URL  string `json:"url,omitzero"`
}

// Validate implements [Validator].
func (l NewLink) Validate() error {
	if owner, name, _ := strings.Cut(l.Repo, "/"); l.Repo != "" && (owner == "" || name == "" || strings.Contains(name, "/")) {
		return Invalid.Errorf("repo must be owner/name, not %.80q", l.Repo)
	}
	return cmp.Or(
		RequireOneOf("kind", l.Kind, LinkKinds...),
		RequireLine("ref", l.Ref, MaxURL),
		CheckText("repo", l.Repo, 2*MaxName),
		CheckText("url", l.URL, MaxURL),
	)
}

// Unlink removes a link from the fenced task.
type Unlink struct {
	Fence
	LinkID ID `json:"link_id"`
}
