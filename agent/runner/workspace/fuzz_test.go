package workspace

import (
	"bufio"
	"slices"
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

func FuzzASurveyGivesOnlyHashesForCommits(f *testing.F) {
	hash := strings.Repeat("a", 40)
	f.Add("folder /w/.git\nhead " + hash + "\ndate \ntip " + hash + " the branch x\nremote --all\nmerging " + hash + "\n")
	f.Fuzz(func(t *testing.T, printed string) {
		found := parseSurvey(printed)
		commits := slices.Concat(found.remotes, found.merging, including(nil, found.head))
		for _, held := range found.tips {
			commits = append(commits, held.commit)
		}
		for _, commit := range commits {
			if !git.IsHash(commit) {
				t.Errorf("git would be given %q for a commit", commit)
			}
		}
	})
}

func FuzzAnIndexKeepsAnyFilesName(f *testing.F) {
	f.Add("H 100644 b 0\tother", "a\tb 2\nc")
	f.Fuzz(func(t *testing.T, before, name string) {
		if strings.Contains(name, "\x00") {
			t.Skip()
		}
		entries := parseIndex(before + "\x00h 100644 blob 0\t" + name + "\x00")
		if entries.blobs[name] != "blob" || !slices.Contains(entries.assumed, name) {
			t.Errorf("%q is lost in %+v", name, entries)
		}
	})
}

func FuzzACommonFolderHoldsItsFiles(f *testing.F) {
	f.Add("build/a/x", "build/ab/")
	f.Add("/", "a")
	f.Fuzz(func(t *testing.T, first, second string) {
		folder := commonFolder([]string{first, second})
		if !strings.HasPrefix(first, folder) || !strings.HasPrefix(second, folder) {
			t.Errorf("%q does not hold both %q and %q", folder, first, second)
		}
	})
}
