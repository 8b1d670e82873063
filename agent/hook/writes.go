package hook

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delta/protocol"
)

// guardWrite refuses a write to a file that another task has reserved.
func (c conversation) guardWrite(ctx context.Context) (answer, error) {
	if c.Claim == nil || !c.harness.writesWith(c.event.ToolName) {
		return answer{}, nil // with no task, there is no project whose reservations would apply
	}
	for _, file := range c.event.writtenFiles() {
		path, inside := repositoryPath(c.event.folder(), file)
		if !inside {
			continue
		}
		reservation, err := c.othersReservation(ctx, path)
		if err != nil {
			return answer{}, err
		}
		if reservation != nil {
			return answer{verdict: deny, text: fmt.Sprintf(
				"%s is reserved by %s for task %d, so nothing was written. Do not change it in another way: work on other files, or use ask_human.",
				protocol.Inert(path), protocol.Inert(reservation.Holder.Name), reservation.TaskNumber)}, nil
		}
	}
	return answer{}, nil
}

func (c conversation) othersReservation(ctx context.Context, path string) (*protocol.Reservation, error) {
	reservations, err := protocol.ReservationsList.Call(ctx, c.daemon, protocol.ReservationFilter{Path: path})
	if err != nil {
		return nil, err
	}
	reservations = slices.DeleteFunc(reservations, c.owns)
	if len(reservations) == 0 {
		return nil, nil
	}
	task, err := protocol.TasksGet.Call(ctx, c.daemon, protocol.ByID{ID: c.Claim.ID})
	if err != nil {
		return nil, err
	}
	for _, reservation := range reservations {
		if reservation.ProjectID == task.ProjectID {
			return &reservation, nil
		}
	}
	return nil, nil
}

func (c conversation) owns(reservation protocol.Reservation) bool {
	made := func(fence protocol.Fence) bool {
		return fence.ID == reservation.TaskID && *fence.Generation == reservation.Generation
	}
	return made(c.Claim.Fence) || slices.ContainsFunc(c.Earlier, made)
}

func (h Harness) writesWith(tool string) bool {
	return slices.Contains(strings.Split(h.WriteTools, "|"), tool)
}

// patchHeaders are the lines of an apply_patch text that name a file.
var patchHeaders = []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "}

// writtenFiles reads the input of a tool that writes.
func (e event) writtenFiles() []string {
	input := gjson.ParseBytes(e.ToolInput)
	for _, key := range []string{"file_path", "notebook_path", "filePath", "path"} {
		file := input.Get(key).Str
		if file != "" {
			return []string{file}
		}
	}
	patch := input.Str + input.Get("command").Str + input.Get("patchText").Str + input.Get("input").Str
	var files []string
	for line := range strings.Lines(patch) {
		for _, header := range patchHeaders {
			file, found := strings.CutPrefix(strings.TrimSpace(line), header)
			if found {
				files = append(files, strings.TrimSpace(file))
			}
		}
	}
	return files
}

// repositoryPath spells a file as reservations do, if it is in the repository that folder is in. Outside git, the
// folder stands for the repository.
func repositoryPath(folder, file string) (string, bool) {
	if !filepath.IsAbs(file) {
		file = filepath.Join(folder, file)
	}
	folder, file = followLinks(folder), followLinks(file)
	root := folder
	own, inGit := FindCheckout(folder)
	if inGit {
		root = own.Root
		// The file may be in another worktree of the same repository.
		other, found := FindCheckout(filepath.Dir(file))
		if found && other.Main == own.Main {
			root = other.Root
		}
	}
	path, err := filepath.Rel(root, file)
	return filepath.ToSlash(path), err == nil && filepath.IsLocal(path)
}

// followLinks resolves as much of a path as exists.
func followLinks(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(followLinks(filepath.Dir(path)), filepath.Base(path))
}
