package taskview

import (
	"fmt"
	"strconv"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/manage"
	"delta/tui/screen"
	"delta/tui/widget"
)

// Fields are the inputs of a task's form.
type Fields struct {
	Title, Description, Priority, Project, Assignee *widget.Field
	Labels, Requires, Due, Review, Evidence         *widget.Field
}

// NewFields returns inputs that start with a task's values.
func NewFields(s *data.Session, t protocol.TaskDetail) Fields {
	var numbers []string
	for _, required := range t.Requires {
		numbers = append(numbers, strconv.FormatInt(required.Number, 10))
	}
	return Fields{
		Title:       widget.LineField("Title", t.Content, "what is to be done"),
		Description: widget.AreaField("Description", string(t.Description), "Markdown"),
		Priority:    widget.ChoiceField("Priority", strconv.Itoa(t.Priority), "1", "2", "3", "4"),
		Project:     manage.ProjectField(s, "Project", t.ProjectID),
		Assignee:    manage.AgentField(s, "Assign to", t.AssignedTo),
		Labels:      widget.LineField("Labels", strings.Join(t.Labels, ", "), "bug, backend"),
		Requires:    widget.LineField("Waits for", strings.Join(numbers, ", "), "task numbers, such as 12, 15"),
		Due:         widget.LineField("Due", string(t.DueDate), "YYYY-MM-DD"),
		Review:      widget.SwitchField("Needs review", t.Review),
		Evidence:    widget.SwitchField("Needs evidence", t.EvidencePolicy != ""),
	}
}

func (f Fields) all() []*widget.Field {
	return []*widget.Field{f.Title, f.Description, f.Priority, f.Project, f.Assignee, f.Labels, f.Requires, f.Due, f.Review, f.Evidence}
}

// Values reads the inputs.
func (f Fields) Values() protocol.TaskFields {
	priority, _ := strconv.Atoi(f.Priority.Value()) // each choice is a number
	values := protocol.TaskFields{
		Content:     f.Title.Text(),
		Description: f.Description.Text(),
		Priority:    &priority,
		ProjectID:   manage.Reference(f.Project),
		AssignedTo:  manage.Reference(f.Assignee),
		Labels:      widget.Items[string](f.Labels),
		DependsOn:   []protocol.ID{},
		DueDate:     f.Due.Text(),
		Review:      f.Review.On(),
	}
	numbers := strings.NewReplacer(",", " ", "#", "").Replace(f.Requires.Value())
	for number := range strings.FieldsSeq(numbers) {
		values.DependsOn = append(values.DependsOn, protocol.ID(number))
	}
	if f.Evidence.On() {
		values.EvidencePolicy = protocol.EvidenceRequired
	}
	return values
}

func blankFields(s *data.Session, priority int, project protocol.ID) Fields {
	return NewFields(s, protocol.TaskDetail{Task: protocol.Task{Priority: priority, ProjectID: project}})
}

func createJob[In any](host screen.Host, op protocol.Op[In, protocol.Task], in In) data.Job {
	return data.WriteThen(op, in, "", func(t protocol.Task) { host.ShowSuccess("Created " + name(t)) })
}

// CreateForm makes a task. The project may be empty.
func CreateForm(host screen.Host, project protocol.ID) *widget.Form {
	fields := blankFields(host.Session(), protocol.DefaultPriority, project)
	return &widget.Form{
		Title:  "New task",
		Verb:   "create",
		Fields: fields.all(),
		Draft:  "new task " + string(project),
		Submit: func() data.Job {
			return createJob(host, protocol.TasksCreate, protocol.NewTask{TaskFields: fields.Values()})
		},
	}
}

func delegateForm(host screen.Host, parent protocol.Task) *widget.Form {
	fields := blankFields(host.Session(), parent.Priority, parent.ProjectID)
	return &widget.Form{
		Title:  fmt.Sprintf("Delegate a part of #%d", parent.Number),
		Verb:   "delegate",
		Intro:  describe("It waits for the new task, and any lease on it ends.", parent),
		Fields: fields.all(),
		Submit: func() data.Job {
			return createJob(host, protocol.TasksDelegate, protocol.Delegation{Fence: fence(parent), TaskFields: fields.Values()})
		},
	}
}

// FillInEditor edits the title and description of a task's form as git edits a commit message. It submits through
// the form, so that a refusal loses nothing.
func FillInEditor(host screen.Host, form *widget.Form) {
	title, description := form.Fields[0], form.Fields[1]
	host.Terminal().Edit(title.Value()+"\n\n"+description.Value()+"\n", func(saved string, err error) {
		if err != nil {
			host.ShowError(err.Error())
			return
		}
		firstLine, rest, _ := strings.Cut(protocol.Printable(saved), "\n")
		title.Set(strings.TrimSpace(firstLine))
		description.Set(strings.TrimSpace(rest))
		if saved == "" || !widget.AnyChanged(title, description) {
			host.ShowSuccess("Nothing was changed")
			return
		}
		form.Draft = ""
		form.SubmitAtOnce = true
		host.Open(form)
	})
}
