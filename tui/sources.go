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
	s.drawUpkeep(p, source.Upkeep)
	p.Field("For each of", look.Code.Text(source.Template.Each))
	drawSteps(p, "If", "and", each(source.Filters, protocol.Filter.String))
	p.Field("Same when", look.Code.Text(string(source.Template.DedupeKey)))
	p.Heading("Makes", "")
	p.Verbatim(look.Agent, strings.TrimSpace(string(source.Template.Content+"\n\n"+source.Template.Description)))
	drawRouting(p, protocol.TaskFields{
		Priority: source.Template.Priority, Labels: source.Template.Labels, ProjectID: protocol.ID(source.ProjectName), AssignedTo: protocol.ID(source.AssigneeName),
	})
	drawLog(s.shell, p, "Deliveries", s.deliveries, func(d protocol.IngressDelivery) (protocol.Time, look.Line) {
		return d.CreatedAt, look.Dotted(look.Join(" ", ingressOutcome(d.Status), number(d.TaskNumber)), look.Muted.Text(string(d.Detail)))
	})
	return look.Title.Text("Ingress source")
}

func ingressOutcome(status protocol.IngressStatus) look.Line {
	if status == protocol.IngressFiltered || status == protocol.IngressDuplicate {
		return look.Muted.Text("· " + string(status))
	}
	return outcome(!status.Refused(), strings.ReplaceAll(string(status), "_", " "))
}

func (s *sources) empty(p *look.Page) {
	advise("Nothing from outside makes tasks yet.", look.Hint("n", "adds a source for failed CI runs, new issues or alerts."))(p)
}

func (s *sources) actions() []action {
	sh, source := s.shell, s.current()
	return []action{
		does("n", "add", func() { sh.perform(writeThen(sh, protocol.SourcesPresets, protocol.None{}, "", s.choosePreset)) }),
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

func (s *sources) choosePreset(presets []protocol.Preset) {
	names := 0
	for _, preset := range presets {
		names = max(names, len(preset.Name))
	}
	choices := each(presets, func(preset protocol.Preset) choice {
		return choice{label: look.Plain.Text(preset.Name).Fit(names) + "  " + look.Muted.Text(preset.Help), run: func() { s.add(preset) }}
	})
	s.choose("Add a source", append(choices, choice{label: look.Accent.Text("Another sender…"), run: func() { s.add(protocol.Preset{}) }}))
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
			drawRouting(p, task)
		}
	}
}
