package rules

import (
	"context"
	"io"
	"os"
	"strings"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

type sources struct {
	*widget.List[protocol.Source]
	host       screen.Host
	deliveries data.Query[[]protocol.IngressDelivery]
}

func newSources(host screen.Host) *sources {
	list := widget.NewList(widget.ListConfig[protocol.Source]{
		Name: "Sources",
		Columns: []look.Column{
			{Title: "NAME"},
			{Title: "SCHEME", Width: 12},
			{Title: "POSTS", Width: 5, Right: true, Grows: true},
			{Title: "STATE", Width: 6},
		},
		ID: func(source protocol.Source) string { return string(source.ID) },
		Cells: func(source protocol.Source) []look.Line {
			return []look.Line{
				look.Plain.Cell(source.Name),
				look.Muted.Text(string(source.Scheme)),
				look.Muted.Textf("%d", source.DeliveryCount),
				render.OnOff(source.Active, 0),
			}
		},
		Copy: func(source protocol.Source) string { return source.IngestURL },
	})
	return &sources{List: list, host: host}
}

func (m *sources) Load() {
	s := m.host.Session()
	trigger := data.High.On(data.IngressEvents)
	m.Watch(s, data.Read(protocol.SourcesList, protocol.None{}), trigger)
	if source, ok := m.Selected(); ok {
		m.deliveries.Watch(s, data.Read(protocol.SourcesDeliveries, protocol.LogPage{ID: source.ID, Paging: data.PreviewPage}), trigger)
	}
}

func filterLines(filters []protocol.Filter) []string {
	var lines []string
	for _, filter := range filters {
		lines = append(lines, filter.String())
	}
	return lines
}

func (m *sources) Preview(p *look.Page) look.Line {
	s := m.host.Session()
	source := m.Current()
	template := source.Template
	p.Headline(false, source.Name)
	p.Add(look.Dotted(render.OnOff(source.Active, 0), look.Muted.Text("signed as "+string(source.Scheme))))
	p.Gap()
	p.Field("Address", look.Plain.Text(source.IngestURL))
	drawCreator(p, s, source.CreatedBy, source.CreatedAt, source.Protected)
	p.Field("For each of", look.Code.Text(template.Each))
	drawClauses(p, "If", filterLines(source.Filters))
	p.Field("Same when", look.Code.Text(string(template.DedupeKey)))
	p.Heading("Makes", "")
	p.Verbatim(look.Agent, strings.TrimSpace(string(template.Content+"\n\n"+template.Description)))
	render.Routing(p, protocol.TaskFields{
		Priority:   template.Priority,
		Labels:     template.Labels,
		ProjectID:  protocol.ID(source.ProjectName),
		AssignedTo: protocol.ID(source.AssigneeName),
	})
	render.Log(p, s, "Deliveries", &m.deliveries, func(d protocol.IngressDelivery) (protocol.Time, look.Line) {
		outcome := look.Join(" ", ingressOutcome(d.Status), render.Number(d.TaskNumber))
		return d.CreatedAt, look.Dotted(outcome, look.Muted.Text(string(d.Detail)))
	})
	return look.Title.Text("Ingress source")
}

func ingressOutcome(status protocol.IngressStatus) look.Line {
	if status == protocol.IngressFiltered || status == protocol.IngressDuplicate {
		return look.Muted.Text("· " + string(status))
	}
	return render.Outcome(!status.Refused(), strings.ReplaceAll(string(status), "_", " "))
}

func (m *sources) Empty(p *look.Page) {
	p.Advice("Nothing from outside makes tasks yet.", look.Hint("n", "adds a source for failed CI runs, new issues or alerts."))
}

func (m *sources) Actions() []widget.Action {
	source := m.Current()
	return []widget.Action{
		widget.WriteKey("n", "add", func() { m.host.Run(data.WriteThen(protocol.SourcesPresets, protocol.None{}, "", m.choosePreset)) }),
		widget.RowWriteKey("e", "edit", func() { m.edit(source) }),
		widget.RowKey("t", "test", func() { m.test(source) }),
		manage.Switch(m.host, source.Active, protocol.SourcesUpdate, protocol.SourceEdit{ID: source.ID, Active: new(!source.Active)}),
		widget.RowWriteKey("r", "rotate secret", func() { m.rotateSecret(source) }),
		manage.Remove(m.host, manage.Removal{
			Kind: "source", Name: source.Name, Op: protocol.SourcesDelete, ID: source.ID,
			Consequence: "Its tasks stay, and stay marked as outside text.",
		}),
	}
}

func (m *sources) rotateSecret(source protocol.Source) {
	edit := protocol.SourceEdit{ID: source.ID, RotateSecret: true}
	m.host.Open(&widget.Confirm{
		Title: "Rotate the secret of " + source.Name,
		Body:  widget.Text("The sender is refused until it has the new one."),
		Job:   manage.SecretJob(m.host, protocol.SourcesUpdate, edit, sourceSecret("")),
	})
}

// sourceSecret describes a source's secret, with a preset's words on setting the sender up.
func sourceSecret(setup string) func(client.Home, protocol.Source) manage.Secret {
	return func(home client.Home, source protocol.Source) manage.Secret {
		return manage.Secret{
			Title: "Source " + source.Name,
			Value: source.Secret,
			Path:  manage.SecretPath(home, "ingress", source.ID),
			Usage: "Have the sender post to\n" + source.IngestURL + "\n\n" + setup,
		}
	}
}

func (m *sources) choosePreset(presets []protocol.Preset) {
	nameWidth := 0
	for _, preset := range presets {
		nameWidth = max(nameWidth, len(preset.Name))
	}
	var choices []widget.Choice
	for _, preset := range presets {
		label := look.Plain.Text(preset.Name).Fit(nameWidth) + "  " + look.Muted.Text(preset.Help)
		choices = append(choices, widget.Choice{Label: label, Run: func() { m.add(preset) }})
	}
	choices = append(choices, widget.Choice{Label: look.Accent.Text("Another sender…"), Run: func() { m.add(protocol.Preset{}) }})
	m.host.Open(&widget.Menu{Title: "Add a source", Choices: choices})
}

func (m *sources) test(source protocol.Source) {
	payload := widget.AreaField("", "", "Paste a JSON payload, or give the path of a file")
	submit := func() data.Job { return m.testJob(source.ID, payload.Text()) }
	m.host.Open(&widget.Form{Title: "Test " + source.Name, Verb: "test", Fields: []*widget.Field{payload}, Submit: submit})
}

func (m *sources) testJob(id protocol.ID, typed string) data.Job {
	var result protocol.SourcePreview
	return data.Job{
		Run: func(ctx context.Context, daemon protocol.Invoker) error {
			payload, err := readPayload(typed)
			if err != nil {
				return err
			}
			result, err = protocol.SourcesTest.Call(ctx, daemon, protocol.SourceTest{ID: id, Payload: payload})
			return err
		},
		Then: func() {
			m.host.Open(&widget.Notice{Title: "What the payload would make", Body: func(p *look.Page) { drawTestResult(p, result) }})
		},
	}
}

// readPayload takes JSON as it is, and anything else as a path.
func readPayload(typed string) (string, error) {
	if strings.HasPrefix(typed, "{") || strings.HasPrefix(typed, "[") {
		return typed, nil
	}
	file, err := os.Open(typed)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, protocol.MaxBodyBytes+1)) // the client refuses one that long
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(string(content), "\ufeff"), nil
}

func drawTestResult(p *look.Page, result protocol.SourcePreview) {
	p.Add(look.Dotted(ingressOutcome(result.Status), look.Muted.Text(string(result.Detail)), look.Muted.Text("nothing was changed")))
	for _, task := range result.Tasks {
		p.Gap()
		p.Quote(look.Outside, "", task.Content+"\n\n"+task.Description)
		render.Routing(p, task)
	}
}
