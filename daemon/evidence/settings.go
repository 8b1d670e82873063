package evidence

import (
	"context"
	"slices"
	"strings"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func settings(r *store.Reader) (protocol.EvidenceSettings, error) {
	var s protocol.EvidenceSettings
	repositories, err := r.Repositories()
	if err != nil {
		return s, err
	}
	s.Repositories = work.Each(repositories, func(stored store.Repository) protocol.Repository {
		if project := r.FindProject(stored.ProjectID); project != nil {
			stored.ProjectName = project.Name
		}
		return stored.Repository
	})
	slices.SortFunc(s.Repositories, func(a, b protocol.Repository) int { return strings.Compare(a.ProjectName, b.ProjectName) })
	s.Hosts, err = r.EvidenceHosts()
	return s, err
}

func setRepository(ctx context.Context, call *api.Call, in protocol.Repository) (protocol.EvidenceSettings, error) {
	var found store.Repository
	if in.Path != "" {
		var err error
		found, err = inspect(ctx, in)
		if err != nil {
			return protocol.EvidenceSettings{}, protocol.Invalid.Errorf("the daemon cannot use a git repository at %s: %v", in.Path, err)
		}
	}
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.EvidenceSettings, error) {
		project, err := work.ProjectID(tx.Directory, in.ProjectID)
		if err != nil {
			return protocol.EvidenceSettings{}, err
		}
		old, err := tx.Repository(project)
		if err != nil {
			return protocol.EvidenceSettings{}, err
		}
		repository := found
		repository.ProjectID = project
		repository.GitHub = in.GitHub
		if in.Remotes == nil && in.Path == old.Path { // agents may have changed the repository's own since
			repository.Remotes = old.Remotes
		}
		tx.Emit(by.Number, protocol.RepositoryChanged, 0, protocol.Subject{ID: project, Name: in.GitHub, Note: in.Path})
		if err := tx.SaveRepository(repository); err != nil {
			return protocol.EvidenceSettings{}, err
		}
		if err := tx.ProtectProject(project); err != nil {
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
