package rules

import (
	"strconv"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/manage"
	"delta/tui/widget"
)

type sourceFields struct {
	original protocol.TaskTemplate

	name, scheme, secret, signatureHeader, timestampHeader *widget.Field
	each, filters, project, assignee                       *widget.Field
	content, description, priority, labels, dedupeKey      *widget.Field
}

func newSourceFields(s *data.Session, settings protocol.SourceSettings, secretHint string) sourceFields {
	template := settings.Template
	priority := "default"
	if template.Priority != nil {
		priority = strconv.Itoa(*template.Priority)
	}
	filters := strings.Join(filterLines(settings.Filters), "\n")
	return sourceFields{
		original:        template,
		name:            widget.LineField("Name", settings.Name, "ci"),
		scheme:          widget.ChoiceField("Scheme", settings.Scheme, protocol.Schemes...),
		content:         widget.LineField("Task title", string(template.Content), "Build failed: {{run.name}}"),
		description:     widget.AreaField("Description", string(template.Description), "{{run.url}}"),
		priority:        widget.ChoiceField("Priority", priority, "default", "1", "2", "3", "4"),
		labels:          widget.LineField("Labels", strings.Join(template.Labels, ", "), "ci, urgent"),
		project:         manage.ProjectField(s, "Project", settings.Project),
		assignee:        manage.AgentField(s, "Assign to", settings.Assignee),
		filters:         widget.AreaField("If", filters, "One to a line, such as\nrun.result eq failure"),
		dedupeKey:       widget.LineField("Same when", string(template.DedupeKey), "a key that repeats share, such as {{run.id}}"),
		each:            widget.LineField("For each of", template.Each, "the path of a list, such as alerts"),
		signatureHeader: widget.LineField("Signature in", settings.SignatureHeader, "a header of your own, for grafana"),
		timestampHeader: widget.LineField("Timestamp in", settings.TimestampHeader, "a header of your own, for grafana"),
		secret:          widget.SecretField("Secret", secretHint),
	}
}

func (f sourceFields) all() []*widget.Field {
	return []*widget.Field{
		f.name, f.scheme, f.content, f.description, f.priority, f.labels, f.project, f.assignee,
		f.filters, f.dedupeKey, f.each, f.signatureHeader, f.timestampHeader, f.secret,
	}
}

func (f sourceFields) templateChanged() bool {
	return widget.AnyChanged(f.content, f.description, f.dedupeKey, f.labels, f.each, f.priority)
}

// template keeps the parts that the person left alone to the letter, because the daemon replaces it whole.
func (f sourceFields) template() protocol.TaskTemplate {
	template := f.original
	if f.content.Changed() {
		template.Content = protocol.Template(f.content.Text())
	}
	if f.description.Changed() {
		template.Description = protocol.Template(f.description.Text())
	}
	if f.dedupeKey.Changed() {
		template.DedupeKey = protocol.Template(f.dedupeKey.Text())
	}
	if f.labels.Changed() {
		template.Labels = widget.Items[string](f.labels)
	}
	if f.each.Changed() {
		template.Each = f.each.Text()
	}
	template.Priority = nil
	if priority, err := strconv.Atoi(f.priority.Value()); err == nil {
		template.Priority = &priority
	}
	return template
}

func (f sourceFields) settings() (protocol.SourceSettings, error) {
	filters, err := widget.ParseLines(f.filters, protocol.ParseFilter)
	if err != nil {
		return protocol.SourceSettings{}, err
	}
	return protocol.SourceSettings{
		Name:            f.name.Text(),
		Scheme:          protocol.Scheme(f.scheme.Value()),
		Template:        f.template(),
		Filters:         filters,
		Project:         manage.Reference(f.project),
		Assignee:        manage.Reference(f.assignee),
		SignatureHeader: f.signatureHeader.Text(),
		TimestampHeader: f.timestampHeader.Text(),
	}, nil
}

func (m *sources) add(preset protocol.Preset) {
	initial := protocol.SourceSettings{Name: preset.Name, Scheme: preset.Scheme, Template: preset.Template, Filters: preset.Filters}
	f := newSourceFields(m.host.Session(), initial, "only if the sender chooses it")
	submit := func() data.Job {
		settings, err := f.settings()
		if err != nil {
			return data.Invalid(err)
		}
		source := protocol.NewSource{SourceSettings: settings, Secret: f.secret.Text()}
		return manage.SecretJob(m.host, protocol.SourcesCreate, source, sourceSecret(preset.Setup))
	}
	m.host.Open(&widget.Form{Title: "Add a source", Verb: "add", Fields: f.all(), Submit: submit})
}

func (m *sources) edit(source protocol.Source) {
	f := newSourceFields(m.host.Session(), source.SourceSettings, "unchanged")
	submit := func() data.Job {
		v, err := f.settings()
		if err != nil {
			return data.Invalid(err)
		}
		edit := protocol.SourceEdit{
			ID:              source.ID,
			Name:            widget.Edited(f.name, v.Name),
			Scheme:          widget.Edited(f.scheme, v.Scheme),
			Template:        protocol.Opt[protocol.TaskTemplate]{Set: f.templateChanged(), Value: v.Template},
			Filters:         widget.Edited(f.filters, v.Filters),
			Project:         widget.Edited(f.project, v.Project),
			Assignee:        widget.Edited(f.assignee, v.Assignee),
			SignatureHeader: widget.Edited(f.signatureHeader, v.SignatureHeader),
			TimestampHeader: widget.Edited(f.timestampHeader, v.TimestampHeader),
			Secret:          f.secret.Text(),
		}
		return data.Write(protocol.SourcesUpdate, edit, "Saved the source")
	}
	m.host.Open(&widget.Form{Title: "Edit the source", Verb: "save", Fields: f.all(), Submit: submit})
}
