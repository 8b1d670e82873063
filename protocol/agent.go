package protocol

import (
	"cmp"
	"slices"
	"strings"
)

// Operations on agents.
var (
	AgentsMe = declare[None, Me](Spec{Name: "agents.me", Route: "GET /agent/me", Role: Worker,
		Help: "Say who is calling."})
	AgentsList = declare[AgentFilter, []Agent](Spec{Name: "agents.list", Route: "GET /agents", Role: Coordinator,
		Help: "List agents by name."})
	AgentsCreate = declare[NewAgent, Agent](Spec{Name: "agents.create", Route: "POST /agents", Role: Admin, Creates: true, Secret: true,
		Help: "Add an agent. Its key is in the reply, and nowhere else."})
	AgentsGet = declare[ByID, Agent](Spec{Name: "agents.get", Route: "GET /agents/{id}", Role: Worker,
		Help: "Read an agent: oneself, or any for an admin."})
	AgentsUpdate = declare[AgentEdit, Agent](Spec{Name: "agents.update", Route: "PUT /agents/{id}", Role: Worker,
		Help: "Change an agent. Setting active to false revokes its key and ends its connections."})
	AgentsRotateKey = declare[ByID, Agent](Spec{Name: "agents.rotate_key", Route: "POST /agents/{id}/rotate-key", Role: Worker, Secret: true,
		Help: "Replace a key: one's own, or any for an operator. The old key dies at once."})
	AgentsDelete = declare[ByID, OK](Spec{Name: "agents.delete", Route: "DELETE /agents/{id}", Role: Admin,
		Help: "Remove an agent that has no unfinished tasks."})
)

// Every credential starts with one of these.
const (
	KeyPrefix   = "dlg_"
	TokenPrefix = "dlg_op_"
)

// Agent is a program that holds a key.
type Agent struct {
	ID          ID       `json:"id"`
	Name        string   `json:"name"`
	DisplayName Text     `json:"display_name"`
	Description Text     `json:"description"`
	Role        Role     `json:"role"`
	Permissions []string `json:"permissions"`
	IsAdmin     bool     `json:"is_admin"`
	Active      bool     `json:"active"`
	CreatedAt   Time     `json:"created_at"`
	UpdatedAt   Time     `json:"updated_at"`
	LastSeenAt  Time     `json:"last_seen_at"` // to the minute
	APIKey      string   `json:"api_key,omitzero" mask:"-"`
	Removed     bool     `json:"removed,omitzero"`
	Masking
}

// Me describes the caller. An operator appears as an agent with the role operator.
type Me struct {
	Agent   Agent   `json:"agent"`
	Account Account `json:"account"`
}

// Account exists for Delega's clients. Delta has no accounts, so its values are null.
type Account struct {
	Email Text `json:"email"`
	Plan  Text `json:"plan"`
}

// AgentFilter selects agents.
type AgentFilter struct {
	Removed bool `json:"removed,omitzero"` // also those that were removed, whom history still names
}

// NewAgent asks for an agent.
type NewAgent struct {
	Name        string   `json:"name"`
	DisplayName string   `json:"display_name,omitzero"`
	Description string   `json:"description,omitzero"`
	Role        Role     `json:"role,omitzero"`
	Permissions []string `json:"permissions,omitzero"`
}

// Validate implements [Validator].
func (a NewAgent) Validate() error {
	if a.Role != "" && a.Permissions != nil {
		return Invalid.Errorf("give role or permissions, not both")
	}
	err := cmp.Or(
		CheckName(a.Name),
		CheckText("display_name", a.DisplayName, MaxName),
		CheckText("description", a.Description, MaxContent),
		CheckOneOf("role", a.Role, Worker, Coordinator, Admin),
	)
	for _, permission := range a.Permissions {
		err = cmp.Or(err, RequireOneOf("a permission", permission, ReadAll, CommentAll))
	}
	return err
}

// RoleFor returns the role that a list of permissions stands for.
func RoleFor(permissions []string) Role {
	if slices.Contains(permissions, ReadAll) {
		return Coordinator
	}
	return Worker
}

// CheckName checks the name of an agent. Names are plain ASCII, so that none can look like another, and each can be
// a file's name.
func CheckName(name string) error {
	const letters, most = "abcdefghijklmnopqrstuvwxyz0123456789", 64
	lower := strings.ToLower(name)
	if name == "" || len(lower) != len(name) || len(name) > most || strings.Trim(lower, letters+"._-") != "" ||
		!strings.Contains(letters, lower[:1]) {
		return Invalid.Errorf("name must be 1 to %d ASCII letters, digits, dots, dashes or underscores, and start with a letter or digit; %.80q is not",
			most, name)
	}
	return nil
}

// AgentEdit changes the fields that are present.
type AgentEdit struct {
	ID          ID            `json:"id"`
	Name        *string       `json:"name,omitzero"`
	DisplayName Opt[string]   `json:"display_name,omitzero"`
	Description Opt[string]   `json:"description,omitzero"`
	Role        Role          `json:"role,omitzero"`
	Permissions Opt[[]string] `json:"permissions,omitzero"`
	IsAdmin     *bool         `json:"is_admin,omitzero"`
	Active      *bool         `json:"active,omitzero"`
}

// Validate implements [Validator].
func (e AgentEdit) Validate() error {
	return NewAgent{
		Name: *cmp.Or(e.Name, new("unchanged")), DisplayName: e.DisplayName.Value, Description: e.Description.Value,
		Role: e.Role, Permissions: e.Permissions.Value,
	}.Validate()
}
