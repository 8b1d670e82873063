package evidence

import (
	"net/url"
	"regexp"
	"testing"
)

func FuzzReference(f *testing.F) {
	for _, seed := range []string{
		"9FCEB02", "acme/web#12", "--upload-pack=x", "https://github.com/acme/web/commit/9fceb02", "https://github.com/acme/web/actions/runs/7/job/8",
		"https://github.com/acme/web/pull/1/../../../../other/repo/pull/2", "https://github.com/acme/web/actions/runs/7/attempts/2",
		"https://github.com/acme/web/pull/1/checks?check_run_id=8",
	} {
		f.Add(seed)
	}
	github, err := newGitHub("https://api.github.com", "", nil)
	if err != nil {
		f.Fatal(err)
	}
	l := lookup{github: github}
	l.repository.GitHub = "acme/web"
	hash := regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (reference, bool){l.parseCommit, l.parsePull, l.parseRun} {
			if ref, ok := parse(text); ok && (ref.number > 0) == hash.MatchString(ref.hash) {
				t.Fatalf("%q is read as %+v, which is not just a hash or a number", text, ref)
			}
		}
	})
}

func FuzzRemote(f *testing.F) {
	for _, seed := range []string{"https://bot:secret@example.com/web.git", "git@example.com:web.git", "../web", "HTTP://a@b@c/d@e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		plain := plainRemote(address, "/src/web")
		if parsed, err := url.Parse(plain); err == nil && isWeb(parsed) && parsed.User != nil {
			t.Fatalf("%q is recorded as %q, with its credential", address, plain)
		}
	})
}
