package credential_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"delta/protocol/credential"
)

func FuzzMask(f *testing.F) {
	for _, seed := range []string{"password: \"", "postgres://a:b@c", "-----BEGIN PRIVATE KEY-----\n", "Authorization: Bearer ", "İ TOKEN="} {
		f.Add(seed, "\\n")
	}
	key := "ghp_" + strings.Repeat("a1B2", 9)
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + " " + key + " " + after
		masked, kinds := credential.Mask(text)
		if strings.Count(masked, key) > strings.Count(before+after, key) || len(kinds) == 0 || utf8.ValidString(text) && !utf8.ValidString(masked) {
			t.Fatalf("%q is masked as %q (%v)", text, masked, kinds)
		}
	})
}
