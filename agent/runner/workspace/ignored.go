package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"delta/agent/runner/git"
)

const (
	// maxPerFolder is the number of files past which a folder is named instead.
	maxPerFolder = 10
	maxIgnored   = 100
)

func (w *Workspace) setupList() string { return filepath.Join(w.beside(), "ignored-after-setup") }

func (w *Workspace) listIgnored(ctx context.Context) (string, error) {
	return w.inside(".").Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
}

func (w *Workspace) madeAndIgnored(ctx context.Context) ([]string, error) {
	files, err := w.listIgnored(ctx)
	if err != nil {
		return nil, err
	}
	afterSetup, _ := os.ReadFile(w.setupList())
	given := setOf(slices.Concat(git.Fields(string(afterSetup)), w.record.Included))
	byFolder := map[string][]string{}
	for _, file := range git.Fields(files) {
		if !given[file] {
			top, _, _ := strings.Cut(file, "/")
			byFolder[top] = append(byFolder[top], file)
		}
	}
	var names []string
	for _, top := range slices.Sorted(maps.Keys(byFolder)) {
		group := byFolder[top]
		if len(group) > maxPerFolder {
			group = []string{fmt.Sprintf("%s (%d files)", commonFolder(group), len(group))}
		}
		names = append(names, group...)
	}
	if len(names) > maxIgnored {
		names = append(names[:maxIgnored], fmt.Sprintf("and %d more", len(names)-maxIgnored))
	}
	return names, nil
}

func commonFolder(files []string) string {
	folder := files[0]
	for _, file := range files {
		for !strings.HasPrefix(file, folder) {
			folder = folder[:strings.LastIndex(strings.TrimSuffix(folder, "/"), "/")+1]
		}
	}
	return folder
}
