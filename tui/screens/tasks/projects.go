package tasks

import (
	"slices"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// projects lists the projects, and a row for the tasks that have none, which can have a repository too.
type projects struct {
	*widget.List[protocol.Project]
	host     screen.Host
	evidence data.Query[protocol.EvidenceSettings]
	budgets  data.Query[[]protocol.Budget]
}

func newProjects(host screen.Host) *projects {
	m := &projects{host: host}
	m.List = widget.NewList(widget.ListConfig[protocol.Project]{
		Name:    "Projects",
		Columns: []look.Column{{Title: "NAME", Width: 16}, {Title: "REPOSITORY"}, {Title: "TO DO", Width: 7, Right: true}},
		ID:      func(project protocol.Project) string { return "project " + string(project.ID) },
		Cells:   m.cells,
		Copy:    func(project protocol.Project) string { return project.Name },
	})
	return m
}

func (m *projects) cells(project protocol.Project) []look.Line {
	repository := m.repository(project.ID)
	where := look.Muted.Cell(repository.GitHub + " " + repository.Path)
	if project.ID == "" {
		return []look.Line{look.Muted.Cell(project.Name), where, ""}
	}
	toDo := m.host.Session().Stats.Counts.Value.ByProject[project.Name]
	return []look.Line{look.Plain.Cell(project.Name), where, look.Muted.Textf("%d", toDo)}
}

func (m *projects) repository(project protocol.ID) protocol.Repository {
	for _, repository := range m.evidence.Value.Repositories {
		if repository.ProjectID == project {
			return repository
		}
	}
	return protocol.Repository{}
}

// budget has no limit where none is set.
func (m *projects) budget(project protocol.Project) protocol.Budget {
	for _, budget := range m.budgets.Value {
		if budget.TaskID == "" && budget.ProjectID == project.ID {
			return budget
		}
	}
	return protocol.Budget{ProjectID: project.ID, Name: project.Name}
}

func (m *projects) Load() {
	s := m.host.Session()
	if known := &s.Directory.Projects; known.Loaded {
		m.SetItems(slices.Concat(known.Value, []protocol.Project{{Name: "No project"}}), known.Replies)
	}
	m.budgets.Watch(s, data.Read(protocol.BudgetsList, protocol.None{}), data.OnBudgets)
	m.evidence.Watch(s, data.Read(protocol.EvidenceGetSettings, protocol.None{}), data.High.On(data.RepositoryEvents, data.ProjectEvents))
}

func (m *projects) Preview(p *look.Page) look.Line {
	project := m.Current()
	repository := m.repository(project.ID)
	p.Headline(false, project.Name)
	if budget := m.budget(project); !budget.Limit.None() {
		p.Field("Used today", render.BudgetUse(budget))
	}
	p.Heading("Where evidence is checked", "")
	p.Field("Git", look.Plain.Text(repository.Path))
	for _, remote := range repository.Remotes {
		p.Field("Fetches", look.Plain.Text(remote))
	}
	p.Field("GitHub", look.Plain.Text(repository.GitHub))
	p.Field("URL hosts", look.Plain.Text(strings.Join(m.evidence.Value.Hosts, ", ")))
	if repository.Path == "" && repository.GitHub == "" {
		p.Add(look.Muted.Text("No repository is set, so commits and pull requests stay unchecked. ") + look.Hint("r", "sets one."))
	}
	p.Failure(m.evidence.Err)
	return look.Title.Text("Project")
}

func (m *projects) Empty(*look.Page) {}

func (m *projects) Actions() []widget.Action {
	project := m.Current()
	isProject := project.ID != ""
	return []widget.Action{
		widget.RowKey("enter", "its tasks", func() { m.openTasks(project) }).If(isProject),
		widget.WriteKey("n", "add", m.add),
		widget.RowWriteKey("e", "rename", func() { m.rename(project) }).If(isProject),
		widget.RowWriteKey("r", "repository", func() { m.setRepository(project) }).If(m.evidence.Loaded),
		widget.RowWriteKey("$", "budget", func() { manage.SetBudget(m.host, m.budget(project)) }).If(isProject && m.budgets.Loaded),
		widget.WriteKey("H", "URL hosts", m.setHosts).If(m.evidence.Loaded),
		manage.Remove(m.host, manage.Removal{
			Kind: "project", Name: project.Name, Op: protocol.ProjectsDelete, ID: project.ID,
			Consequence: "Its tasks stay, with no project.",
		}).If(isProject),
	}
}

func (m *projects) openTasks(project protocol.Project) {
	m.host.Push(newQueue(m.host, project.Name, protocol.TaskFilter{ProjectID: project.ID, Completed: new(false)}))
}

func (m *projects) add() {
	name := widget.LineField("Name", "", "")
	submit := func() data.Job {
		return data.Write(protocol.ProjectsCreate, protocol.NewProject{Name: name.Text()}, "Added "+name.Text())
	}
	m.host.Open(&widget.Form{Title: "Add a project", Verb: "add", Fields: []*widget.Field{name}, Submit: submit})
}

func (m *projects) rename(project protocol.Project) {
	name := widget.LineField("Name", project.Name, "")
	submit := func() data.Job {
		edit := protocol.ProjectEdit{ID: project.ID, Name: widget.Edited(name, name.Text())}
		return data.Write(protocol.ProjectsUpdate, edit, "Renamed the project")
	}
	m.host.Open(&widget.Form{Title: "Rename the project", Verb: "save", Fields: []*widget.Field{name}, Submit: submit})
}

func (m *projects) setRepository(project protocol.Project) {
	current := m.repository(project.ID)
	path := widget.LineField("Git", current.Path, "an absolute path on the daemon's machine")
	github := widget.LineField("GitHub", current.GitHub, "owner/name")
	submit := func() data.Job {
		repository := protocol.Repository{ProjectID: project.ID, Path: path.Text(), GitHub: github.Text()}
		return data.Write(protocol.EvidenceSetRepository, repository, "Saved the repository")
	}
	m.host.Open(&widget.Form{Title: "Repository · " + project.Name, Verb: "save", Fields: []*widget.Field{path, github}, Submit: submit})
}

func (m *projects) setHosts() {
	hosts := widget.LineField("Hosts", strings.Join(m.evidence.Value.Hosts, ", "), "ci.example.com")
	m.host.Open(&widget.Form{
		Title:  "Hosts of evidence",
		Verb:   "save",
		Intro:  widget.Text("The daemon fetches a URL that an agent gives as evidence only from these."),
		Fields: []*widget.Field{hosts},
		Submit: func() data.Job {
			return data.Write(protocol.EvidenceSetHosts, protocol.EvidenceHosts{Hosts: widget.Items[string](hosts)}, "Saved the hosts")
		},
	})
}
