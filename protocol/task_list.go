package protocol

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Operations that look through tasks.
var (
	TasksList = declare[TaskFilter, TaskList](Spec{Name: "tasks.list", Route: "GET /tasks", Role: Worker,
		Help: "List the tasks that the caller may read, by priority and then age."})
	TasksDedup = declare[DedupQuery, Duplicates](Spec{Name: "tasks.dedup", Route: "POST /tasks/dedup", Role: Worker, ReadOnly: true,
		Help: "Find unfinished tasks that read like a text."})
)

// Words that a [TaskFilter] understands.
const (
	Nobody            = "none"
	DueToday          = "today"
	DueOverdue        = "overdue"
	DueUpcoming       = "upcoming"
	SortUpdated       = "updated"
	IncludePagination = "pagination"
)

// TaskFilter selects tasks. Every field that is set must match.
type TaskFilter struct {
	Paging
	Completed     *bool    `json:"completed,omitzero"`
	Claimed       *bool    `json:"claimed,omitzero"`
	Status        Status   `json:"status,omitzero"`
	State         State    `json:"state,omitzero"`
	Ready         bool     `json:"ready,omitzero"`         // only tasks that nothing holds back
	Conversations bool     `json:"conversations,omitzero"` // conversations instead of tasks
	ProjectID     ID       `json:"project_id,omitzero"`
	Priority      *int     `json:"priority,omitzero"`
	Label         string   `json:"label,omitzero"`
	Labels        []string `json:"labels,omitzero"`
	Search        string   `json:"search,omitzero"`
	AssignedTo    ID       `json:"assigned_to,omitzero"` // an agent, or "none"
	WorkedBy      ID       `json:"worked_by,omitzero"`   // an agent that has held it; among claimed tasks alone, its holder
	Due           string   `json:"due,omitzero"`         // a date, "today", "overdue" or "upcoming"
	DueAfter      string   `json:"due_after,omitzero"`
	DueBefore     string   `json:"due_before,omitzero"`
	Sort          string   `json:"sort,omitzero"`
	Include       string   `json:"include,omitzero"`
}

// AllLabels joins Label and Labels.
func (f TaskFilter) AllLabels() []string {
	if f.Label == "" {
		return f.Labels
	}
	return append([]string{f.Label}, f.Labels...)
}

// Validate implements [Validator].
func (f TaskFilter) Validate() error {
	if !slices.Contains([]string{DueToday, DueOverdue, DueUpcoming}, f.Due) && CheckDate("due", f.Due) != nil {
		return Invalid.Errorf("due must be today, overdue, upcoming or a date such as 2026-06-10, not %.40q", f.Due)
	}
	return cmp.Or(
		f.Paging.Validate(),
		CheckOneOf("status", f.Status, Open, Claimed, Delegated, InReview, Completed),
		CheckOneOf("state", f.State, Working, WaitingInput, Errored),
		CheckGivenRange("priority", f.Priority, FirstPriority, LastPriority),
		CheckLabels(f.AllLabels()),
		CheckText("search", f.Search, MaxContent),
		CheckDate("due_after", f.DueAfter),
		CheckDate("due_before", f.DueBefore),
		CheckOneOf("sort", f.Sort, "priority", SortUpdated),
	)
}

// TaskList travels as a bare array, or as an object where pagination was asked for.
type TaskList struct {
	Items []Task `json:"items"`
	*Page
}

// Page says where a part of a list lies in the whole.
type Page struct {
	Total      int  `json:"total"`
	Limit      int  `json:"limit"`
	Offset     int  `json:"offset"`
	HasMore    bool `json:"has_more"`
	NextOffset *int `json:"next_offset"`
}

// NewPage describes the page that paging selects from total items.
func NewPage(paging Paging, total int) *Page {
	page := &Page{Total: total, Limit: paging.Size(), Offset: paging.Offset}
	if next := page.Offset + page.Limit; next < total {
		page.HasMore = true
		page.NextOffset = &next
	}
	return page
}

type pagedTasks TaskList

// MarshalJSONTo writes the form that was asked for.
func (l TaskList) MarshalJSONTo(enc *jsontext.Encoder) error {
	if l.Page == nil {
		return json.MarshalEncode(enc, l.Items)
	}
	return json.MarshalEncode(enc, pagedTasks(l))
}

// UnmarshalJSONFrom reads either form.
func (l *TaskList) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '[' {
		return json.UnmarshalDecode(dec, &l.Items)
	}
	return json.UnmarshalDecode(dec, (*pagedTasks)(l))
}

// DedupQuery asks which unfinished tasks read like Content.
type DedupQuery struct {
	Content   string   `json:"content"`
	Threshold *float64 `json:"threshold,omitzero"` // default 0.6
}

// Validate implements [Validator].
func (q DedupQuery) Validate() error {
	return cmp.Or(RequireText("content", q.Content, MaxContent), CheckGivenRange("threshold", q.Threshold, 0, 1))
}

// Duplicates holds the five best matches.
type Duplicates struct {
	HasDuplicates bool        `json:"has_duplicates"`
	Matches       []Duplicate `json:"matches"`
}

// Duplicate is a task and the share of words that it has in common with the query.
type Duplicate struct {
	TaskID     ID      `json:"task_id"`
	TaskNumber int64   `json:"task_number"`
	Content    string  `json:"content"`
	Score      float64 `json:"score"`
	Untrusted  bool    `json:"untrusted"`
}
