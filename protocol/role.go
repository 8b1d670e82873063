package protocol

// Role says what a caller may do. Each role may do all that the ones before it may.
type Role string

// The roles. An agent's key carries one of the middle three.
const (
	Anyone      Role = "anyone"
	Worker      Role = "worker"
	Coordinator Role = "coordinator"
	Admin       Role = "admin"
	Operator    Role = "operator"
)

// AtLeast reports whether the role may do all that least may.
func (r Role) AtLeast(least Role) bool { return r.rank() >= least.rank() }

func (r Role) rank() int {
	switch r {
	case Worker:
		return 1
	case Coordinator:
		return 2
	case Admin:
		return 3
	case Operator:
		return 4
	default:
		return 0
	}
}

// The permissions that stand for the coordinator's role.
const (
	ReadAll    = "tasks.read_all"
	CommentAll = "tasks.comment_all"
)

// Permissions spells the role out for clients that know no roles.
func (r Role) Permissions() []string {
	if r.AtLeast(Coordinator) {
		return []string{ReadAll, CommentAll}
	}
	return nil
}

// ActorKind separates people from programs.
type ActorKind string

// The kinds of actor.
const (
	ByAgent    ActorKind = "agent"
	ByOperator ActorKind = "operator"
	ByDaemon   ActorKind = "daemon"
)

// Actor is who did something, as the daemon established it.
type Actor struct {
	ID   ID        `json:"id" openapi:"nullable"` // the daemon has none
	Name string    `json:"name"`
	Kind ActorKind `json:"kind"`
}
