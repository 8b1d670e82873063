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
func resolve(path string) resolved {
	absolute, err := filepath.Abs(path)
	if err == nil {
		path = absolute
	}
	found := resolved{path: "/", links: map[string]string{}}
	rest := strings.Split(path, "/")
	for followed := 0; len(rest) > 0; {
		next := filepath.Join(found.path, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || followed == maxLinks {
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
