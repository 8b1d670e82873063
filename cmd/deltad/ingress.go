package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func ingressCommand(a *app) *cobra.Command {
	cmd := group("ingress", "Turn signed events from outside into tasks",
		ingressPresets(a), ingressAdd(a), ingressList(a), ingressShow(a), ingressEdit(a), ingressTest(a), ingressDeliveries(a), ingressRotate(a),
		removeCommand(a, "source", "NAME", "its tasks stay, and stay untrusted", protocol.SourcesDelete, asGiven))
	cmd.AddCommand(switchCommands(a, "source", "NAME", protocol.SourcesUpdate, func(id protocol.ID, active *bool) protocol.SourceEdit {
		return protocol.SourceEdit{ID: id, Active: active}
	})...)
	return cmd
}

type ingressFlags struct {
	settings protocol.SourceSettings
	priority int
	filters  []string
}

func (f *ingressFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	s := &f.settings
	t := &f.settings.Template
	flags.StringVar((*string)(&s.Scheme), "scheme", "", "how the sender signs: "+strings.Join(convert[string](protocol.Schemes), ", "))
	flags.StringVar((*string)(&t.Content), "title", "", "the task's title, a `template` such as 'Build broke: {{job.name}}'")
	flags.StringVarP((*string)(&t.Description), "description", "d", "", "the task's description, a `template`")
	flags.StringVar((*string)(&t.DedupeKey), "dedupe-key", "", "a `template`; events with the same key make one task")
	flags.StringVar(&t.Each, "each", "", "the `path` of a list, of which each item is an event")
	flags.IntVarP(&f.priority, "priority", "p", 0, "from 1, the most urgent, to 4")
	flags.StringSliceVarP(&t.Labels, "label", "l", nil, "a `label`; repeat it, or separate with commas")
	flags.StringArrayVar(&f.filters, "filter", nil, "a `test` that must hold: PATH eq|neq VALUE, PATH in A,B, or PATH exists|not_exists; repeat it for more")
	flags.StringVar((*string)(&s.Project), "project", "", "the `project` of its tasks")
	flags.StringVar((*string)(&s.Assignee), "assign", "", "the `agent` that gets its tasks")
	flags.StringVar(&s.SignatureHeader, "signature-header", "", "the `header` of Grafana's signature, if it was renamed")
	flags.StringVar(&s.TimestampHeader, "timestamp-header", "", "the `header` of Grafana's timestamp, if it sends one")
	choices(cmd, "scheme", protocol.Schemes...)
}

func (f *ingressFlags) read(cmd *cobra.Command) (s protocol.SourceSettings, err error) {
	s = f.settings
	s.Template.Priority = given(cmd, "priority", f.priority)
	s.Filters, err = parseEach("filter", f.filters, protocol.ParseFilter)
	return s, err
}

func ingressSecretFlag(a *app, cmd *cobra.Command) secretAsker {
	return a.secretFlag(cmd, protocol.Admin, "The sender's secret", "ask for a secret that the sender chose")
}

func ingressAdd(a *app) (cmd *cobra.Command) {
	var flags ingressFlags
	var in protocol.NewSource
	var askSecret secretAsker
	cmd = command("add NAME", "Add a source, and show its address and secret", func(ctx context.Context, args []string) (err error) {
		in.SourceSettings, err = flags.read(cmd)
		if err != nil {
			return err
		}
		in.Name = args[0]
		if in.Preset == "" && in.Template.Content == "" {
			return usageError(`give --title, or a --preset from "deltad ingress presets"`)
		}
		in.Secret, err = askSecret(ctx)
		if err != nil {
			return err
		}
		presets, err := protocol.SourcesPresets.Call(ctx, a, protocol.None{})
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.SourcesCreate, in, func(s protocol.Source) {
			say("Added the source %s.", s.Name)
			ingressPrintAddress(s, in.Secret == "")
			if i := slices.IndexFunc(presets, func(p protocol.Preset) bool { return p.Name == in.Preset }); i >= 0 {
				say("%s", presets[i].Setup)
			}
			if s.Scheme == protocol.SchemeSentry && in.Secret == "" {
				say("To give it: deltad ingress rotate %s --ask-secret", brief(s.ID))
			}
		})
	})
	cmd.Example = `  deltad ingress add ci --preset github-ci-failure --assign api-1
  deltad ingress add deploys --title 'Deploy failed: {{service}}' --filter 'result eq failure' --dedupe-key '{{id}}'`
	cmd.Flags().StringVar(&in.Preset, "preset", "", "start from the preset with this `name`; --filter adds to it, and other flags override it")
	flags.declare(cmd)
	askSecret = ingressSecretFlag(a, cmd)
	return cmd
}

func ingressPrintAddress(s protocol.Source, withSecret bool) {
	printFields("URL", s.IngestURL, "Scheme", s.Scheme)
	if withSecret {
		say("Secret  %s\nThe secret is not shown again.", s.Secret)
	}
}

func ingressRotate(a *app) *cobra.Command {
	var askSecret secretAsker
	cmd := command("rotate NAME", "Replace a source's secret; the old one stops working at once", func(ctx context.Context, args []string) error {
		secret, err := askSecret(ctx)
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.SourcesUpdate, protocol.SourceEdit{ID: protocol.ID(args[0]), Secret: secret, RotateSecret: secret == ""}, func(s protocol.Source) {
			say("The source %s has a new secret.", s.Name)
			ingressPrintAddress(s, secret == "")
		})
	})
	askSecret = ingressSecretFlag(a, cmd)
	return cmd
}

