package protocol

// These routes stream JSON Lines, so they are not operations.
const (
	// ExportPath takes a GET from an operator, and answers with the whole database. Its query may hold
	// with_secrets=true.
	ExportPath = "/export"
	// ImportBeadsPath takes a POST of a beads file from an admin or an operator, and answers with [ImportNews]. Its
	// query may hold dry_run=true and project.
	ImportBeadsPath = "/import/beads"
)

// Limits on a file of issues.
const (
	MaxImportBytes     = 2 << 30
	MaxImportLineBytes = 8 << 20
	MaxImportIssues    = 1_000_000
)

// Events about data that came from elsewhere.
const (
	TaskImported     EventType = "task.imported"     // carries a [TaskChange]
	DatabaseImported EventType = "database.imported" // carries an [ImportTotals]
	DatabaseRestored EventType = "database.restored" // carries a [Subject]
)

// FollowUpStarted says that a change touches too many rows for one transaction, and goes on in steps. It carries a [Subject].
const FollowUpStarted EventType = "follow_up.started"

// ImportNews is one line of the answer to an import. One field is set, and the last line has Totals or Error.
type ImportNews struct {
	Progress *Progress     `json:"progress,omitzero"`
	Skipped  *Skipped      `json:"skipped,omitzero"`
	Totals   *ImportTotals `json:"totals,omitzero"`
	Error    *Error        `json:"error,omitzero"`
}

// Progress says how far a long job has come.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// Skipped is a record, or a part of one, that an import left out.
type Skipped struct {
	Line   int    `json:"line"`
	ID     string `json:"id"`
	Part   string `json:"part,omitzero"` // such as "dependency on bd-12"; empty for the whole record
	Reason string `json:"reason"`
}

// ImportTotals counts what an import added, or would add.
type ImportTotals struct {
	DryRun       bool `json:"dry_run,omitzero"`
	Tasks        int  `json:"tasks"`
	Completed    int  `json:"completed"` // of Tasks
	Parked       int  `json:"parked"`    // of Tasks
	Children     int  `json:"children"`  // of Tasks
	Comments     int  `json:"comments"`
	Dependencies int  `json:"dependencies"`
}

// ExportHeader is the first line of an export. One line follows for each row.
type ExportHeader struct {
	Format int64 `json:"delta_export"` // the version of the schema
	Rows   int64 `json:"rows"`
	// WithSecrets says that the file holds the secrets that cannot be hashed: those of ingress sources, webhooks and channels.
	WithSecrets bool `json:"with_secrets"`
}
