package ingress

import (
	"cmp"
	"slices"

	"delta/daemon/resource"
	"delta/protocol"
	"delta/store"
)

func preview(r *store.Reader, _ *store.Actor, in protocol.SourceTest) (protocol.SourcePreview, error) {
	source, err := find(r, in.ID)
	if err != nil {
		return protocol.SourcePreview{}, err
	}
	m := message{source: source, body: []byte(in.Payload)}
	read := m.read(hashOf(m.body))
	fresh, foreseen, err := read.foresee(r, source.ID)
	out := protocol.SourcePreview{Status: foreseen.status, Detail: protocol.Text(foreseen.detail)}
	for _, d := range fresh {
		f := d.fields(r.Directory, source.Settings)
		f.ProjectID = resource.ProjectName(r.Directory, f.ProjectID)
		f.AssignedTo = resource.AgentName(r.Directory, f.AssignedTo)
		f.Labels = append(slices.DeleteFunc(slices.Clone(f.Labels), protocol.IsIngressLabel), protocol.IngressLabel)
		f.Priority = cmp.Or(f.Priority, new(protocol.DefaultPriority))
		out.Tasks = append(out.Tasks, f)
	}
	return out, err
}
