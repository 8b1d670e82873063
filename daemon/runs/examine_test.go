package runs

import (
	"testing"
)

func FuzzADiffNamesTheSameFilesHoweverItIsCut(f *testing.F) {
	const diff = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-diff --git a/b b/b\n+b\ndiff --git a/c b/d\nrename from c\nrename to d\n"
	for cut := range len(diff) {
		f.Add([]byte(diff[:cut]), []byte(diff[cut:]))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var whole, cut fileHeaders
		whole.read([]byte(string(first) + string(second)))
		cut.read(first)
		cut.read(second)
		if whole.text.String() != cut.text.String() {
			t.Errorf("whole, the headers are %q; cut, %q", &whole.text, &cut.text)
		}
		_, _ = cut.files() // may refuse, and must not panic
	})
}
