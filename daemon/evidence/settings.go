package evidence

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func settings(r *store.Reader) (s protocol.EvidenceSettings, err error) {
	if s.Repositories, err = r.Repositories(); err != nil {
		return s, err
	}
	for i, repository := range s.Repositories {
		if project := r.FindProject(repository.ProjectID); project != nil {
			s.Repositories[i].ProjectName = project.Name
		}
	}
	slices.SortFunc(s.Repositories, func(a, b protocol.Repository) int { return strings.Compare(a.ProjectName, b.ProjectName) })
	s.Hosts, err = r.EvidenceHosts()
	return s, err
}

func setRepository(ctx context.Context, call *api.Call, in protocol.Repository) (protocol.EvidenceSettings, error) {
	if in.Path != "" {
		if err := gitRepository(in.Path).open(ctx); err != nil {
			return protocol.EvidenceSettings{}, protocol.Invalid.Errorf("the daemon cannot read a git repository at %s: %v", in.Path, err)
		}
	}
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.EvidenceSettings, error) {
		project, err := work.ProjectID(tx.Directory, in.ProjectID)
		if err != nil {
			return protocol.EvidenceSettings{}, err
		}
		tx.Emit(by.Number, protocol.RepositoryChanged, 0, protocol.Subject{ID: project, Name: in.GitHub, Note: in.Path})
		repository := protocol.Repository{ProjectID: project, Path: in.Path, GitHub: in.GitHub}
		if err := cmp.Or(tx.SaveRepository(repository), tx.PinProject(project)); err != nil {
			return protocol.EvidenceSettings{}, err
		}
		return settings(&tx.Reader)
	})
}

func setHosts(tx *store.Tx, by *store.Actor, in protocol.EvidenceHosts) (protocol.EvidenceSettings, error) {
	hosts := work.Each(in.Hosts, strings.ToLower)
	tx.Emit(by.Number, protocol.EvidenceHostsChanged, 0, protocol.Subject{Note: strings.Join(hosts, " ")})
	if err := tx.SaveEvidenceHosts(hosts); err != nil {
		return protocol.EvidenceSettings{}, err
	}
	return settings(&tx.Reader)
}
