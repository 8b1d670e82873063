package protocol

import (
	"cmp"
	"net/url"
	"strings"
)

// Operations on the checking of evidence. All are a person's: the settings decide what the daemon reads and where it
// connects.
var (
	EvidenceGetSettings = declare[None, EvidenceSettings](Spec{Name: "evidence.settings", Route: "GET /evidence/settings", Role: Operator,
		Help: "Show where evidence is looked up."})
	EvidenceSetRepository = declare[Repository, EvidenceSettings](Spec{Name: "evidence.set_repository", Route: "PUT /evidence/repository", Role: Operator,
		Help: "Set the repository of a project, or of tasks with no project. With neither path nor github, remove it."})
	EvidenceSetHosts = declare[EvidenceHosts, EvidenceSettings](Spec{Name: "evidence.set_hosts", Route: "PUT /evidence/hosts", Role: Operator,
		Help: "Replace the list of hosts whose URLs the daemon may fetch."})
	EvidenceCheck = declare[ByID, Task](Spec{Name: "evidence.check", Route: "POST /tasks/{id}/evidence/check", Role: Operator,
		Help: "Check a task's evidence again, in the background."})
	EvidenceDiff = declare[DiffQuery, Diff](Spec{Name: "evidence.diff", Route: "GET /tasks/{id}/evidence/{index}/diff", Role: Operator,
		Help: "Show what a commit or pull request given as evidence changes."})
)

// Events about evidence carry an [EvidenceChange].
const (
	EvidenceRequested    EventType = "evidence.check_requested"
	EvidenceChecked      EventType = "evidence.checked"      // a round of checks has ended
	EvidenceContradicted EventType = "evidence.contradicted" // a check has found a contradiction in this hand-in
)

// These events carry a [Subject], and are for operators only.
const (
	RepositoryChanged    EventType = "repository.changed"
	EvidenceHostsChanged EventType = "repository.hosts_changed"
)

// Limits on evidence checks.
const (
	MaxEvidenceHosts = 100
	MaxRemotes       = 100
	MaxDiffBytes     = 512 << 10
)

// EvidenceChange is the data of an event about evidence.
type EvidenceChange struct {
	Checks    []Check `json:"checks,omitzero"` // of each item, in order
	Note      string  `json:"note,omitzero"`   // the reason for a contradiction, in the daemon's words
	Untrusted bool    `json:"untrusted,omitzero"`
}

// EvidenceSettings say where evidence is looked up.
type EvidenceSettings struct {
	Repositories []Repository `json:"repositories"`
	EvidenceHosts
}

// Repository is where a project's commits, pull requests and CI runs are found.
type Repository struct {
	ProjectID   ID     `json:"project_id"` // null for the tasks that have no project
	ProjectName string `json:"project_name,omitzero"`
	Path        string `json:"path,omitzero"`   // a git repository on the daemon's machine
	GitHub      string `json:"github,omitzero"` // owner/name
	// Remotes are the only addresses that the daemon fetches from. Left out, they stay as they are if the path does, and
	// are otherwise read from the repository.
	Remotes []string `json:"remotes,omitzero"`
}

// Validate implements [Validator].
func (r Repository) Validate() error {
	if owner, name, _ := strings.Cut(r.GitHub, "/"); r.GitHub != "" && (!isGitHubName(owner) || !isGitHubName(name)) {
		return Invalid.Errorf("github must be owner/name, not %.80q", r.GitHub)
	}
	if r.Path != "" && !strings.HasPrefix(r.Path, "/") {
		return Invalid.Errorf("path must be absolute, not %.80q", r.Path)
	}
	if r.Path == "" && len(r.Remotes) > 0 {
		return Invalid.Errorf("remotes need a path, to whose commits they add")
	}
	err := cmp.Or(CheckText("path", r.Path, MaxURL), CheckCount("remotes", len(r.Remotes), MaxRemotes))
	for _, remote := range r.Remotes {
		err = cmp.Or(err, RequireLine("a remote", remote, MaxURL))
	}
	return err
}

func isGitHubName(name string) bool {
	return len(name) <= MaxName && strings.Trim(name, ".") != "" &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") == ""
}

// EvidenceHosts lists hosts, each as "name" for the standard ports or as "name:port".
type EvidenceHosts struct {
	Hosts []string `json:"hosts"`
}

// Validate implements [Validator].
func (h EvidenceHosts) Validate() error {
	err := CheckCount("hosts", len(h.Hosts), MaxEvidenceHosts)
	for _, host := range h.Hosts {
		if parsed, bad := url.Parse("//" + host); bad != nil || parsed.Host != host || parsed.Hostname() == "" || strings.Contains(host, "*") {
			err = cmp.Or(err, error(Invalid.Errorf("a host must be a name such as ci.example.com or ci.example.com:8443, not %.80q", host)))
		}
		err = cmp.Or(err, CheckText("a host", host, 3*MaxName))
	}
	return err
}

// HasDiff reports whether items of this kind can have a [Diff].
func (k EvidenceKind) HasDiff() bool {
	return k == EvidenceCommit || k == EvidenceDeploy || k == EvidencePR
}

// DiffQuery names one item of a task's evidence.
type DiffQuery struct {
	ID    ID  `json:"id"`
	Index int `json:"index"` // from 0
}

// Diff is what a piece of evidence changes. Its text is the committer's, so treat it as an agent's words.
type Diff struct {
	Patch     string `json:"patch"`     // the message, a summary of files where there is one, and a unified diff
	Truncated bool   `json:"truncated"` // cut at [MaxDiffBytes]
}
