package sandbox

import (
	"strings"
	"testing"
)

var scrubbed = map[string]string{
	"export A_TOKEN=abc; cd x\r\n":                  "export A_TOKEN=\"\"; cd x\r\n",
	`export A_TOKEN="$(pass show a)"`:               `export A_TOKEN="$(pass show a)"`,
	`[ "$A_TOKEN" = x ] && EDITOR=vi`:               `[ "$A_TOKEN" = x ] && EDITOR=vi`,
	"npmAuthToken: abc\nnodeLinker: pnp":            "npmAuthToken: \"\"\nnodeLinker: pnp",
	"set -gx API_KEY abc\nset -gx EDITOR vi":        "set -gx API_KEY \"\"\nset -gx EDITOR vi",
	"<id>a</id><password>abc</password>":            "<id>a</id><password></password>",
	"index-url = https://a:b@example.com/simple":    "index-url = https://example.com/simple",
	"\textraHeader = Authorization: Basic YTpiYw==": "\textraHeader = Authorization: ",
	"[url \"ssh://git@example.com/\"]":              "[url \"ssh://git@example.com/\"]",
	"always-auth=true":                              "always-auth=true",
}

func TestOnlyCredentialsAreScrubbed(t *testing.T) {
	for text, want := range scrubbed {
		if got := scrub(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func FuzzScrub(f *testing.F) {
	for text := range scrubbed {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := scrub(text + "\n\nA_TOKEN=hunter2\n"); strings.HasSuffix(got, "hunter2\n") {
			t.Errorf("a token is left in %q", got)
		}
	})
}
