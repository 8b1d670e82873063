package client

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// runnerFile is in the home folder, since an agent could edit a file in the repository.
func (h Home) runnerFile(gitDir string) string {
	return h.Path("repositories", fmt.Sprintf("%x", sha256.Sum256([]byte(gitDir))))
}

// SaveRunner notes which agent works in the repository that has a git folder.
func (h Home) SaveRunner(gitDir, agent string) error { return WriteSecret(h.runnerFile(gitDir), agent) }

// RunnerOf returns the name that [Home.SaveRunner] noted, or none.
func (h Home) RunnerOf(gitDir string) (string, error) {
	content, err := os.ReadFile(h.runnerFile(gitDir))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}
