package evidence

import (
	"context"
	"errors"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// inspect reads where a repository keeps its objects, and its remotes. It is the only time that git runs there.
func inspect(ctx context.Context, wanted protocol.Repository) (store.Repository, error) {
	found := store.Repository{Repository: wanted}
	output, err := git(ctx, "-C", wanted.Path, "rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(protocol.PrintableLine(string(exit.Stderr)))
	}
	if err != nil {
		return found, err
	}
	found.ObjectFormat, found.GitDir, _ = strings.Cut(strings.TrimSuffix(string(output), "\n"), "\n")
	addresses := wanted.Remotes
	if addresses == nil {
		settings, _ := git(ctx, "-C", wanted.Path, "config", "--local", "--null", "--get-regexp", `^remote\..*\.url$`).Output() // it fails if there are none
		for setting := range strings.SplitSeq(string(settings), "\x00") {
			if _, address, _ := strings.Cut(setting, "\n"); address != "" {
				addresses = append(addresses, address)
			}
		}
	}
	found.Remotes = work.Each(addresses, func(address string) string { return plainRemote(address, wanted.Path) })
	return found, found.Validate()
}

// plainRemote returns an address that means the same in any folder, and holds no credential to be shown or exported.
func plainRemote(address, folder string) string {
	if scheme, rest, isURL := strings.Cut(address, "://"); isURL {
		if at := strings.LastIndex(strings.SplitN(rest, "/", 2)[0], "@"); at >= 0 && isWeb(&url.URL{Scheme: strings.ToLower(scheme)}) {
			return scheme + "://" + rest[at+1:]
		}
		return address
	}
	if strings.Contains(address, ":") || filepath.IsAbs(address) || strings.HasPrefix(address, "~") {
		return address
	}
	return filepath.Join(folder, address)
}
