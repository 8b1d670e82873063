package protocol

import (
	"cmp"
	"strings"
)

// Operations on how a project's tasks are run. The settings are a person's, and live in the daemon, where no agent can
// edit them.
var (
	ProjectsConfigure = declare[ProjectSettings, ProjectSettings](Spec{Name: "projects.configure", Route: "PUT /projects/{id}/settings", Role: Operator,
		Help: "Tie a project to a git repository, and say how its tasks are run, checked and landed."})
	ProjectsSettings = declare[SettingsFilter, []ProjectSettings](Spec{Name: "projects.settings", Route: "POST /project-settings", Role: Worker, ReadOnly: true,
		Help: "List the settings of the projects that have any, or of those that are tied to one repository."})
)

// ProjectConfigured carries a [Subject].
const ProjectConfigured EventType = "project.configured"

// MaxAllowances bounds each list of [Allowances].
const MaxAllowances = 100

// LandMode says what becomes of an accepted change.
type LandMode string

// The ways of landing.
const (
	LandOff   LandMode = "off"   // it stays on its branch
	LandLocal LandMode = "local" // it is merged into the local base branch
	LandPush  LandMode = "push"  // it is merged onto the upstream, and pushed
	LandPR    LandMode = "pr"    // it is pushed as a branch, with a pull request
)

// Allowances widen the sandbox.
type Allowances struct {
	AllowRead  []string `json:"allow_read"`
	AllowWrite []string `json:"allow_write"`
	AllowEnv   []string `json:"allow_env"`
}

// ProjectSettings say how a project's tasks are run.
type ProjectSettings struct {
	ID         ID                 `json:"id"`
	Name       string             `json:"name,omitzero"` // the project's; ignored when sent
	Repository RepositoryIdentity `json:"repository"`
	Base       string             `json:"base"`           // a branch
	Setup      string             `json:"setup" mask:"-"` // a shell command that readies a new workspace
	Check      string             `json:"check" mask:"-"` // a shell command that passes on a good commit
	Land       LandMode           `json:"land"`
	Squash     bool               `json:"squash"`
	Allowances
	NoSandbox bool `json:"no_sandbox"`
	// Runners names the agents that may report the project's checks and landings.
	Runners []string `json:"runners"`
}

// Validate implements [Validator].
func (s ProjectSettings) Validate() error {
	if s.Repository.GitDir == "" && len(s.Repository.Remotes) == 0 {
		return Invalid.Errorf("repository needs a git_dir or remotes")
	}
	if strings.HasPrefix(s.Base, "-") {
		return Invalid.Errorf("base must be a branch, not %.80q", s.Base)
	}
	return cmp.Or(
		s.Repository.Validate(),
		RequireLine("base", s.Base, MaxURL),
		CheckText("setup", s.Setup, MaxComment),
		CheckText("check", s.Check, MaxComment),
		RequireOneOf("land", s.Land, LandLocal, LandPush, LandPR, LandOff),
		CheckLines("allow_read", s.AllowRead, MaxAllowances, MaxURL),
		CheckLines("allow_write", s.AllowWrite, MaxAllowances, MaxURL),
		CheckLines("allow_env", s.AllowEnv, MaxAllowances, MaxName),
		CheckLines("runners", s.Runners, MaxAllowances, MaxName),
	)
}

// SettingsFilter selects projects' settings.
type SettingsFilter struct {
	Repository *RepositoryIdentity `json:"repository,omitzero"`
}

// Validate implements [Validator].
func (f SettingsFilter) Validate() error {
	if f.Repository == nil {
		return nil
	}
	return f.Repository.Validate()
}
