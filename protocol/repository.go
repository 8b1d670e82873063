package protocol

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
)

// RepositoryIdentity tells git repositories apart. It is empty outside any.
type RepositoryIdentity struct {
	GitDir  string   `json:"git_dir,omitzero"`
	Remotes []string `json:"remotes,omitzero"`
}

// Validate implements [Validator].
func (r RepositoryIdentity) Validate() error {
	return cmp.Or(CheckText("git_dir", r.GitDir, MaxURL), CheckLines("remotes", r.Remotes, MaxRemotes, MaxURL))
}

// Matches reports whether two clones are of one repository: they share their git folder or a remote, or one is the
// other's remote.
func (r RepositoryIdentity) Matches(other RepositoryIdentity) bool {
	theirs := other.addresses()
	return slices.ContainsFunc(r.addresses(), func(address string) bool { return slices.Contains(theirs, address) })
}

func (r RepositoryIdentity) addresses() []string {
	var addresses []string
	for _, address := range append([]string{r.GitDir}, r.Remotes...) {
		if address != "" {
			addresses = append(addresses, CanonicalRemote(address))
		}
	}
	return addresses
}

// CanonicalRemote returns one spelling for the ways of writing a repository's address: "host/owner/name" whatever the
// scheme, user and port, or a folder's path.
func CanonicalRemote(address string) string {
	host, place := "", address
	parsed, err := url.Parse(address)
	before, after, hasColon := strings.Cut(address, ":")
	switch {
	case err == nil && strings.Contains(address, "://"):
		host, place = parsed.Hostname(), parsed.Path
	case hasColon && !strings.Contains(before, "/"): // user@host:path
		host, place = before[strings.LastIndex(before, "@")+1:], after
	}
	place = path.Clean("/" + place)
	place = strings.TrimSuffix(place, ".git")
	place = strings.TrimSuffix(place, "/")
	if host == "" {
		return place
	}
	return strings.ToLower(host + place)
}
