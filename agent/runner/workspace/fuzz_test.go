package workspace

import (
	"bufio"
	"strings"
	"testing"

	"delta/agent/runner/git"
)

func FuzzBundleHeader(f *testing.F) {
	f.Add("# v2 git bundle\n-" + strings.Repeat("a", 40) + " subject\n\nPACK")
	f.Add("# v3 git bundle\n@object-format=sha256\n---upload-pack=x\n\n")
	f.Fuzz(func(t *testing.T, bundle string) {
		needs, _ := readBundleHeader(bufio.NewReader(strings.NewReader(bundle)))
		for _, commit := range needs {
			if !git.IsHash(commit) {
				t.Errorf("git would be given %q for a commit", commit)
			}
		}
	})
}
