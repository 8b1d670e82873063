package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// inEmptyFolder reports whether a path is missing inside unless it is put there.
func (v *view) inEmptyFolder(path string) bool {
	above := v.at(filepath.Dir(path))
	return above == hidden || above == private
}

// maxEntries bounds the mounts, and so the time, that one rebuilt folder takes.
const maxEntries = 400

// leaveOutHidden rebuilds each read-only folder in which a hidden file is, or may come to be, from its other entries.
// A mount on the file would not do: it cannot cover what is made later, and falls off when the file is replaced, as
// git replaces its credentials at each use.
func (v *view) leaveOutHidden() {
	folders := map[string]bool{}
	for path, access := range v.rules {
		if access != hidden || isFolder(path) || slices.Contains(systemCredentials, path) {
			continue
		}
		folder := filepath.Dir(path)
		for !exists(folder) {
			folder = filepath.Dir(folder)
		}
		// These must stay live: files in /etc are replaced when the network changes.
		system := folder == "/" || folder == "/etc"
		if !system && v.at(folder) == readable && v.at(filepath.Dir(path)) == readable {
			folders[folder] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		v.rebuild(folder)
	}
}

func (v *view) rebuild(folder string) {
	entries, err := os.ReadDir(folder)
	if err != nil || len(entries) > maxEntries {
		return
	}
	v.rules[folder] = hidden
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		_, ruled := v.rules[path]
		switch {
		case ruled:
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			if err == nil {
				v.links[path] = target
			}
		case isFolder(path) || entry.Type().IsRegular():
			v.rules[path] = readable
		}
	}
}

// hideListeningSockets is for kernels whose Landlock cannot close sockets.
func (v *view) hideListeningSockets() {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		_, name, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !named {
			continue
		}
		path := resolve("/" + name).path
		info, err := os.Stat(path)
		if err == nil && info.Mode().Type() == fs.ModeSocket && !slices.Contains(v.sockets, path) && !within(path, "/dev") && !inOthersFolder(path) {
			v.rules[path] = hidden
		}
	}
}

// inOthersFolder reports whether a path is below a folder that only another user may enter. Root sees it from outside,
// but inside can neither reach it nor mount on it.
func inOthersFolder(path string) bool {
	const othersMayEnter = 0o011 // the group's bit also bounds what an access list grants
	for folder := filepath.Dir(path); folder != "/"; folder = filepath.Dir(folder) {
		var info unix.Stat_t
		err := unix.Stat(folder, &info)
		if err == nil && int(info.Uid) != os.Getuid() && info.Mode&othersMayEnter == 0 {
			return true
		}
	}
	return false
}
