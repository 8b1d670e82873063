package protocol

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Operations on recurrences. The first eight digits of an id work wherever the id does.
var (
	RecurrencesList = declare[Paging, []Recurrence](Spec{Name: "recurrences.list", Route: "GET /recurrences", Role: Worker,
		Help: "List the recurrences that the caller may read, oldest first."})
	RecurrencesGet = declare[ByID, Recurrence](Spec{Name: "recurrences.get", Route: "GET /recurrences/{id}", Role: Worker,
		Help: "Read a recurrence."})
	RecurrencesCreate = declare[NewRecurrence, Recurrence](Spec{Name: "recurrences.create", Route: "POST /recurrences", Role: Worker, Creates: true,
		Help: "Add a task that is made again and again, on a schedule."})
	RecurrencesUpdate = declare[RecurrenceEdit, Recurrence](Spec{Name: "recurrences.update", Route: "PUT /recurrences/{id}", Role: Worker,
		Help: "Change a recurrence: one's own, or any agent's for an admin."})
	RecurrencesDelete = declare[ByID, OK](Spec{Name: "recurrences.delete", Route: "DELETE /recurrences/{id}", Role: Worker,
		Help: "Remove a recurrence. Its tasks stay."})
	RecurrencesTasks = declare[LogPage, []TaskSummary](Spec{Name: "recurrences.tasks", Route: "GET /recurrences/{id}/tasks", Role: Worker,
		Help: "List the tasks that a recurrence has made, newest first."})
)

// Events about recurrences carry a [Subject].
const (
	RecurrenceCreated EventType = "recurrence.created"
	RecurrenceUpdated EventType = "recurrence.updated"
	RecurrenceDeleted EventType = "recurrence.deleted"
	RecurrenceDue     EventType = "recurrence.due" // the note says why it made no task, if it made none
)

// Period is the unit of a schedule.
type Period string

// The periods.
const (
	Daily   Period = "daily"
	Weekly  Period = "weekly"
	Monthly Period = "monthly"
	Yearly  Period = "yearly"
)

// Periods lists the periods.
var Periods = []Period{Daily, Weekly, Monthly, Yearly}

// MaxInterval is the most periods between two tasks of a recurrence.
const MaxInterval = 1000

// Schedule says when a recurrence is due. The time of day and the anchors, where absent, are those of the last
// next_due_at that was given, or else of the moment at which the recurrence was made.
type Schedule struct {
	Period    Period `json:"rule_type"`
	Interval  *int   `json:"interval"`
	Timezone  string `json:"timezone"`
	TimeOfDay Text   `json:"time_of_day"`    // HH:MM
	Weekday   *int   `json:"anchor_weekday"` // Sunday is 0
	Day       *int   `json:"anchor_day"`     // a shorter month uses its last
	Month     *int   `json:"anchor_month"`
}

// TimeOfDayLayout is how a schedule's time of day is written.
const TimeOfDayLayout = "15:04"

// Validate implements [Validator].
func (s Schedule) Validate() error {
	if _, err := time.Parse(TimeOfDayLayout, string(s.TimeOfDay)); err != nil && s.TimeOfDay != "" {
		return Invalid.Errorf("time_of_day must be a time such as 09:30, not %.40q", s.TimeOfDay)
	}
	return cmp.Or(
		RequireOneOf("rule_type", s.Period, Periods...),
		CheckGivenRange("interval", s.Interval, 1, MaxInterval),
		CheckGivenRange("anchor_weekday", s.Weekday, 0, 6),
		CheckGivenRange("anchor_day", s.Day, 1, 31),
		CheckGivenRange("anchor_month", s.Month, 1, 12),
	)
}

// ParseWeekday reads a day's English name, or its first three letters or more, as an anchor_weekday.
func ParseWeekday(text string) (int, error) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(text) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), strings.ToLower(text)) || text == fmt.Sprint(int(day)) {
			return int(day), nil
		}
	}
	return 0, Invalid.Errorf("a weekday is a name such as mon, or 0 to 6 from Sunday, not %.40q", text)
}

