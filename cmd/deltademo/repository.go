package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// repository is a real git repository, so that the daemon has real evidence to check.
type repository struct {
	path  string
	first string // a commit from before any task
	mu    sync.Mutex
}

func newRepository(path string) (*repository, error) {
	r := &repository{path: path}
	lastWeek := time.Now().AddDate(0, 0, -7)
	if err := r.write("auth/redirect.go", redirectBefore); err != nil {
		return nil, err
	}
	_, err := r.git(operatorName, lastWeek, "init", "--quiet", "--initial-branch=main", "--template=")
	if err != nil {
		return nil, err
	}
	r.first, err = r.commit(operatorName, lastWeek, change{Path: "README.md", Content: "# Shop\n", Message: "Start the shop"})
	return r, err
}

type change struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Message string `json:"message"`
}

func (r *repository) commit(author string, at time.Time, c change) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.write(c.Path, c.Content); err != nil {
		return "", err
	}
	if _, err := r.git(author, at, "add", "--all"); err != nil {
		return "", err
	}
	if _, err := r.git(author, at, "commit", "--quiet", "--allow-empty", "--message", c.Message); err != nil {
		return "", err
	}
	return r.git(author, at, "rev-parse", "--short=10", "HEAD")
}

func (r *repository) write(name, content string) error {
	path := filepath.Join(r.path, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// git runs without the user's settings, which might sign commits, run hooks or point at another repository.
func (r *repository) git(author string, at time.Time, args ...string) (string, error) {
	command := exec.Command("git", append([]string{"-c", "maintenance.auto=false"}, args...)...)
	command.Dir = r.path
	command.Env = append(slices.DeleteFunc(command.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }),
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		command.Env = append(command.Env, role+"_NAME="+author, role+"_EMAIL="+author+"@demo.invalid", role+"_DATE="+at.Format(time.RFC3339))
	}
	out, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w %s", args[0], err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
