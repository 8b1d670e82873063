package workspace

import (
	"context"
	_ "embed" // for the scripts
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"delta/agent/runner/git"
)

//go:embed install.sh
var installScript string

// inheritedSettings are the person's settings that decide how files are read and written.
var inheritedSettings = []string{"autocrlf", "eol", "symlinks", "filemode", "ignorecase", "precomposeunicode", "longpaths"}

// install makes or mends the repository at a path in the workspace. Where it has no HEAD it gets the commit, on the
// branch if one is named.
func (w *Workspace) install(ctx context.Context, path string, store *git.Store, branch, commit string) error {
	// Builds take their version from tags.
	refs, err := store.Refs.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)%0a", "refs/tags")
	if err != nil {
		return err
	}
	refs = strings.ReplaceAll(refs, "\n\n", "\n")
	if path == "." && strings.HasPrefix(w.repository.BaseRef, "refs/") && !strings.HasPrefix(w.repository.BaseRef, "refs/tags/") {
		refs += w.record.Start + " " + w.repository.BaseRef + "\n"
	}
	if branch != "" {
		branch = "refs/heads/" + branch
	}
	w.Policy.Read = including(w.Policy.Read, store.ObjectFolders()...)
	_, err = w.script(ctx, path, "preparing "+filepath.Join(w.Dir, path), installScript, map[string]string{
		"objects":    filepath.Join(store.GitDir, "objects"),
		"shallow":    readLines(filepath.Join(store.GitDir, "shallow")),
		"excludes":   readLines(w.repository.personalFile("core.excludesfile", "ignore")) + readLines(filepath.Join(store.GitDir, "info", "exclude")),
		"attributes": readLines(filepath.Join(store.GitDir, "info", "attributes")),
		"config":     w.repository.workspaceConfig(store),
		"refs":       refs,
		"branch":     branch,
		"commit":     commit,
	})
	return err
}

// fixedConfig overrides those of the person's global settings that would make an agent's git fail or wait, or keep a
// file's content out of its commit.
const fixedConfig = `[delta]
	workspace = true
[core]
	bare = false
	hooksPath = .git/hooks
	editor = true
	fsmonitor = false
	sparseCheckout = false
	safecrlf = false
	autocrlf = false
[commit]
	gpgSign = false
[tag]
	gpgSign = false
[merge]
	ff = true
	verifySignatures = false
[status]
	showUntrackedFiles = normal
[filter "lfs"]
	clean =
	smudge =
	process =
	required = false
[gc]
	auto = 0
[maintenance]
	auto = false
`

func (r *Repository) workspaceConfig(store *git.Store) string {
	var config strings.Builder
	config.WriteString(git.FormatConfig(store.Format) + fixedConfig)
	set := func(section, key, value string) {
		value = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value)
		fmt.Fprintf(&config, "[%s]\n\t%s = \"%s\"\n", section, key, value)
	}
	set("core", "filemode", fmt.Sprint(runtime.GOOS != "windows"))
	for _, key := range inheritedSettings {
		if value, isSet := r.settings["core."+key]; isSet {
			set("core", key, value)
		}
	}
	if _, isSet := r.settings["core.attributesfile"]; isSet {
		set("core", "attributesFile", r.personalFile("core.attributesfile", "attributes"))
	}
	set("user", "name", r.Author.Name)
	set("user", "email", r.Author.Email)
	return config.String()
}

// personalFile returns the path that a setting names, or that of git's default for it.
func (r *Repository) personalFile(key, usualName string) string {
	home, _ := os.UserHomeDir()
	path, isSet := r.settings[key]
	if !isSet {
		if folder := os.Getenv("XDG_CONFIG_HOME"); folder != "" {
			return filepath.Join(folder, "git", usualName)
		}
		return filepath.Join(home, ".config", "git", usualName)
	}
	if inHome, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(home, inHome)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.Top, path)
}

// readLines returns a text file with its last line ended, or nothing if it cannot be read.
func readLines(path string) string {
	content, _ := os.ReadFile(path)
	text := strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\n")
	if text == "" {
		return ""
	}
	return text + "\n"
}

// create makes the workspace anew, with a commit checked out. It stays marked as Creating until it has been furnished.
func (w *Workspace) create(ctx context.Context, commit string) error {
	w.record.Creating = true
	w.record.SetUp = false
	w.record.SetupLeftFiles = false
	w.record.Resolving = false
	w.record.Submodules = nil
	if err := w.writeRecord(); err != nil {
		return err
	}
	if err := removeAll(w.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(w.Dir, 0o755); err != nil {
		return err
	}
	if err := w.install(ctx, ".", w.repository.Store, w.Branch, commit); err != nil {
		return err
	}
	w.noteCheckout()
	return nil
}

// noteCheckout records when git can first trust the files of a large checkout. Until their second is over, no refresh
// helps, and add would store and flush each again, which takes far longer than the wait.
func (w *Workspace) noteCheckout() {
	const largeIndex, clockLag = 32 << 10, 20 * time.Millisecond // about 400 files; file times follow a coarse clock
	info, err := os.Lstat(filepath.Join(w.Dir, ".git", "index"))
	if err == nil && info.Size() > largeIndex {
		now := time.Now()
		w.trustedFrom = now.Add(time.Second - time.Duration(now.Nanosecond()) + clockLag)
	}
}

// mend undoes what a run, or its death, did to the repositories in the workspace.
func (w *Workspace) mend(ctx context.Context) error {
	if err := w.install(ctx, ".", w.repository.Store, w.Branch, w.latest()); err != nil {
		return err
	}
	return w.mendSubmodules(ctx)
}

// removeAll follows no link, and also removes read-only folders, which Go's module cache is made of.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(folder string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(folder, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
