package docs_test

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// page is what a Markdown file links to, and the anchors that GitHub gives its headings.
type page struct{ links, anchors []string }

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func readPage(t *testing.T, name string) page {
	source, err := os.ReadFile(filepath.Join("..", name))
	if err != nil {
		t.Fatal(err)
	}
	var p page
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			title := notInAnchor.ReplaceAll(bytes.ToLower(node.Lines().Value(source)), nil)
			p.anchors = append(p.anchors, strings.ReplaceAll(string(title), " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return p
}

// What holds in the archive holds in the source tree too, which has the same files and more.
func TestEveryLinkInTheArchiveLeadsSomewhere(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "make", "--silent", "--no-print-directory", "-C", "..", "dist-docs").Output()
	if err != nil {
		t.Fatal(err)
	}
	files := strings.Fields(string(listing))
	pages := map[string]page{}
	for _, name := range files {
		if path.Ext(name) == ".md" {
			pages[name] = readPage(t, name)
		}
	}
	if len(pages["README.md"].links) == 0 {
		t.Fatal("the archive has no README that links to its pages")
	}
	for name, p := range pages {
		for _, link := range p.links {
			address, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
			}
			switch {
			case address.IsAbs():
			case !slices.Contains(files, target):
				t.Errorf("%s links to %s, which is not among the Makefile's DIST_DOCS", name, link)
			case address.Fragment != "" && !slices.Contains(pages[target].anchors, address.Fragment):
				t.Errorf("%s links to %s, which is no heading", name, link)
			}
		}
	}
}
