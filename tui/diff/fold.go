package diff

import (
	"regexp"
	"strings"
	"sync"
)

var lockFiles = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\.lock|\.lockfile|[-.]lock\.(json|ya?ml|hcl)|(^|/)(go\.sum|go\.work\.sum|npm-shrinkwrap\.json|Package\.resolved))$`)
})

var generatedFiles = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|/)(vendor|node_modules)/|(\.min\.(js|css)|\.(js|css)\.map|\.pb\.(go|cc|h)|_pb2(_grpc)?\.py|[._]generated\.\w+)$`)
})

// Bulk says why a file is seldom worth reading: "binary", "lock file" or "generated". It is empty for source.
func (f *File) Bulk() string {
	switch {
	case f.Binary:
		return "binary"
	case lockFiles().MatchString(f.Path):
		return "lock file"
	case generatedFiles().MatchString(f.Path), f.wasMarkedGenerated():
		return "generated"
	}
	return ""
}

// wasMarkedGenerated heeds only a mark that the base has too. Else an agent could fold its own code away with a comment.
func (f *File) wasMarkedGenerated() bool {
	const firstLines = 5
	for _, line := range f.Lines[:min(len(f.Lines), firstLines)] {
		hasMark := strings.Contains(line.Text, "DO NOT EDIT") || strings.Contains(line.Text, "@generated")
		if line.Kind == Context && line.Old > 0 && hasMark {
			return true
		}
	}
	return false
}
