package git

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

var commonOptions = asOptions(
	"core.hooksPath="+os.DevNull,
	"core.fsmonitor=false",
	"core.fsync=committed,reference",
	"core.safecrlf=false",
	"gc.auto=0",
	"maintenance.auto=false",
	"submodule.recurse=false",
	"protocol.ext.allow=never",
	"i18n.commitEncoding=UTF-8",
	"i18n.logOutputEncoding=UTF-8",
	"log.showSignature=false",
)

var commonEnv = []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_EDITOR=:", "LC_ALL=C"}

var isolatedEnv = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"}

// repositoryVariables point git at one repository, or change what its paths mean. Hooks and aliases inherit them.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_CONFIG",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_ATTR_SOURCE",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// NamesRepository reports whether a NAME=value pair would keep git from finding its repository from the current folder.
func NamesRepository(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return slices.Contains(repositoryVariables, name)
}

func withoutGit(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_") && !strings.HasPrefix(pair, "GIT_EXEC_PATH=")
	})
}

func asOptions(settings ...string) []string {
	var options []string
	for _, setting := range settings {
		options = append(options, "-c", setting)
	}
	return options
}

var (
	webCredentials = regexp.MustCompile(`(?i)\b((?:https?|ftps?)://)[^/\s]*@`)
	otherPassword  = regexp.MustCompile(`(://[^/:@\s]*):[^/\s]*@`)
)

func hideCredentials(text string) string {
	text = webCredentials.ReplaceAllString(text, "$1")
	return otherPassword.ReplaceAllString(text, "$1@")
}

// PublicAddress returns a remote's address without the token or password that it may hold.
func PublicAddress(address string) string {
	if strings.Contains(address, "://") {
		address, _, _ = strings.Cut(address, "?")
	}
	return hideCredentials(address)
}

// Identity is who makes a commit.
type Identity struct{ Name, Email string }

// Delta is the identity of commits that no person makes.
var Delta = Identity{Name: "Delta", Email: "delta@localhost"}

// As makes commits with an identity.
func (g Git) As(who Identity) Git {
	return g.WithEnv("GIT_AUTHOR_NAME="+who.Name, "GIT_AUTHOR_EMAIL="+who.Email, "GIT_COMMITTER_NAME="+who.Name, "GIT_COMMITTER_EMAIL="+who.Email)
}

// Dated makes commits at a fixed time, in seconds since 1970, so that the same content gives the same commit.
func (g Git) Dated(seconds string) Git {
	date := "@" + seconds + " +0000"
	return g.WithEnv("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
}
