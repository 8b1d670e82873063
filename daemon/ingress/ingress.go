// Package ingress turns signed requests from outside into tasks.
//
// A signature proves the sender, not the text. So a payload supplies only a task's title and description, its source
// supplies the rest, and the task is untrusted for good.
package ingress

import (
	"cmp"
	"strings"

	"golang.org/x/time/rate"

	"delta/daemon/api"
	"delta/daemon/resource"
	"delta/protocol"
	"delta/store"
)

const kind resource.Kind = "ingress source"

type sources struct{ publicURL func() string }

// Bind serves sources, and the route to which their senders post.
func Bind(server *api.Server, publicURL func() string) {
	s := sources{publicURL}
	api.Read(server, protocol.SourcesList, s.list)
	api.Read(server, protocol.SourcesGet, s.get)
	api.Write(server, protocol.SourcesCreate, s.create)
	api.Write(server, protocol.SourcesUpdate, s.update)
	api.Write(server, protocol.SourcesDelete, remove)
	api.Read(server, protocol.SourcesDeliveries, deliveries)
	api.Read(server, protocol.SourcesTest, preview)
	api.Read(server, protocol.SourcesPresets, func(*store.Reader, *store.Actor, protocol.None) ([]protocol.Preset, error) {
		return presets(), nil
	})
	server.Mount("POST /ingress/{id}", &receiver{server: server, intake: &intake{room: unprovenBytes}, limiters: map[limiterKey]*rate.Limiter{}})
}

func find(r *store.Reader, ref protocol.ID) (*store.Source, error) {
	found, err := r.FindSources(ref)
	return resource.One(kind, ref, found, err)
}

// takesDeliveries also covers a source that a restored or upgraded database has left on after its owner was revoked.
func takesDeliveries(d *store.Directory, source *store.Source) bool {
	return source != nil && source.Active && !resource.Lapsed(d, source.Resource)
}

// view leaves the secret out.
func (s sources) view(d *store.Directory, source *store.Source) protocol.Source {
	path := protocol.Prefix + "/ingress/" + string(source.ID)
	out := protocol.Source{
		Resource: d.WireResource(source.Resource), SourceSettings: source.Settings, IngestPath: path, IngestURL: s.publicURL() + path,
		DeliveryCount: source.DeliveryCount, LastDeliveryAt: source.LastDeliveryAt,
	}
	out.Active = takesDeliveries(d, source)
	out.Project, out.Assignee = resource.Surviving(d, out.Project, out.Assignee)
	out.ProjectName = protocol.Text(resource.ProjectName(d, out.Project))
	out.AssigneeName = protocol.Text(resource.AgentName(d, out.Assignee))
	return out
}

func (s sources) list(r *store.Reader, _ *store.Actor, _ protocol.None) (views []protocol.Source, err error) {
	all, err := r.Sources()
	for i := range all {
		views = append(views, s.view(r.Directory, &all[i]))
	}
	return views, err
}

func (s sources) get(r *store.Reader, _ *store.Actor, in protocol.ByID) (protocol.Source, error) {
	source, err := find(r, in.ID)
	if err != nil {
		return protocol.Source{}, err
	}
	return s.view(r.Directory, source), nil
}

func (s sources) create(tx *store.Tx, by *store.Actor, in protocol.NewSource) (out protocol.Source, err error) {
	count, err := tx.CountSources()
	if err != nil {
		return out, err
	}
	source := &store.Source{Settings: in.SourceSettings}
	source.Resource, err = resource.New(tx, by, kind, count, in.Active)
	if err != nil {
		return out, err
	}
	if in.Preset != "" {
		source.Settings, err = withPreset(source.Settings, in.Preset)
		if err != nil {
			return out, err
		}
	}
	return s.save(tx, by, source, cmp.Or(in.Secret, newSecret()), protocol.SourceCreated, "")
}

