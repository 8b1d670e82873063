package sandbox

import (
	"strings"
	"testing"
	"unicode"
)

func FuzzDenials(f *testing.F) {
	f.Add("touch: cannot touch '/usr/a b': Read-only file system")
	f.Add("EROFS /usr/\x1b[2J\nopen /etc/../usr/$(x): operation not permitted")
	policy := Policy{Dir: f.TempDir()}
	f.Fuzz(func(t *testing.T, output string) {
		for _, denial := range policy.Denials(output) {
			if denial.Value == "" || strings.HasPrefix(denial.Value, "-") || strings.ContainsFunc(denial.String(), unicode.IsControl) {
				t.Errorf("the advice is %q", denial)
			}
		}
	})
}
