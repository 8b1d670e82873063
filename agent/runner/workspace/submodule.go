package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"delta/agent/runner/git"
	"delta/agent/runner/sandbox"
)

const submoduleFetchLimit = time.Minute

// submodule is one that Delta checked out in a workspace.
type submodule struct {
	GitDir string `json:"git_dir"` // the repository whose objects it borrows
	Commit string `json:"commit"`
}

// module is an entry of .gitmodules, with the commit that the tree has at its path.
type module struct{ name, path, url, update, commit string }

// superproject is a repository in the workspace that may have submodules.
type superproject struct {
	at    string
	store *git.Store
	url   string
	head  string
	// trusted is its commit in the base. Only submodules that this names are looked for on the person's disk, or fetched
	// with their credentials.
	trusted string
}

func (w *Workspace) updateSubmodules(ctx context.Context, head string) error {
	r := w.repository
	url := r.Top
	for _, remote := range []string{"origin", r.Upstream.Remote} {
		if address := r.settings["remote."+remote+".url"]; address != "" {
			url = address
		}
	}
	return w.updateModulesOf(ctx, superproject{at: ".", store: r.Store, url: url, head: head, trusted: w.record.Start}, 1)
}

func (w *Workspace) updateModulesOf(ctx context.Context, super superproject, depth int) error {
	modules, err := listModules(ctx, super.store, super.head)
	if err != nil || len(modules) == 0 || depth > maxNesting {
		return err
	}
	inBase, err := listModules(ctx, super.store, super.trusted)
	if err != nil {
		return err
	}
	for _, m := range modules {
		if m.update == "none" {
			continue
		}
		i := slices.IndexFunc(inBase, func(base module) bool { return base.name == m.name })
		if i >= 0 {
			err = w.borrowModule(ctx, super, m, inBase[i], depth)
		} else {
			err = w.cloneModule(ctx, super, m)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			w.note("The submodule %s could not be brought to %s: %v.", path.Join(super.at, m.path), git.Short(m.commit), err)
		}
	}
	return nil
}

func listModules(ctx context.Context, store *git.Store, commit string) ([]module, error) {
	settings, err := store.Objects.Run(ctx, "config", "--blob", commit+":.gitmodules", "--null", "--list")
	if err != nil {
		return nil, ctx.Err() // there is no such file, or git would not read it either
	}
	values := map[string]string{}
	for _, entry := range git.Fields(settings) {
		key, value, _ := strings.Cut(entry, "\n")
		values[strings.TrimPrefix(key, "submodule.")] = value
	}
	var modules []module
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, isPath := strings.CutSuffix(key, ".path")
		if !isPath || !filepath.IsLocal(name) || !filepath.IsLocal(values[key]) {
			continue
		}
		m := module{name: name, path: path.Clean(values[key]), url: values[name+".url"], update: values[name+".update"]}
		entry, err := store.Objects.Run(ctx, "ls-tree", commit, "--", ":(literal)"+m.path)
		if err != nil {
			return nil, err
		}
		if fields := strings.Fields(entry); len(fields) > 2 && fields[1] == "commit" {
			m.commit = fields[2]
			modules = append(modules, m)
		}
	}
	return modules, nil
}

// cloneModule gets a submodule that the task or a dependency added, from inside the sandbox and so without credentials.
func (w *Workspace) cloneModule(ctx context.Context, super superproject, m module) error {
	ctx, cancel := context.WithTimeout(ctx, submoduleFetchLimit)
	defer cancel()
	withHome := func() sandbox.Policy { return w.Policy } // the network may need certificates that are kept there
	return w.confinedGit(super.at, withHome).WithSettings("protocol.file.allow=always", "remote.origin.url="+git.PublicAddress(super.url)).
		Do(ctx, "submodule", "update", "--quiet", "--init", "--recursive", "--checkout", "--", ":(literal)"+m.path)
}