func ingressEdit(a *app) (cmd *cobra.Command) {
	var flags ingressFlags
	cmd = command("edit NAME", "Change a source; an empty value clears a field, and --filter replaces all filters", func(ctx context.Context, args []string) error {
		s, err := flags.read(cmd)
		if err := cmp.Or(err, requireChange(cmd)); err != nil {
			return err
		}
		old, err := protocol.SourcesGet.Call(ctx, a, byID(args[0]))
		if err != nil {
			return err
		}
		was := old.Template
		t := s.Template
		return call(ctx, a, protocol.SourcesUpdate, protocol.SourceEdit{
			ID: old.ID, Name: edited(cmd, "name", s.Name), Scheme: edited(cmd, "scheme", s.Scheme), Filters: edited(cmd, "filter", s.Filters),
			Project: edited(cmd, "project", s.Project), Assignee: edited(cmd, "assign", s.Assignee),
			SignatureHeader: edited(cmd, "signature-header", s.SignatureHeader), TimestampHeader: edited(cmd, "timestamp-header", s.TimestampHeader),
			Template: protocol.Set(protocol.TaskTemplate{
				Content: edited(cmd, "title", t.Content).Or(was.Content), Description: edited(cmd, "description", t.Description).Or(was.Description),
				DedupeKey: edited(cmd, "dedupe-key", t.DedupeKey).Or(was.DedupeKey), Each: edited(cmd, "each", t.Each).Or(was.Each),
				Priority: cmp.Or(t.Priority, was.Priority), Labels: edited(cmd, "label", t.Labels).Or(was.Labels),
			}),
		}, func(s protocol.Source) { say("Changed the source %s.", s.Name) })
	})
	flags.declare(cmd)
	cmd.Flags().StringVar(&flags.settings.Name, "name", "", "a new `name`")
	return cmd
}

func ingressPresets(a *app) *cobra.Command {
	return command("presets", "List the ready-made kinds of source", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.SourcesPresets, protocol.None{}, func(presets []protocol.Preset) {
			printTable(presets, "No presets.", "NAME|SCHEME|MAKES", func(p protocol.Preset) []any { return []any{p.Name, p.Scheme, p.Help} })
		})
	})
}

func ingressList(a *app) *cobra.Command {
	return command("list", "List sources", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.SourcesList, protocol.None{}, func(sources []protocol.Source) {
			printTable(sources, `No sources. "deltad ingress add --help" shows how to add one.`, "ID|NAME|STATE|SCHEME|DELIVERIES|LAST|TITLE", func(s protocol.Source) []any {
				return []any{brief(s.ID), s.Name, onOrOff(s.Active), s.Scheme, s.DeliveryCount, s.LastDeliveryAt, s.Template.Content}
			})
		})
	})
}

func ingressShow(a *app) *cobra.Command {
	return command("show NAME", "Show a source, without its secret", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.SourcesGet, byID(args[0]), func(s protocol.Source) {
			t := s.Template
			fields := []any{
				"Source", s.Name, "Id", s.ID, "State", onOrOff(s.Active), "URL", s.IngestURL, "Scheme", s.Scheme,
				"Signature header", s.SignatureHeader, "Timestamp header", s.TimestampHeader, "Each", t.Each,
			}
			for _, filter := range s.Filters {
				fields = append(fields, "Filter", filter)
			}
			printFields(append(fields, "Dedupe key", t.DedupeKey, "Deliveries", s.DeliveryCount, "Last delivery", s.LastDeliveryAt,
				"Added", s.CreatedAt, "By", keeper(s.Resource))...)
			printPlannedTask(protocol.TaskFields{
				Content: string(t.Content), Description: string(t.Description), Priority: t.Priority, Labels: t.Labels,
				ProjectID: protocol.ID(s.ProjectName), AssignedTo: protocol.ID(s.AssigneeName),
			}, false)
		})
	})
}

func printPlannedTask(f protocol.TaskFields, untrusted bool) {
	say("")
	printFields("Task", marked(f.Content, untrusted), "Priority", *cmp.Or(f.Priority, new(protocol.DefaultPriority)), "Labels", f.Labels,
		"Project", f.ProjectID, "Assigned to", f.AssignedTo)
	printBlock(f.Description)
}

func ingressDeliveries(a *app) *cobra.Command {
	return logCommand(a, "deliveries NAME", "List what was posted to a source, newest first", protocol.SourcesDeliveries, func(rows []protocol.IngressDelivery) {
		printTable(rows, "Nothing has been posted to it.", "WHEN|STATUS|TASK|BYTES|DETAIL", func(d protocol.IngressDelivery) []any {
			return []any{d.CreatedAt, d.Status, unlessZero(d.TaskNumber), d.BodyBytes, d.Detail}
		})
	})
}

func ingressTest(a *app) *cobra.Command {
	return command("test NAME FILE", `Show the tasks that a payload would make; nothing changes, and "-" is standard input`, func(ctx context.Context, args []string) error {
		if _, err := a.client(ctx, protocol.Admin); err != nil { // a passphrase comes before a payload on standard input
			return err
		}
		payload, err := a.readText(ctx, args[1], protocol.MaxPayloadBytes)
		if err != nil {
			return err
		}
		preview, err := protocol.SourcesTest.Call(ctx, a, protocol.SourceTest{ID: protocol.ID(args[0]), Payload: payload})
		if err != nil {
			return err
		}
		if preview.Status.Refused() {
			return protocol.Invalid.Errorf("%s would be refused as %s: %s", args[1], preview.Status, preview.Detail)
		}
		return output(a, preview, ingressPrintPreview)
	})
}

func ingressPrintPreview(preview protocol.SourcePreview) {
	if len(preview.Tasks) == 0 {
		say("It would make no task (%s): %s.", preview.Status, preview.Detail)
		return
	}
	say("It would make:")
	for _, task := range preview.Tasks {
		printPlannedTask(task, true)
	}
	if preview.Detail != "" {
		say("\n%s.", preview.Detail)
	}
}
