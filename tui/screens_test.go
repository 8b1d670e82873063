package tui_test

import (
	"os"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/tui"
)

func TestEveryScreenHasATab(t *testing.T) {
	t.Parallel()
	folders, err := os.ReadDir("screens")
	Must(t, err)
	screens := tui.Screens()
	if len(screens) != len(folders) {
		t.Errorf("tui/screens has %d packages, but newScreens in tui/screens.go returns %d screens", len(folders), len(screens))
	}
	if len(screens) > 9 {
		t.Errorf("there are %d screens, but only the keys 1 to 9; make one a section of another", len(screens))
	}
}

func TestNoKeyHasTwoMeanings(t *testing.T) {
	t.Parallel()
	Must(t, tui.CheckKeys())
}

func TestEverySectionLoadsAndFits(t *testing.T) {
	t.Parallel()
	for name, fill := range map[string]func(*Daemon){"empty": func(*Daemon) {}, "hostile": fillWithHostileText} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := Start(t)
			fill(d)
			p := watch(d, 120, 30)
			for _, screen := range tui.Screens() {
				for _, section := range screen.Sections {
					title := "╭─ " + section
					if len(screen.Sections) > 1 {
						title = "▸" + section
					}
					p.until(func() bool { return strings.Contains(p.Text(), title) && !strings.Contains(p.Text(), "Loading…") })
					p.seesWholeFrame()
					Lacks(t, p.Text(), "◆ boss answered", "┃")
					p.types(tab)
				}
			}
			p.gotOnlyTheConsolesOwnSequences()
		})
	}
}
