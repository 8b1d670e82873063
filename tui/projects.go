package tui

import (
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

// projects lists the projects, and a row for the tasks that have none, which can have a repository too.
type projects struct {
	*shell
	listOf[protocol.Project]
	evidence query[protocol.EvidenceSettings]
}

func newProjects(sh *shell, pulse *pulse) *projects {
	s := &projects{shell: sh}
	s.init("Projects", []look.Column{{Title: "NAME", Width: 16}, {Title: "REPOSITORY"}, {Title: "TO DO", Width: 7, Right: true}},
		func(p protocol.Project) string { return "project " + string(p.ID) },
		func(p protocol.Project) []look.Line {
			repository := s.repository(p.ID)
			return []look.Line{
				pick(p.ID == "", look.Muted, look.Plain).Cell(p.Name), look.Muted.Cell(repository.GitHub + " " + repository.Path),
				pick(p.ID == "", "", look.Muted.Textf("%d", pulse.stats.value.ByProject[p.Name])),
			}
		}, func(p protocol.Project) string { return p.Name })
	return s
}

func (s *projects) repository(project protocol.ID) protocol.Repository {
	repository, _ := find(s.evidence.value.Repositories, func(r protocol.Repository) bool { return r.ProjectID == project })
	return repository
}

func (s *projects) load() {
	if known := &s.projects; known.loaded {
		s.take(append(known.value[:len(known.value):len(known.value)], protocol.Project{Name: "No project"}), known.replies)
	}
	s.evidence.want(s.shell, "", about("repository", "project"), read(s, protocol.EvidenceGetSettings, protocol.None{}))
}

func (s *projects) preview(p *look.Page) look.Line {
	project := s.current()
	repository := s.repository(project.ID)
	p.Headline(false, project.Name)
	p.Heading("Where evidence is checked", "")
	p.Field("Git", look.Plain.Text(repository.Path))
	for _, remote := range repository.Remotes {
		p.Field("Fetches", look.Plain.Text(remote))
	}
	p.Field("GitHub", look.Plain.Text(repository.GitHub))
	p.Field("URL hosts", look.Plain.Text(strings.Join(s.evidence.value.Hosts, ", ")))
	if repository.Path+repository.GitHub == "" {
		p.Add(look.Muted.Text("No repository is set, so commits and pull requests stay unchecked. ") + look.Hint("r", "sets one."))
	}
	drawFailure(p, s.evidence.err)
	return look.Title.Text("Project")
}

func (s *projects) empty(*look.Page) {}

func (s *projects) actions() []action {
	sh, project := s.shell, s.current()
	return []action{
		opens("enter", "its tasks", func() {
			sh.visit(newQueue(sh, project.Name, protocol.TaskFilter{ProjectID: project.ID, Completed: new(false)}))
		}).when(project.ID != ""),
		does("n", "add", func() {
			name := lineField("Name", "", "")
			sh.form("Add a project", "add", func() job {
				return write(sh, protocol.ProjectsCreate, protocol.NewProject{Name: name.text()}, "Added "+name.text())
			}, name).open()
		}),
		alters("e", "rename", func() {
			name := lineField("Name", project.Name, "")
			sh.form("Rename the project", "save", func() job {
				return write(sh, protocol.ProjectsUpdate, protocol.ProjectEdit{ID: project.ID, Name: edit(name, name.text())}, "Renamed the project")
			}, name).open()
		}).when(project.ID != ""),
		alters("r", "repository", func() { s.setRepository(project) }).when(s.evidence.loaded),
		does("H", "URL hosts", func() {
			hosts := lineField("Hosts", strings.Join(s.evidence.value.Hosts, ", "), "ci.example.com")
			sh.form("Hosts of evidence", "save", func() job {
				return write(sh, protocol.EvidenceSetHosts, protocol.EvidenceHosts{Hosts: hosts.items()}, "Saved the hosts")
			}, hosts).saying(sentence("The daemon fetches a URL that an agent gives as evidence only from these.")).open()
		}).when(s.evidence.loaded),
		removeAction(sh, "project", project.Name, "Its tasks stay, with no project.", protocol.ProjectsDelete, project.ID).when(project.ID != ""),
	}
}

func (s *projects) setRepository(project protocol.Project) {
	was := s.repository(project.ID)
	path, github := lineField("Git", was.Path, "an absolute path on the daemon's machine"), lineField("GitHub", was.GitHub, "owner/name")
	s.form("Repository · "+project.Name, "save", func() job {
		return write(s.shell, protocol.EvidenceSetRepository, protocol.Repository{ProjectID: project.ID, Path: path.text(), GitHub: github.text()}, "Saved the repository")
	}, path, github).open()
}
