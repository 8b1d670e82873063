package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// access is what a command may do at a path and below it.
type access int

const (
	readable access = iota
	writable
	hidden
	private // writable, but the command's own and empty at first
)

// view is the file system as a command sees it. Its paths are absolute, and pass through no link.
type view struct {
	rules    map[string]access
	links    map[string]string // those that lead to what was opened, with their targets
	scrubbed map[string][]byte // settings files that hold a credential, with their text without it
	sockets  []string
}

func (p Policy) view(command Command) (*view, error) {
	if p.Dir == "" {
		return nil, errors.New("a sandbox needs a working folder")
	}
	v := &view{rules: map[string]access{}, links: map[string]string{}, scrubbed: map[string][]byte{}}
	home := homeFolder()
	v.makePrivate(home)
	v.keep(home)
	for _, folder := range inHome(home, programFolders) {
		if isFolder(folder) {
			v.rules[resolve(folder).path] = readable
		}
	}
	links := resolver{}
	for _, path := range slices.Concat(p.credentialPaths(home, links), p.Hidden) {
		if path != "" {
			v.rules[links.resolve(path).path] = hidden
		}
	}
	if v.rules[resolve(p.Dir).path] == hidden {
		return nil, fmt.Errorf("a command cannot work in %s, which the sandbox hides: start it in another folder", p.Dir)
	}
	err := v.protectWithin(resolve(p.Dir).path, home)
	if err != nil {
		return nil, err
	}

	err = p.makeCache(home)
	if err != nil {
		return nil, fmt.Errorf("making the sandbox's cache: %w", err)
	}
	err = v.open(slices.Concat(p.Read, p.Sockets), slices.Concat(p.Write, []string{p.Dir, p.Cache}))
	if err != nil {
		return nil, err
	}
	v.keepPrograms(command)
	v.scrubSettings(home)
	return v, nil
}

func (v *view) makePrivate(home string) {
	for _, folder := range []string{"/tmp", "/var/tmp", "/run", "/var/run", os.Getenv("TMPDIR"), os.Getenv("XDG_RUNTIME_DIR")} {
		if !filepath.IsAbs(folder) {
			continue
		}
		found := resolve(folder)
		if isFolder(found.path) && found.path != "/" && v.at(found.path) != private && (folder == "/tmp" || folder != home) {
			v.rules[found.path] = private
		}
	}
}

// protectWithin keeps read-only what, in a working folder, the person would later run outside the sandbox: their home
// folder, the folders on their PATH, and the hooks and settings of their repositories.
func (v *view) protectWithin(dir, home string) error {
	if dir == "/" || home != "" && dir == resolve(home).path {
		return fmt.Errorf("a command that works in %s could change your shell's settings: start it in a folder of its own", dir)
	}
	paths := append(filepath.SplitList(os.Getenv("PATH")), home)
	if v.at(dir) != hidden { // else it is a workspace, and what is in it is the run's
		paths = append(paths, gitFolders(dir)...)
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		path = resolve(path).path
		if path != dir && within(path, dir) && exists(path) && v.at(path) != hidden {
			v.rules[path] = readable
		}
	}
	return nil
}

// open applies the paths that the policy allows.
func (v *view) open(read, write []string) error {
	var opened []resolved
	for i, path := range slices.Concat(read, write) {
		if path == "" {
			continue
		}
		found := resolve(path)
		opened = append(opened, found)
		info, err := os.Stat(found.path)
		if err != nil {
			if v.rules[found.path] == hidden {
				delete(v.rules, found.path)
			}
			continue
		}
		if info.Mode().Type() == fs.ModeSocket {
			v.sockets = append(v.sockets, found.path)
		}
		v.rules[found.path] = readable
		if i >= len(read) {
			v.rules[found.path] = writable
		}
	}
	for _, found := range opened {
		link := v.plantedLink(found)
		if link != "" {
			return fmt.Errorf("%s is a link that a command could have made, so the sandbox does not follow it to %s", link, found.path)
		}
		maps.Copy(v.links, found.links)
	}
	return nil
}

// plantedLink names a link on the way to a path that lies in a writable folder and leads out of it.
func (v *view) plantedLink(found resolved) string {
	for link := range found.links {
		folder := v.ruleFor(filepath.Dir(link))
		if v.rules[folder] == writable && v.ruleAbove(found.path) != folder {
			return link
		}
	}
	return ""
}

// keep leaves a path readable although it is in a private folder. It does not open what is hidden.
func (v *view) keep(path string) {
	if !filepath.IsAbs(path) {
		return
	}
	found := resolve(path)
	_, ruled := v.rules[found.path]
	if ruled || !exists(found.path) || v.at(found.path) == hidden || v.plantedLink(found) != "" {
		return
	}
	if v.at(found.path) == private {
		v.rules[found.path] = readable
	}
	maps.Copy(v.links, found.links)
}

// keepPrograms keeps what any command needs, wherever it is installed.
func (v *view) keepPrograms(command Command) {
	for _, folder := range filepath.SplitList(lookup(command.Env, "PATH")) {
		v.keep(folder)
	}
	for _, path := range []string{"/etc/resolv.conf", "/etc/hosts", "/run/current-system", "/run/opengl-driver"} {
		v.keep(path)
	}
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"} {
		v.keep(lookup(command.Env, name))
	}
	if len(command.Args) > 0 {
		program, _ := exec.LookPath(command.Args[0])
		v.keep(program)
	}
	// Hooks and tools start deltad, which may have been built in the hidden checkout.
	self, err := os.Executable()
	if err == nil && exists(self) {
		self = resolve(self).path
		if v.at(self) != readable {
			v.rules[self] = readable
		}
	}
}

func (v *view) scrubSettings(home string) {
	for _, path := range inHome(home, settingsFiles) {
		path = resolve(path).path
		_, ruled := v.rules[path]
		if ruled || v.at(path) == hidden || v.at(path) == private || !isFile(path) {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		clean := scrub(string(text))
		if clean != string(text) {
			v.rules[path] = hidden
			v.scrubbed[path] = []byte(clean)
		}
	}
}

// foldersToPin lists the writable folders that hold a hidden or read-only path. Renaming one would move the path out
// from under its rule.
func (v *view) foldersToPin() []string {
	var folders []string
	for _, path := range v.paths() {
		if v.rules[path] == writable || !exists(path) {
			continue
		}
		for folder := filepath.Dir(path); folder != "/" && v.at(folder) == writable; folder = filepath.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// ruleFor is the nearest path with a rule: path itself, a folder above it, or else the root.
func (v *view) ruleFor(path string) string {
	for {
		_, ruled := v.rules[path]
		if ruled || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}

func (v *view) ruleAbove(path string) string { return v.ruleFor(filepath.Dir(path)) }

func (v *view) at(path string) access { return v.rules[v.ruleFor(path)] }

// paths lists the paths that have rules, each folder before what is in it.
func (v *view) paths() []string { return slices.Sorted(maps.Keys(v.rules)) }

func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}
