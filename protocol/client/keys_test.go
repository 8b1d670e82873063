package client_test

import (
	"maps"
	"os"
	"runtime"
	"strings"
	"testing"

	"delta/protocol/client"
)

func TestNoKeyIsLostToAnotherOfTheSameName(t *testing.T) {
	home := client.Home(t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct{ agent, key, earlier string }{
		{"api", "local", ""},
		{"API", "staging", home.Path("keys", "api.key.old")},
		{"api", "production", home.Path("keys", "api.key.old.2")},
		{"web", "renamed", ""},
		{"ops", "removed", ""},
	} {
		saved, err := home.SaveKey(step.agent, step.key)
		must(err)
		if want := (client.SavedKey{Path: home.KeyFile(step.agent), Earlier: step.earlier}); saved != want {
			t.Errorf("saving %s gave %+v, want %+v", step.key, saved, want)
		}
	}
	for _, names := range [][2]string{{"web", "api"}, {"api", "API"}, {"keyless", "api"}} {
		_, err := home.RenameKey(names[0], names[1])
		must(err)
	}
	must(home.RetireKey("ops"))
	must(home.RetireKey("keyless"))

	files, err := os.ReadDir(home.Path("keys"))
	must(err)
	got := map[string]string{}
	for _, file := range files {
		content, err := os.ReadFile(home.Path("keys", file.Name()))
		must(err)
		got[file.Name()] = strings.TrimSpace(string(content))
		info, err := file.Info()
		must(err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has the mode %v", file.Name(), info.Mode())
		}
	}
	want := map[string]string{
		"api.key": "renamed", "api.key.old": "local", "api.key.old.2": "staging", "api.key.old.3": "production", "ops.key.old": "removed",
	}
	if !maps.Equal(got, want) {
		t.Errorf("the folder holds %v, want %v", got, want)
	}
}
