package tui_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/tui"
)

var update = flag.Bool("update", false, "write the golden frames again")

func TestGoldenFrames(t *testing.T) {
	t.Parallel()
	for _, size := range [][2]int{{80, 24}, {200, 60}} {
		t.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(t *testing.T) {
			t.Parallel()
			d := Start(t)
			newOffice(d)
			p := watch(d, size[0], size[1])
			for i, screen := range tui.Screens() {
				p.types(strconv.Itoa(i + 1))
				p.seesGolden(fmt.Sprintf("testdata/%s-%dx%d.txt", strings.ToLower(screen.Name), size[0], size[1]))
			}
		})
	}
}

var temporaryFolder = regexp.MustCompile(`(repository changed) [^│]*`)

// frame is the screen without the one text that differs between runs.
func (p person) frame() string { return temporaryFolder.ReplaceAllString(p.Text(), "$1 ") + "\n" }

func (p person) seesGolden(path string) {
	p.t.Helper()
	if *update {
		time.Sleep(2 * time.Second) // with no frame to wait for, time must tell that all has loaded
		Must(p.t, os.WriteFile(path, []byte(p.frame()), 0o644))
	}
	golden, err := os.ReadFile(path)
	if err != nil {
		p.t.Fatalf("%v (go test ./tui -run Golden -update writes it)", err)
	}
	if p.Await(p.patience(), func() bool { return p.frame() == string(golden) }) != nil {
		Equal(p.t, path+" (go test ./tui -run Golden -update writes it again)", strings.Split(p.frame(), "\n"), strings.Split(string(golden), "\n"))
	}
}

// seesWholeFrame waits until the header is on top, and every row of the panes has its borders at both edges.
func (p person) seesWholeFrame() {
	p.t.Helper()
	p.until(func() bool {
		rows := p.Cells()
		for _, row := range rows[1 : len(rows)-1] {
			if !strings.ContainsAny(row[0].Content, "╭│╰") || !strings.ContainsAny(row[len(row)-1].Content, "╮│╯") {
				return false
			}
		}
		return strings.Contains(strings.SplitN(p.Text(), "\n", 2)[0], "1 Inbox")
	})
}