func (s sources) update(tx *store.Tx, by *store.Actor, in protocol.SourceEdit) (out protocol.Source, err error) {
	source, err := find(&tx.Reader, in.ID)
	if err != nil {
		return out, err
	}
	wasActive := takesDeliveries(tx.Directory, source)
	old := source.Settings
	source.Active = wasActive
	if err := resource.Change(tx, by, kind, &source.Resource, in.Active); err != nil {
		return out, err
	}
	project, assignee := resource.Surviving(tx.Directory, old.Project, old.Assignee)
	source.Settings = protocol.SourceSettings{
		Name: in.Name.Or(old.Name), Scheme: in.Scheme.Or(old.Scheme), Template: in.Template.Or(old.Template),
		Filters: in.Filters.Or(old.Filters), Project: in.Project.Or(project), Assignee: in.Assignee.Or(assignee),
		SignatureHeader: in.SignatureHeader.Or(old.SignatureHeader), TimestampHeader: in.TimestampHeader.Or(old.TimestampHeader),
	}
	secret := in.Secret
	note := resource.Switched(wasActive, source.Active)
	if in.RotateSecret {
		secret = newSecret()
	}
	if secret != "" {
		note = "new secret"
		resource.TakeOver(by, &source.Resource)
	}
	if source.Active && resource.Lapsed(tx.Directory, source.Resource) {
		return out, protocol.Conflict.Errorf("%s knows this source's secret, and is no longer an admin; rotate the secret to switch it on", tx.Actor(source.CreatedBy).Name)
	}
	return s.save(tx, by, source, secret, protocol.SourceUpdated, note)
}

// save stores a source with a new secret, which the reply then shows, or with its old one.
func (s sources) save(tx *store.Tx, by *store.Actor, source *store.Source, secret string, event protocol.EventType, note string) (protocol.Source, error) {
	if err := resource.RequireClean(tx, by, "add or change a source"); err != nil {
		return protocol.Source{}, err
	}
	settings := &source.Settings
	source.Secret = cmp.Or(secret, source.Secret)
	if err := prepareSettings(tx.Directory, settings, source.Secret); err != nil {
		return protocol.Source{}, err
	}
	if err := resource.RequireFreeName("source", settings.Name, source.Name, tx.FindSources); err != nil {
		return protocol.Source{}, err
	}
	source.Name = settings.Name
	if by.IsPerson() {
		if err := tx.ProtectProject(settings.Project); err != nil {
			return protocol.Source{}, err
		}
	}
	resource.Announce(tx, by.Number, event, source.Resource, note)
	out := s.view(tx.Directory, source)
	out.Secret = secret
	return out, tx.SaveSource(source)
}

// prepareSettings checks settings, and puts them in the form in which they are stored.
func prepareSettings(d *store.Directory, settings *protocol.SourceSettings, secret string) error {
	settings.Name = strings.TrimSpace(settings.Name)
	settings.Scheme = cmp.Or(settings.Scheme, protocol.SchemeHMAC)
	if err := settings.Check(); err != nil {
		return err
	}
	if err := checkSecret(settings.Scheme, secret); err != nil {
		return err
	}
	if err := resource.PinProject(d, &settings.Project); err != nil {
		return err
	}
	return resource.PinAgent(d, &settings.Assignee)
}

func remove(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	source, err := find(&tx.Reader, in.ID)
	if err != nil {
		return protocol.OK{}, err
	}
	if err := resource.Change(tx, by, kind, &source.Resource, nil); err != nil {
		return protocol.OK{}, err
	}
	if err := resource.RequireClean(tx, by, "remove a source"); err != nil {
		return protocol.OK{}, err
	}
	resource.Announce(tx, by.Number, protocol.SourceDeleted, source.Resource, "")
	return protocol.Done, tx.DeleteSource(source.ID)
}

func deliveries(r *store.Reader, _ *store.Actor, in protocol.LogPage) ([]protocol.IngressDelivery, error) {
	source, err := find(r, in.ID)
	if err != nil {
		return nil, err
	}
	return r.IngressDeliveries(source.ID, in.Paging)
}
