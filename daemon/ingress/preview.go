package ingress

import (
	"cmp"
	"net/http"
	"slices"

	"delta/daemon/api"
	"delta/daemon/upkeep"
	"delta/protocol"
	"delta/store"
)

func bindPreviews(server *api.Server) {
	api.Read(server, protocol.SourcesTest, func(r *store.Reader, _ *store.Actor, in protocol.SourceTest) (protocol.SourcePreview, error) {
		return preview(r, in.ID, []byte(in.Payload))
	})
	server.Mount("POST "+protocol.SourcePreviewPath("{id}"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if out, err := previewBody(server, w, r); err != nil {
			server.Refuse(w, err)
		} else {
			server.Reply(w, http.StatusOK, out)
		}
	}))
}

func previewBody(server *api.Server, w http.ResponseWriter, r *http.Request) (none protocol.SourcePreview, err error) {
	if _, err := server.Admit(r, protocol.SourcesTest.Role); err != nil {
		return none, err
	}
	body, err := api.ReadBody(w, r, protocol.MaxPayloadBytes)
	if err != nil {
		return none, err
	}
	return store.Reading(r.Context(), server.DB, func(reader *store.Reader) (protocol.SourcePreview, error) {
		return preview(reader, protocol.ID(r.PathValue("id")), body)
	})
}

func preview(r *store.Reader, ref protocol.ID, body []byte) (protocol.SourcePreview, error) {
	source, err := find(r, ref)
	if err != nil {
		return protocol.SourcePreview{}, err
	}
	m := message{source: source, body: body}
	read := m.read(hashOf(m.body))
	weighed, err := read.weigh(r, source.ID)
	out := protocol.SourcePreview{Status: weighed.status, Detail: protocol.Text(weighed.detail)}
	for _, d := range weighed.fresh {
		f := d.fields(r.Directory, source.Settings)
		f.ProjectID, f.AssignedTo = upkeep.ProjectName(r.Directory, f.ProjectID), upkeep.AgentName(r.Directory, f.AssignedTo)
		f.Labels = append(slices.DeleteFunc(slices.Clone(f.Labels), protocol.IsIngressLabel), protocol.IngressLabel)
		f.Priority = cmp.Or(f.Priority, new(protocol.DefaultPriority))
		out.Tasks = append(out.Tasks, f)
	}
	return out, err
}
