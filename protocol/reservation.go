package protocol

import (
	"cmp"
	"path"
	"strings"
)

// Operations on file reservations, which are advisory and last as long as the lease that made them.
var (
	ReservationsAdd = declare[ReservedPaths, []Reservation](Spec{Name: "reservations.add", Route: "POST /tasks/{id}/reservations", Role: Worker, Creates: true,
		Help: "Reserve paths in a held task's project, all or none, and list what the task then has."})
	ReservationsRemove = declare[ReservedPaths, []Reservation](Spec{Name: "reservations.remove", Route: "POST /tasks/{id}/reservations/release", Role: Worker,
		Help: "Give up reserved paths before the lease ends, and list what the task still has."})
	ReservationsList = declare[ReservationFilter, []Reservation](Spec{Name: "reservations.list", Route: "GET /reservations", Role: Worker,
		Help: "List live reservations. A worker sees those of the projects in which it holds a task."})
)

// Events about reservations carry a [ReservationChange]. The end of a lease ends its reservations without one.
const (
	ReservationAdded   EventType = "reservation.added"
	ReservationRemoved EventType = "reservation.removed"
)

// Limits on reservations.
const (
	MaxReservations = 50 // of one task
	MaxPattern      = 200
	MaxPatternStars = 10
	MaxFilePath     = 4096
)

// ReservationChange is the data of an event about reservations.
type ReservationChange struct {
	Patterns  []string `json:"patterns"`
	Untrusted bool     `json:"untrusted,omitzero"`
}

// Reservation tells other agents to keep off some files. Tasks with no project count as one project.
type Reservation struct {
	Pattern    string `json:"pattern"`
	TaskID     ID     `json:"task_id"`
	TaskNumber int64  `json:"task_number"`
	Generation int64  `json:"claim_generation"`
	ProjectID  ID     `json:"project_id"`
	Holder     Actor  `json:"holder"`
	Untrusted  bool   `json:"untrusted"`
	CreatedAt  Time   `json:"created_at"`
}

// ReservationFilter selects reservations.
type ReservationFilter struct {
	TaskID    ID     `json:"task_id,omitzero"`
	ProjectID ID     `json:"project_id,omitzero"`
	Path      string `json:"path,omitzero"` // only those that cover this path from the repository's root
}

// Validate implements [Validator].
func (f ReservationFilter) Validate() error { return CheckText("path", f.Path, MaxFilePath) }

// ReservedPaths names paths from the repository's root: "go.mod", "store/" for a folder, "docs/*.md", "**/*.sql".
type ReservedPaths struct {
	Fence
	Patterns []string `json:"patterns"`
}

// Validate implements [Validator].
func (p ReservedPaths) Validate() error {
	if len(p.Patterns) == 0 {
		return Invalid.Errorf("patterns is required; name at least one path, such as store/ or docs/*.md")
	}
	err := CheckCount("patterns", len(p.Patterns), MaxReservations)
	for _, pattern := range p.Patterns {
		err = cmp.Or(err, RequireLine("a pattern", pattern, MaxPattern), checkPattern(CleanPattern(pattern)))
	}
	return err
}

func checkPattern(pattern string) error {
	first, _, _ := strings.Cut(pattern, "/")
	switch {
	case first == "" || first == ".." || strings.HasSuffix(first, ":"):
		return Invalid.Errorf("the pattern %.80q must start at the repository's root and stay inside it, as store/ does", pattern)
	case pattern != strings.TrimSpace(pattern):
		return Invalid.Errorf("the pattern %.80q begins or ends with a space", pattern)
	case strings.Contains(pattern, "{") && strings.Contains(pattern, ","):
		return Invalid.Errorf("the pattern %.80q lists alternatives; give each as a pattern of its own", pattern)
	case strings.Count(pattern, "*") > MaxPatternStars:
		return Invalid.Errorf("the pattern %.80q has more than %d stars", pattern, MaxPatternStars)
	}
	return nil
}

// CleanPattern returns the one spelling under which a pattern is kept. A folder's ends in "/**".
func CleanPattern(pattern string) string {
	pattern = strings.ReplaceAll(strings.TrimSpace(pattern), `\`, "/")
	clean := path.Clean(pattern)
	if isFolder := strings.HasSuffix(pattern, "/") || clean == "."; isFolder && path.Base(clean) != "**" {
		return path.Join(clean, "**")
	}
	return clean
}
