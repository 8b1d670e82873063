package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"delta/agent/runner/git"
)

// record is what Delta knows of a workspace. It lives in the person's git folder, so no run can change it.
type record struct {
	Dir string `json:"dir"`
	// Creating is set while Dir holds nothing that a run made.
	Creating bool `json:"creating,omitempty"`
	SetUp    bool `json:"set_up,omitempty"`
	// SetupLeftFiles is set if the setup made files that git does not ignore.
	SetupLeftFiles bool `json:"setup_left_files,omitempty"`

	// Start is the base as the latest run saw it.
	Start string `json:"start"`
	// Foreign are the commits that are not the task's own work: each base that it saw, and its dependencies.
	Foreign []string `json:"foreign"`
	// Required must be in a hand-in.
	Required []requirement `json:"required,omitempty"`
	// Saved are the heads that were saved, oldest first. What the task dropped of them is not merged in again.
	Saved []string `json:"saved,omitempty"`
	// Resolving is set while a merge or revert that Delta began is left to the agent.
	Resolving bool `json:"resolving,omitempty"`
	// Conflicted are the files that have had conflicts.
	Conflicted []string `json:"conflicted,omitempty"`
	Reverted   string   `json:"reverted,omitempty"`

	Included   []string             `json:"included,omitempty"`
	Submodules map[string]submodule `json:"submodules,omitempty"` // by path
	Kept       []Kept               `json:"kept,omitempty"`
}

type requirement struct {
	What   string `json:"what"`
	Commit string `json:"commit"`
}

const recordSuffix = ".json"

// readRecord returns the zero record if there is none.
func (r *Repository) readRecord(name string) (record, error) {
	var known record
	path := r.Own(name + recordSuffix)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return known, nil
	}
	if err != nil {
		return known, err
	}
	if err := json.Unmarshal(content, &known); err != nil {
		return known, fmt.Errorf("%s is damaged, and may be deleted: %w", path, err)
	}
	return known, nil
}

func (w *Workspace) writeRecord() error {
	content, err := json.Marshal(w.record)
	if err != nil {
		return err
	}
	return git.WriteFile(w.repository.Own(w.name+recordSuffix), string(content))
}

func (k *record) lastSaved() string {
	if len(k.Saved) == 0 {
		return ""
	}
	return k.Saved[len(k.Saved)-1]
}

// beside returns the folder that goes with a workspace. Runs can write only the State folder in it.
func (w *Workspace) beside() string { return filepath.Join(filepath.Dir(w.Dir), ".state", w.name) }

func (w *Workspace) pins() string { return "refs/delta/pins/" + w.name + "/" }

// including adds the items that a list lacks.
func including(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
