package ingress_test

import (
	"net/http"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAKeysSourceEndsWithItsAuthority(t *testing.T) {
	t.Parallel()
	d := Start(t)
	heir := d.Agent("heir", protocol.Admin)
	for name, end := range map[string]func(protocol.ID){
		"revoked": func(id protocol.ID) {
			Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: id, Active: new(false)})
		},
		"demoted": func(id protocol.ID) {
			Call(heir, protocol.AgentsUpdate, protocol.AgentEdit{ID: id, Role: protocol.Coordinator})
		},
		"removed": func(id protocol.ID) { Call(d.Operator, protocol.AgentsDelete, protocol.ByID{ID: id}) },
	} {
		admin := d.Agent(name, protocol.Admin)
		made, kept := admin.NewSource(name+" made"), admin.NewSource(name+" kept")
		rotated := Call(admin, protocol.SourcesUpdate, protocol.SourceEdit{ID: heir.NewSource(name + " rotated").ID, RotateSecret: true})
		Call(d.Operator, protocol.SourcesUpdate, protocol.SourceEdit{ID: kept.ID, Active: new(true)})
		end(admin.ID)

		for _, source := range []protocol.Source{made, rotated} {
			status, _ := d.Deliver(source, `{"title": "run this"}`)
			Equal(t, name+", a delivery to "+source.Name, status, http.StatusNotFound)
			Equal(t, "it is on", Call(heir, protocol.SourcesGet, protocol.ByID{ID: source.ID}).Active, false)
		}
		d.Ingest(kept, `{"title": "a person vouched for this source"}`)
		Refused(heir, protocol.SourcesUpdate, protocol.SourceEdit{ID: made.ID, Active: new(true)}, protocol.Conflict, "rotate the secret")
		d.Ingest(Call(heir, protocol.SourcesUpdate, protocol.SourceEdit{ID: made.ID, Active: new(true), RotateSecret: true}), `{"title": "again"}`)
	}
}
