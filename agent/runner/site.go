package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"delta/agent/runner/sandbox"
	"delta/agent/runner/workspace"
	"delta/protocol"
	"delta/protocol/client"
)

// SiteOptions say where and how commands run.
type SiteOptions struct {
	Daemon  *client.Client
	Dir     string      // by default, the current folder
	Project protocol.ID // by default, the one that deltad init tied to this repository
	Base    string      // by default the project's, or else the branch that is checked out

	Worktree  bool // give each task a workspace even without the sandbox
	NoSandbox bool
	Allow     protocol.Allowances // beyond the project's

	Hidden   []string // such as Delta's home
	CacheDir string   // for the caches of runs and checks
	StateDir string   // for what is kept between runs
	Log      *slog.Logger
}

// Site is the folder or repository that a runner works in, with its project.
type Site struct {
	SiteOptions
	patient  protocol.Invoker
	agent    string
	identity protocol.RepositoryIdentity
	project  protocol.ProjectSettings // as it was at the start; empty where the runner has none
	// repository is nil where commands run in Dir itself.
	repository *workspace.Repository
}

// OpenSite checks all that every run will need.
func OpenSite(ctx context.Context, options SiteOptions) (*Site, error) {
	s := &Site{SiteOptions: options, patient: patient{daemon: options.Daemon, log: options.Log}}
	var err error
	s.Dir, err = filepath.Abs(s.Dir)
	if err != nil {
		return nil, err
	}
	if err := s.meetDaemon(ctx); err != nil {
		return nil, err
	}
	s.identity, err = Identify(ctx, s.Dir)
	if err != nil {
		return nil, err
	}
	if s.identity.GitDir == "" {
		if s.Worktree || s.Base != "" {
			return nil, fmt.Errorf("--worktree and --base need a git repository, and %s is in none", s.Dir)
		}
		return s, s.checkSandbox(ctx)
	}
	s.project, err = FindProject(ctx, s.Daemon, s.identity, s.Project)
	if err != nil {
		return nil, err
	}
	s.NoSandbox = s.NoSandbox || s.project.NoSandbox
	if err := s.checkSandbox(ctx); err != nil {
		return nil, err
	}
	if s.NoSandbox && !s.Worktree && s.project.ID == "" {
		if s.Base != "" {
			return nil, errors.New("--base is the branch that workspaces start from; with --no-sandbox, add --worktree")
		}
		return s, nil
	}
	if s.Base != "" && s.project.ID != "" && s.Base != s.project.Base {
		return nil, fmt.Errorf("the base of the project %q is %s; change it with: deltad init --base %s", s.project.Name, s.project.Base, s.Base)
	}
	s.repository, err = workspace.Open(ctx, s.Dir, cmp.Or(s.Base, s.project.Base))
	return s, err
}

func (s *Site) checkSandbox(ctx context.Context) error {
	if s.NoSandbox {
		return nil
	}
	if err := sandbox.Check(ctx); err != nil || s.identity.GitDir != "" {
		return err
	}
	// Outside git, commands work in the folder itself, which the sandbox may refuse.
	policy := sandbox.Policy{Dir: s.Dir, Hidden: s.Hidden}
	return policy.Run(ctx, sandbox.Command{Args: []string{"true"}})
}

func (s *Site) meetDaemon(ctx context.Context) error {
	me, err := protocol.AgentsMe.Call(ctx, s.Daemon, protocol.None{})
	if err != nil {
		return err
	}
	s.agent = me.Agent.Name
	private, err := protocol.RunsPrivatePaths.Call(ctx, s.Daemon, protocol.None{})
	if err != nil {
		return err
	}
	s.Hidden = slices.Concat(s.Hidden, private, []string{s.CacheDir, s.StateDir})
	return nil
}

// Close ends what the site has in the background.
func (s *Site) Close() {
	if s.repository != nil {
		s.repository.Close()
	}
}

// Identify names the repository that a folder is in. Outside git the result is empty.
func Identify(ctx context.Context, dir string) (protocol.RepositoryIdentity, error) {
	found, err := workspace.Identify(ctx, dir)
	if errors.Is(err, workspace.ErrNoRepository) {
		return protocol.RepositoryIdentity{}, nil
	}
	return protocol.RepositoryIdentity{GitDir: found.GitDir, Remotes: found.Remotes}, err
}

// FindProject returns the settings of the project that deltad init tied to a repository, or else empty ones. named
// may be empty, unless there are several.
func FindProject(ctx context.Context, daemon protocol.Invoker, repository protocol.RepositoryIdentity, named protocol.ID) (protocol.ProjectSettings, error) {
	projects, err := protocol.ProjectsSettings.Call(ctx, daemon, protocol.SettingsFilter{Repository: &repository})
	if err != nil {
		return protocol.ProjectSettings{}, err
	}
	if named != "" {
		project, err := protocol.ProjectsGet.Call(ctx, daemon, protocol.ByID{ID: named})
		if err != nil {
			return protocol.ProjectSettings{}, err
		}
		projects = slices.DeleteFunc(projects, func(p protocol.ProjectSettings) bool { return p.ID != project.ID })
	}
	// A fork shares a remote with its original, and each may be a project.
	isThisClone := func(p protocol.ProjectSettings) bool { return p.Repository.GitDir == repository.GitDir }
	if slices.ContainsFunc(projects, isThisClone) {
		projects = slices.DeleteFunc(projects, func(p protocol.ProjectSettings) bool { return !isThisClone(p) })
	}
	switch len(projects) {
	case 0:
		return protocol.ProjectSettings{}, nil
	case 1:
		return projects[0], nil
	}
	var names []string
	for _, project := range projects {
		names = append(names, project.Name)
	}
	return protocol.ProjectSettings{}, protocol.Invalid.Errorf("this repository has the projects %s; name one", strings.Join(names, ", "))
}

// settings reads a project's afresh, so that a person's change needs no restart.
func (s *Site) settings(ctx context.Context, project protocol.ID) (protocol.ProjectSettings, error) {
	if project == "" || s.identity.GitDir == "" {
		return protocol.ProjectSettings{}, nil
	}
	return FindProject(ctx, s.patient, s.identity, project)
}

// policy is the sandbox of a project's commands, before it is given a folder.
func (s *Site) policy(project protocol.ProjectSettings, kind cacheKind) (sandbox.Policy, error) {
	place := sha256.Sum256([]byte(cmp.Or(s.identity.GitDir, s.Dir)))
	cache := filepath.Join(s.CacheDir, fmt.Sprintf("%x", place[:8]), string(kind))
	policy := sandbox.Policy{
		Hidden:   slices.Clone(s.Hidden),
		Read:     slices.Concat(project.AllowRead, s.Allow.AllowRead),
		Write:    slices.Concat(project.AllowWrite, s.Allow.AllowWrite),
		AllowEnv: slices.Concat(project.AllowEnv, s.Allow.AllowEnv),
		Cache:    cache,
		Off:      s.NoSandbox,
	}
	return policy, os.MkdirAll(cache, 0o700)
}

// checkout is the person's own folder, whose settings for a harness apply in workspaces too.
func (s *Site) checkout() string {
	if s.repository == nil {
		return s.Dir
	}
	return s.repository.Top
}