func (w *Workspace) borrowModule(ctx context.Context, super superproject, m, inBase module, depth int) error {
	at := path.Join(super.at, m.path)
	store, err := w.repository.moduleStore(ctx, super, inBase)
	if err != nil {
		return err
	}
	url, fromPerson := resolveURL(super.url, inBase.url), "0"
	if own, _ := super.store.Refs.Run(ctx, "config", "submodule."+m.name+".url"); own != "" {
		url, fromPerson = own, "1"
	}
	if store.CheckWhole(ctx, m.commit) != nil {
		if err := fetchModule(ctx, store.Refs.WithEnv("GIT_PROTOCOL_FROM_USER="+fromPerson), store, url, m.commit); err != nil {
			return err
		}
	}
	if err := store.Pin(ctx, w.pins(), m.commit); err != nil {
		return err
	}

	before, wasThere := w.record.Submodules[at]
	if !wasThere {
		err = w.install(ctx, at, store, "", m.commit)
	} else if before.Commit != m.commit {
		err = w.inside(at).Do(ctx, "checkout", "--quiet", "--detach", m.commit)
	}
	if err != nil {
		return err
	}
	if w.record.Submodules == nil {
		w.record.Submodules = map[string]submodule{}
	}
	w.record.Submodules[at] = submodule{GitDir: store.GitDir, Commit: m.commit}
	if !wasThere {
		// Without this, `git submodule status` would call it uninitialised.
		if err := w.inside(super.at).Do(ctx, "config", "submodule."+m.name+".url", git.PublicAddress(url)); err != nil {
			return err
		}
	}
	return w.updateModulesOf(ctx, superproject{at: at, store: store, url: url, head: m.commit, trusted: inBase.commit}, depth+1)
}

// moduleStore finds the person's copy of a submodule, or makes one of Delta's own.
func (r *Repository) moduleStore(ctx context.Context, super superproject, m module) (*git.Store, error) {
	own := r.Own(fmt.Sprintf("modules/%x", sha256.Sum256([]byte(path.Join(super.at, m.name)))))
	candidates := []string{
		filepath.Join(super.store.GitDir, "modules", m.name),
		filepath.Join(super.store.FolderOf(r.Top), "modules", m.name),
		filepath.Join(r.Top, super.at, m.path, ".git"),
		own,
	}
	for _, gitDir := range candidates {
		if exists(filepath.Join(gitDir, "objects")) {
			return git.OpenStore(ctx, gitDir)
		}
	}
	if err := r.Git().Do(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+super.store.Format, own); err != nil {
		return nil, err
	}
	return git.OpenStore(ctx, own)
}

func fetchModule(ctx context.Context, fetcher git.Git, store *git.Store, url, commit string) error {
	ctx, cancel := context.WithTimeout(ctx, submoduleFetchLimit)
	defer cancel()
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", url}
	err := fetcher.Do(ctx, append(fetch, commit)...)
	if err != nil {
		// Not every server gives a commit by its hash.
		err = errors.Join(err, fetcher.Do(ctx, append(fetch, "+refs/heads/*:refs/delta/fetched/*")...))
	}
	if store.CheckWhole(ctx, commit) == nil {
		return nil
	}
	return errors.Join(errors.New("its repository does not give that commit"), err)
}

// resolveURL follows git's rule for an address that is relative to the superproject's.
func resolveURL(super, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	base := strings.TrimSuffix(super, "/") + "/"
	for {
		if rest, found := strings.CutPrefix(url, "./"); found {
			url = rest
		} else if rest, found := strings.CutPrefix(url, "../"); found {
			url = rest
			base = base[:strings.LastIndexAny(strings.TrimSuffix(base, "/"), "/:"+string(os.PathSeparator))+1]
		} else {
			return base + url
		}
	}
}

// mendSubmodules forgets those that a run removed, or whose objects are gone.
func (w *Workspace) mendSubmodules(ctx context.Context) error {
	for _, at := range slices.Sorted(maps.Keys(w.record.Submodules)) {
		m := w.record.Submodules[at]
		files, _ := w.script(ctx, ".", "ls", `ls -A "./$at"`, map[string]string{"at": at})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !strings.Contains("\n"+files, "\n.git\n") || !exists(m.GitDir) {
			delete(w.record.Submodules, at)
			continue
		}
		store, err := git.OpenStore(ctx, m.GitDir)
		if err != nil {
			return err
		}
		if err := w.install(ctx, at, store, "", m.Commit); err != nil {
			return err
		}
	}
	return nil
}
