package tui

import (
	"strconv"
	"strings"

	"delta/protocol"
)

type sourceInputs struct {
	was protocol.TaskTemplate

	name, scheme, secret, signatureHeader, timestampHeader *field
	each, filters, project, assignee                       *field
	content, description, priority, labels, dedupeKey      *field
}

func (s *sources) inputs(was protocol.SourceSettings, secretHint string) sourceInputs {
	template, priority := was.Template, "default"
	if template.Priority != nil {
		priority = strconv.Itoa(*template.Priority)
	}
	return sourceInputs{
		was:             template,
		name:            lineField("Name", was.Name, "ci"),
		scheme:          choiceField("Scheme", was.Scheme, protocol.Schemes...),
		content:         lineField("Task title", string(template.Content), "Build failed: {{run.name}}"),
		description:     areaField("Description", string(template.Description), "{{run.url}}"),
		priority:        choiceField("Priority", priority, "default", "1", "2", "3", "4"),
		labels:          lineField("Labels", strings.Join(template.Labels, ", "), "ci, urgent"),
		project:         s.projectField("Project", was.Project),
		assignee:        s.agentField("Assign to", was.Assignee),
		filters:         areaField("If", strings.Join(each(was.Filters, protocol.Filter.String), "\n"), "One to a line, such as\nrun.result eq failure"),
		dedupeKey:       lineField("Same when", string(template.DedupeKey), "a key that repeats share, such as {{run.id}}"),
		each:            lineField("For each of", template.Each, "the path of a list, such as alerts"),
		signatureHeader: lineField("Signature in", was.SignatureHeader, "a header of your own, for grafana"),
		timestampHeader: lineField("Timestamp in", was.TimestampHeader, "a header of your own, for grafana"),
		secret:          secretField("Secret", secretHint),
	}
}

func (in sourceInputs) all() []*field {
	return []*field{
		in.name, in.scheme, in.content, in.description, in.priority, in.labels, in.project, in.assignee,
		in.filters, in.dedupeKey, in.each, in.signatureHeader, in.timestampHeader, in.secret,
	}
}

// template keeps the parts that the person left alone to the letter, because the daemon replaces it whole.
func (in sourceInputs) template() protocol.Opt[protocol.TaskTemplate] {
	text := func(f *field, was protocol.Template) protocol.Template {
		return edit(f, protocol.Template(f.text())).Or(was)
	}
	template := protocol.TaskTemplate{
		Content: text(in.content, in.was.Content), Description: text(in.description, in.was.Description), DedupeKey: text(in.dedupeKey, in.was.DedupeKey),
		Labels: edit(in.labels, in.labels.items()).Or(in.was.Labels), Each: edit(in.each, in.each.text()).Or(in.was.Each),
	}
	if priority, err := strconv.Atoi(in.priority.raw()); err == nil {
		template.Priority = &priority
	}
	return protocol.Opt[protocol.TaskTemplate]{Value: template, Set: anyChanged(in.content, in.description, in.dedupeKey, in.labels, in.each, in.priority)}
}

func (in sourceInputs) job(use func(protocol.SourceSettings) job) job {
	filters, err := parseLines(in.filters, protocol.ParseFilter)
	if err != nil {
		return refused(err)
	}
	return use(protocol.SourceSettings{
		Name: in.name.text(), Scheme: protocol.Scheme(in.scheme.raw()), Template: in.template().Value, Filters: filters,
		Project: in.project.reference(), Assignee: in.assignee.reference(),
		SignatureHeader: in.signatureHeader.text(), TimestampHeader: in.timestampHeader.text(),
	})
}

func (s *sources) add(preset protocol.Preset) {
	in := s.inputs(protocol.SourceSettings{Name: preset.Name, Scheme: preset.Scheme, Template: preset.Template, Filters: preset.Filters}, "only if the sender chooses it")
	s.form("Add a source", "add", func() job {
		return in.job(func(settings protocol.SourceSettings) job {
			return secretJob(s.shell, protocol.SourcesCreate, protocol.NewSource{SourceSettings: settings, Secret: in.secret.text()}, s.secretOf(preset.Setup))
		})
	}, in.all()...).open()
}

func (s *sources) edit(source protocol.Source) {
	in := s.inputs(source.SourceSettings, "unchanged")
	s.form("Edit the source", "save", func() job {
		return in.job(func(v protocol.SourceSettings) job {
			return write(s.shell, protocol.SourcesUpdate, protocol.SourceEdit{
				ID: source.ID, Name: edit(in.name, v.Name), Scheme: edit(in.scheme, v.Scheme), Template: in.template(),
				Filters: edit(in.filters, v.Filters), Project: edit(in.project, v.Project), Assignee: edit(in.assignee, v.Assignee),
				SignatureHeader: edit(in.signatureHeader, v.SignatureHeader), TimestampHeader: edit(in.timestampHeader, v.TimestampHeader),
				Secret: in.secret.text(),
			}, "Saved the source")
		})
	}, in.all()...).open()
}