// RecurringTask is the task that a recurrence makes.
type RecurringTask struct {
	Content     string   `json:"content"`
	Description Text     `json:"description"`
	Priority    *int     `json:"priority"`
	Labels      []string `json:"labels"`
	ProjectID   ID       `json:"project_id"`
	AssignedTo  ID       `json:"assigned_to_agent_id"`
	Review      bool     `json:"review"`
}

// Fields returns the task as one would ask for it.
func (t RecurringTask) Fields() TaskFields {
	return TaskFields{
		Content: t.Content, Description: string(t.Description), Priority: t.Priority, Labels: t.Labels,
		ProjectID: t.ProjectID, AssignedTo: t.AssignedTo, Review: t.Review,
	}
}

// Recurrence makes a task on a schedule.
type Recurrence struct {
	Resource
	RecurringTask
	Schedule
	Summary       string `json:"summary"` // the schedule in words
	ProjectName   Text   `json:"project_name"`
	AssigneeName  Text   `json:"assignee_name"`
	SkipIfOpen    bool   `json:"skip_if_open"`
	NextDueAt     Time   `json:"next_due_at"`
	Later         []Time `json:"later_due_at"` // the three times after the next
	LastSpawnedAt Time   `json:"last_spawned_at"`
	// WouldSkip says why it would make no task if it were due now, such as "task 7 is unfinished".
	WouldSkip      Text `json:"would_skip"`
	CreatedByAgent ID   `json:"created_by_agent_id"`
	// SourceIngress is set, for good, once an agent has written it while holding ingress work. Its tasks inherit it.
	SourceIngress ID `json:"source_ingress_id"`
	Masking
}

// NewRecurrence asks for a recurrence.
type NewRecurrence struct {
	RecurringTask
	Schedule
	NextDueAt  Time   `json:"next_due_at,omitzero"`
	Active     *bool  `json:"active,omitzero"`
	SkipIfOpen *bool  `json:"skip_if_open,omitzero"`
	Under      *Fence `json:"under,omitzero"` // as in [NewTask]
}

// Validate implements [Validator].
func (r NewRecurrence) Validate() error {
	if r.NextDueAt < 0 {
		return Invalid.Errorf("next_due_at must not be before 1970")
	}
	return cmp.Or(r.Fields().Validate(), r.Schedule.Validate())
}

// RecurrenceEdit changes the fields that are present. A change to the schedule works out next_due_at afresh, unless
// that is given too.
type RecurrenceEdit struct {
	ID          ID            `json:"id"`
	Content     Opt[string]   `json:"content,omitzero"`
	Description Opt[Text]     `json:"description,omitzero"`
	Priority    Opt[*int]     `json:"priority,omitzero"`
	Labels      Opt[[]string] `json:"labels,omitzero"`
	ProjectID   Opt[ID]       `json:"project_id,omitzero"`
	AssignedTo  Opt[ID]       `json:"assigned_to_agent_id,omitzero"`
	Review      Opt[bool]     `json:"review,omitzero"`
	Period      Opt[Period]   `json:"rule_type,omitzero"`
	Interval    Opt[*int]     `json:"interval,omitzero"`
	Timezone    Opt[string]   `json:"timezone,omitzero"`
	TimeOfDay   Opt[Text]     `json:"time_of_day,omitzero"`
	Weekday     Opt[*int]     `json:"anchor_weekday,omitzero"`
	Day         Opt[*int]     `json:"anchor_day,omitzero"`
	Month       Opt[*int]     `json:"anchor_month,omitzero"`
	NextDueAt   Time          `json:"next_due_at,omitzero"`
	Active      *bool         `json:"active,omitzero"`
	SkipIfOpen  *bool         `json:"skip_if_open,omitzero"`
	Under       *Fence        `json:"under,omitzero"`
}
