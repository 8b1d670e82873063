package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// resolved is where a path leads, and the links that it passes through.
type resolved struct {
	path  string
	links map[string]string
}

// maxLinks is the most that Linux follows in one path.
const maxLinks = 40

// resolve follows links as [filepath.EvalSymlinks] does, but also through what does not exist yet.
func resolve(path string) resolved { return resolver{}.resolve(path) }

// resolver is for many paths at one moment. It holds the target of each that it has passed, or "" where that is no link.
type resolver map[string]string

func (r resolver) targetOf(path string) string {
	target, known := r[path]
	if !known {
		target, _ = os.Readlink(path) // it fails for all but a link
		r[path] = target
	}
	return target
}

func (r resolver) resolve(path string) resolved {
	absolute, err := filepath.Abs(path)
	if err == nil {
		path = absolute
	}
	found := resolved{path: "/", links: map[string]string{}}
	rest := strings.Split(path, "/")
	for followed := 0; len(rest) > 0; {
		next := filepath.Join(found.path, rest[0])
		rest = rest[1:]
		target := r.targetOf(next)
		if target == "" || followed == maxLinks {
			found.path = next
			continue
		}
		followed++
		found.links[next] = target
		if filepath.IsAbs(target) {
			found.path = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return found
}

func homeFolder() string {
	home, err := os.UserHomeDir()
	if err == nil {
		return home
	}
	return accountHome()
}

// accountHome is the home folder in the user's account, which ssh uses whatever HOME says.
func accountHome() string {
	account, err := user.Current()
	if err != nil {
		return ""
	}
	return account.HomeDir
}

// inHome places the given names in a home folder, and also where the XDG variables have moved them.
func inHome(home string, names []string) []string {
	moved := map[string]string{".config/": os.Getenv("XDG_CONFIG_HOME"), ".local/share/": os.Getenv("XDG_DATA_HOME")}
	var paths []string
	for _, name := range names {
		if home != "" {
			paths = append(paths, filepath.Join(home, name))
		}
		for usual, folder := range moved {
			rest, matches := strings.CutPrefix(name, usual)
			if matches && folder != "" {
				paths = append(paths, filepath.Join(folder, rest))
			}
		}
	}
	return paths
}

// maxSearched bounds the time that [gitFolders] takes.
const maxSearched = 500

// gitFolders finds the .git of the repositories below a folder, nearest first.
func gitFolders(top string) []string {
	var found []string
	queue := []string{top}
	for i := 0; i < min(len(queue), maxSearched); i++ {
		dotGit := filepath.Join(queue[i], ".git")
		if i > 0 && exists(dotGit) {
			found = append(found, dotGit)
			continue
		}
		entries, _ := os.ReadDir(queue[i]) // what cannot be read cannot be changed
		for _, entry := range entries {
			if entry.IsDir() && entry.Name() != ".git" {
				queue = append(queue, filepath.Join(queue[i], entry.Name()))
			}
		}
	}
	return found
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
