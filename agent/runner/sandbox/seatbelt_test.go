//go:build unix

package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestTheMacProfileLetsTheDeeperPathDecide(t *testing.T) {
	const odd = `/Users/a/x") (allow default) ("`
	args := seatbeltArgs(&view{
		rules:   map[string]access{"/Users/a/repo/.git/objects": readable, odd: writable, "/Users/a/repo": hidden, "/private/tmp": private},
		sockets: []string{"/Users/a/run/deltad.sock"},
	})
	profile := args[len(args)-1]
	want := []string{
		"-D", "P0=/Users/a/repo", "-D", "P1=/Users/a/repo/.git/objects", "-D", "P2=" + odd, "-D", "P3=/private/tmp",
		"-D", "P4=/Users/a/run/deltad.sock", "-D", "P5=/private/var/run/mDNSResponder", "-p",
	}
	if !slices.Equal(args[:len(args)-1], want) {
		t.Errorf("the arguments are %q", args[:len(args)-1])
	}
	rest := profile
	for _, rule := range []string{
		"(deny default)",
		`(deny file-read-data file-read-xattr file-write* network-bind network-outbound (subpath (param "P0")))`,
		`(allow file-read-data file-read-xattr (subpath (param "P1")))`,
		`(deny file-write* network-bind network-outbound (subpath (param "P1")))`,
		`(allow file-read-data file-read-xattr file-write* network-bind network-outbound (subpath (param "P2")))`,
		`(allow network-outbound (literal (param "P4")))`,
	} {
		_, after, found := strings.Cut(rest, rule)
		if !found {
			t.Fatalf("%s is missing or out of order in\n%s", rule, profile)
		}
		rest = after
	}
	if strings.Contains(profile, "/Users") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile holds a path, or is unbalanced:\n%s", profile)
	}
}
