package runs

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"delta/protocol"
	"delta/protocol/credential"
	"delta/store"
)

// examineDiff fills in what the daemon sees for itself in a change's diff.
func examineDiff(r *store.Reader, t *store.Task, run *store.Run, change *store.Change) error {
	if change.DiffPieces == 0 {
		return nil
	}
	digest := sha256.New()
	var headers fileHeaders
	for piece := 1; piece <= change.DiffPieces; piece++ {
		data, err := ReadPiece(r, run, protocol.DiffPart, piece)
		if err != nil {
			return err
		}
		digest.Write(data)
		headers.read(data)
		for _, found := range credential.Find(string(data)) {
			if !slices.Contains(change.Credentials, found.Kind) {
				change.Credentials = append(change.Credentials, found.Kind)
			}
		}
	}
	change.DiffDigest = hex.EncodeToString(digest.Sum(nil))

	settings, err := r.ProjectSettings(t.Project)
	if err != nil {
		return err
	}
	var commands string
	if settings != nil {
		commands = settings.Setup + " " + settings.Check
	}
	files, err := headers.files()
	if err != nil {
		return protocol.Invalid.Errorf("the diff is not one of git's: %v", err)
	}
	for _, file := range files {
		name := cmp.Or(file.NewName, file.OldName)
		if len(change.Paths) < protocol.MaxChangeNotes {
			change.Paths = append(change.Paths, protocol.Storable(name))
		}
		if (decidesCheck(file.OldName, commands) || decidesCheck(file.NewName, commands)) && len(change.TouchesChecks) < protocol.MaxChangeNotes {
			change.TouchesChecks = append(change.TouchesChecks, protocol.Storable(name))
		}
	}
	return nil
}

// fileHeaders collects the lines of a diff that name its files, so that a large one need not be held whole.
type fileHeaders struct {
	text     bytes.Buffer
	inHeader bool
	midLine  bool   // the last piece ended within a line
	start    []byte // of a line, too short yet to tell what the line is
}

func (h *fileHeaders) read(piece []byte) {
	for line := range bytes.Lines(piece) {
		if len(h.start) > 0 {
			line = append(h.start, line...)
			h.start = nil
		}
		if !h.midLine && len(line) < len("GIT binary patch") && !bytes.HasSuffix(line, []byte("\n")) {
			h.start = bytes.Clone(line)
			return
		}
		switch {
		case h.midLine:
		case bytes.HasPrefix(line, []byte("diff --git ")):
			h.inHeader = true
		case bytes.HasPrefix(line, []byte("@@")), bytes.HasPrefix(line, []byte("GIT binary patch")), bytes.HasPrefix(line, []byte("Binary files ")):
			h.inHeader = false
		}
		if h.inHeader {
			h.text.Write(line)
		}
		h.midLine = !bytes.HasSuffix(line, []byte("\n"))
	}
}

func (h *fileHeaders) files() ([]*gitdiff.File, error) {
	if h.inHeader {
		h.text.Write(h.start)
	}
	files, _, err := gitdiff.Parse(&h.text)
	return files, err
}

// checkFiles matches, in lower case, the usual names of tests, of their data and of what runs them.
var checkFiles = sync.OnceValue(func() *regexp.Regexp {
	folders := `tests?|specs?|__tests__|__snapshots__|testdata|fixtures|e2e|\.ci|ci|\.circleci|\.buildkite|\.github/(workflows|actions)`
	names := `test_[^/]*|[^/]*[._-](test|spec)s?\.[^/]*|tests?\.[^/]*|[^/]*\.snap|conftest\.py|` +
		`(gnu)?makefile|[^/]*\.mk|justfile|taskfile\.ya?ml|jenkinsfile|\.gitlab-ci\.yml|\.travis\.yml|azure-pipelines\.yml|` +
		`package\.json|pyproject\.toml|pytest\.ini|tox\.ini|setup\.cfg|noxfile\.py|(jest|vitest|playwright|eslint)\.config\.[^/]*|` +
		`\.mocharc[^/]*|\.eslintrc[^/]*|\.golangci\.[^/]*|\.worktreeinclude`
	return regexp.MustCompile(`(^|/)((` + folders + `)/|(` + names + `)$)`)
})

// decidesCheck reports whether changing a file could make a check pass that should not.
func decidesCheck(file, commands string) bool {
	if file == "" {
		return false
	}
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if checkFiles().MatchString(strings.ToLower(file)) || strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests") {
		return true
	}
	words := strings.FieldsFunc(commands, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>='\"", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		named := path.Clean(word)
		return file == named || strings.HasSuffix(file, "/"+named) && named != word
	})
}
