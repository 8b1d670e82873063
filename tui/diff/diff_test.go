package diff_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"delta/tui/diff"
)

func equal[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Fatalf("%s (-want +got):\n%s", what, difference)
	}
}

const kinds = `diff --git a/old.go b/new.go
similarity index 100%
rename from old.go
rename to new.go
diff --git a/link b/link
new file mode 120000
index 0000000..1111111
--- /dev/null
+++ b/link
@@ -0,0 +1 @@
+/etc/passwd
\ No newline at end of file
diff --git a/lib b/lib
index 1111111..2222222 160000
--- a/lib
+++ b/lib
@@ -1 +1 @@
-Subproject commit 1111111
+Subproject commit 2222222
diff --git "a/caf\303\251.txt" "b/caf\303\251.txt"
deleted file mode 100644
index 1111111..0000000
--- "a/caf\303\251.txt"
+++ /dev/null
@@ -1 +0,0 @@
-diff --git a/x b/x
diff --git a/mine.go b/mine.go
index 1111111..2222222 100644
--- a/mine.go
+++ b/mine.go
@@ -1 +1,2 @@
+// Code generated. DO NOT EDIT.
 package mine
diff --git a/made.go b/made.go
index 1111111..2222222 100644
--- a/made.go
+++ b/made.go
@@ -1 +1,2 @@
 // Code generated. DO NOT EDIT.
+package made
diff --git a/cut.go b/cut.go
--- a/cut.go
+++ b/cut.go
@@ -1,5 +1,5 @@
-a`

func TestEachKindOfFileIsNamed(t *testing.T) {
	files, preamble := diff.Parse("commit 1234\n" + kinds)
	var got []string
	for _, f := range files {
		got = append(got, fmt.Sprint(f.Path, " ", f.Notes(), f.Bulk()))
	}
	equal(t, "the preamble", preamble, "commit 1234\n")
	equal(t, "the files", got, []string{
		"new.go [renamed from old.go]", "link [new symbolic link]", "lib [submodule]", "café.txt [deleted]",
		"mine.go []", "made.go []generated", "cut.go [shown as it came]",
	})
}

func TestChangedWordsAndColours(t *testing.T) {
	removed, added := diff.ChangedWords("\treturn cents * 10", "\treturn cents * perEuro")
	equal(t, "the words", [][]diff.Span{removed, added}, [][]diff.Span{{{From: 19, To: 21}}, {{From: 19, To: 26}}})
	removed, _ = diff.ChangedWords("return total", "panic(err)")
	equal(t, "the words of unlike lines", removed, nil)

	classes := diff.Classify(t.Context(), "a.go", []diff.Line{{Kind: diff.Removed, Text: "/* x"}, {Kind: diff.Added, Text: "if 1"}})
	equal(t, "the added line", classes[1], []diff.Class{diff.Keyword, diff.Keyword, diff.Ordinary, diff.Literal})
}

func TestExpandingGivesGitsOwnDiffOfTheWholeFile(t *testing.T) {
	folder := t.TempDir()
	gitDiff := func(t *rapid.T, context string) *diff.File {
		command := exec.Command("git", "diff", "--no-index", "--no-color", "--no-ext-diff", context, "a", "b")
		command.Dir = folder
		output, _ := command.Output() // it exits with 1 where they differ
		return diff.ParseFile(string(output))
	}
	numbers := func(f *diff.File) (all []string) {
		for _, line := range f.Lines {
			all = append(all, fmt.Sprint(line.Kind, line.Old, line.New, line.Text))
		}
		return all
	}
	for seed := range 12 {
		rapid.Custom(func(t *rapid.T) bool {
			var before []string
			for i := range 80 {
				before = append(before, fmt.Sprintln("line", i))
			}
			after := slices.Clone(before)
			for _, at := range rapid.SliceOfN(rapid.IntRange(0, 79), 1, 5).Draw(t, "edits") {
				after[at] = rapid.SampledFrom([]string{"", "other\n", after[at] + "more\n"}).Draw(t, "edit")
			}
			equal(t, "writing", os.WriteFile(filepath.Join(folder, "a"), []byte(strings.Join(before, "")), 0o600), nil)
			equal(t, "writing", os.WriteFile(filepath.Join(folder, "b"), []byte(strings.Join(after, "")), 0o600), nil)
			short, whole := gitDiff(t, "-U3"), gitDiff(t, "-U1000")
			equal(t, "a first step", short.Expand(whole.Text(), 4), nil)
			equal(t, "the rest", short.Expand(whole.Text(), 1000), nil)
			equal(t, "the lines", numbers(short), numbers(whole))
			return true
		}).Example(seed)
	}
}

func FuzzNothingIsLeftOut(f *testing.F) {
	f.Add(kinds, 7)
	f.Add("diff --git \n+++ 0\n--- 0\n+++", 1)
	f.Add("diff --git \n--- 0\n+++ 0\n@@ -0 +3 @@\n-\n+\n", 38) // one line past the whole file
	f.Add("diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -9 +9 @@\n-\x1b\u202e\n+\xff\n+beyond the hunk\n", 1)
	f.Fuzz(func(t *testing.T, text string, pieceSize int) {
		files, joined := diff.Parse(text)
		for _, file := range files {
			joined += file.Source
			for _, line := range file.Lines {
				if shown := diff.Show(line.Text).Text; strings.ContainsFunc(shown, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
					t.Errorf("%q is not harmless", shown)
				}
			}
			if added := strings.Count(file.Source, "\n+") - strings.Count(file.Source, "\n+++ "); file.Added < added {
				t.Errorf("%d of %d added lines are shown of %q", file.Added, added, file.Source)
			}
			_ = file.Expand([]string{"a", "b"}, 1)
		}
		equal(t, "the parts", joined, text)

		var streamed string
		splitter := diff.Splitter{Each: func(part string) { streamed += part }}
		for piece := range slices.Chunk([]byte(text), max(pieceSize, 1)) {
			_, _ = splitter.Write(piece)
		}
		splitter.Flush()
		equal(t, "the streamed parts", streamed, text)
	})
}
