package tui

import (
	"context"
	"io"
	"os"
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

type sources struct {
	*shell
	listOf[protocol.Source]
	deliveries query[[]protocol.IngressDelivery]
	presets    query[[]protocol.Preset]
}

func newSources(sh *shell) *sources {
	s := &sources{shell: sh}
	s.init("Sources", []look.Column{{Title: "NAME"}, {Title: "SCHEME", Width: 12}, {Title: "POSTS", Width: 5, Right: true, Grows: true}, {Title: "STATE", Width: 6}},
		func(source protocol.Source) string { return string(source.ID) },
		func(source protocol.Source) []look.Line {
			return []look.Line{look.Plain.Cell(source.Name), look.Muted.Text(string(source.Scheme)), look.Muted.Textf("%d", source.DeliveryCount), switchMark(source.Active, 0)}
		}, func(source protocol.Source) string { return source.IngestURL })
	return s
}

func (s *sources) load() {
	s.want(s.shell, "", about("ingress"), read(s, protocol.SourcesList, protocol.None{}))
	s.presets.want(s.shell, "", about(), read(s, protocol.SourcesPresets, protocol.None{}))
	if source, ok := s.selected(); ok {
		s.deliveries.want(s.shell, string(source.ID), about("ingress"), read(s, protocol.SourcesDeliveries, protocol.LogPage{ID: source.ID, Paging: logPage}))
	}
}

func (s *sources) preview(p *look.Page) look.Line {
	source := s.current()
	p.Headline(false, source.Name)
	p.Add(look.Dotted(switchMark(source.Active, 0), look.Muted.Text("signed as "+string(source.Scheme))))
	p.Gap()
	p.Field("Address", look.Plain.Text(source.IngestURL))
	drawSteps(p, "If", "and", each(source.Filters, protocol.Filter.String))
	p.Field("Makes", look.Code.Text(string(source.Template.Content)))
	p.Field("Project", look.Plain.Text(string(source.ProjectName)))
	p.Field("Assigned to", look.Code.Text(string(source.AssigneeName)))
	s.drawUpkeep(p, source.Upkeep)
	drawLog(s.shell, p, "Deliveries", s.deliveries, func(d protocol.IngressDelivery) (protocol.Time, look.Line) {
		return d.CreatedAt, look.Dotted(look.Join(" ", ingressOutcome(d.Status), number(d.TaskNumber)), look.Muted.Text(string(d.Detail)))
	})
	return look.Title.Text("Ingress source")
}

func ingressOutcome(status protocol.IngressStatus) look.Line {
	return outcome(!status.Refused(), strings.ReplaceAll(string(status), "_", " "))
}

func (s *sources) empty(p *look.Page) {
	advise("Nothing from outside makes tasks yet.", look.Hint("n", "adds a source for failed CI runs, new issues or alerts."))(p)
}

func (s *sources) actions() []action {
	sh, source := s.shell, s.current()
	return []action{
		does("n", "add", s.choosePreset).when(s.presets.loaded),
		alters("e", "edit", func() { s.edit(source) }),
		opens("t", "test", func() { s.test(source) }),
		switchAction(sh, source.Active, protocol.SourcesUpdate, protocol.SourceEdit{ID: source.ID, Active: new(!source.Active)}),
		alters("r", "rotate secret", func() {
			sh.confirm("Rotate the secret of "+source.Name, sentence("The sender is refused until it has the new one."),
				secretJob(sh, protocol.SourcesUpdate, protocol.SourceEdit{ID: source.ID, RotateSecret: true}, s.secretOf("")))
		}),
		removeAction(sh, "source", source.Name, "Its tasks stay, and stay marked as outside text.", protocol.SourcesDelete, source.ID),
	}
}

func (s *sources) secretOf(setup string) func(protocol.Source) secret {
	return func(made protocol.Source) secret {
		return secret{"Source " + made.Name, made.Secret, s.secretFile("ingress", made.ID), "Have the sender post to\n" + made.IngestURL + "\n\n" + setup}
	}
}

func (s *sources) choosePreset() {
	choices := each(s.presets.value, func(preset protocol.Preset) choice {
		return choice{label: look.Plain.Text(preset.Name) + "  " + look.Muted.Text(preset.Help), run: func() { s.add(preset) }}
	})
	s.choose("Add a source", append(choices, choice{label: look.Accent.Text("Another sender…"), run: func() { s.add(protocol.Preset{}) }}))
}

type sourceInputs struct{ name, scheme, content, filters, project, assignee *field }

func (s *sources) inputs(was protocol.SourceSettings) sourceInputs {
	return sourceInputs{
		name:     lineField("Name", was.Name, "ci"),
		scheme:   choiceField("Scheme", was.Scheme, protocol.Schemes...),
		content:  lineField("Task title", string(was.Template.Content), "Build failed: {{run.name}}"),
		filters:  areaField("If", strings.Join(each(was.Filters, protocol.Filter.String), "\n"), "One to a line, such as\nrun.result eq failure"),
		project:  s.projectField("Project", was.Project),
		assignee: s.agentField("Assign to", was.Assignee),
	}
}

func (in sourceInputs) all() []*field {
	return []*field{in.name, in.scheme, in.content, in.filters, in.project, in.assignee}
}

// job reads the inputs over the template that they started from.
func (in sourceInputs) job(template protocol.TaskTemplate, use func(protocol.SourceSettings) job) job {
	filters, err := parseLines(in.filters, protocol.ParseFilter)
	if err != nil {
		return refused(err)
	}
	template.Content = protocol.Template(in.content.text())
	return use(protocol.SourceSettings{
		Name: in.name.text(), Scheme: protocol.Scheme(in.scheme.raw()), Template: template, Filters: filters,
		Project: in.project.reference(), Assignee: in.assignee.reference(),
	})
}

func (s *sources) add(preset protocol.Preset) {
	in := s.inputs(protocol.SourceSettings{Scheme: preset.Scheme, Template: preset.Template, Filters: preset.Filters})
	given := secretField("Secret", "only if the sender chooses it")
	s.form("Add a source", "add", func() job {
		return in.job(preset.Template, func(settings protocol.SourceSettings) job {
			return secretJob(s.shell, protocol.SourcesCreate, protocol.NewSource{SourceSettings: settings, Secret: given.text()}, s.secretOf(preset.Setup))
		})
	}, append(in.all(), given)...).open()
}

func (s *sources) edit(source protocol.Source) {
	in := s.inputs(source.SourceSettings)
	s.form("Edit the source", "save", func() job {
		return in.job(source.Template, func(v protocol.SourceSettings) job {
			return write(s.shell, protocol.SourcesUpdate, protocol.SourceEdit{
				ID: source.ID, Name: edit(in.name, v.Name), Scheme: edit(in.scheme, v.Scheme), Template: edit(in.content, v.Template),
				Filters: edit(in.filters, v.Filters), Project: edit(in.project, v.Project), Assignee: edit(in.assignee, v.Assignee),
			}, "Saved the source")
		})
	}, in.all()...).open()
}

func (s *sources) test(source protocol.Source) {
	sh, payload := s.shell, areaField("", "", "Paste a JSON payload, or give the path of a file")
	sh.form("Test "+source.Name, "test", func() job {
		typed := payload.text()
		var preview protocol.SourcePreview
		return job{then: func() { sh.inform("What the payload would make", drawPreviewOfPayload(preview)) }, run: func(ctx context.Context) error {
			body, err := readPayload(typed)
			if err == nil {
				preview, err = protocol.SourcesTest.Call(ctx, sh, protocol.SourceTest{ID: source.ID, Payload: body})
			}
			return err
		}}
	}, payload).open()
}

func readPayload(typed string) (string, error) {
	if strings.HasPrefix(typed, "{") || strings.HasPrefix(typed, "[") {
		return typed, nil
	}
	file, err := os.Open(typed)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, protocol.MaxBodyBytes+1)) // the client refuses one that long
	return strings.TrimPrefix(string(content), "\ufeff"), err
}

func drawPreviewOfPayload(preview protocol.SourcePreview) func(*look.Page) {
	return func(p *look.Page) {
		p.Add(look.Dotted(ingressOutcome(preview.Status), look.Muted.Text(string(preview.Detail)), look.Muted.Text("nothing was changed")))
		for _, task := range preview.Tasks {
			p.Gap()
			p.Quote(look.Outside, "", task.Content+"\n\n"+task.Description)
		}
	}
}
