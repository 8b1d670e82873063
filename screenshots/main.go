// Command screenshots walks through the running demo, and draws each screen as a PNG. It needs rsvg-convert and the
// font DejaVu Sans Mono, and runs from the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/sync/errgroup"

	"delta/tui/virtual"
)

// shot is one picture: the keys that lead to it from the one before, and a text that shows it has loaded.
type shot struct{ name, keys, shows string }

// next moves down until a row shows the shot's text.
const next = "j"

const shiftTab = "\x1b[Z"

// walk is a run of the demo in one kind of terminal.
type walk struct {
	width, height int
	paper, ink    color.RGBA
	shots         []shot
}

var walks = []walk{
	{136, 42, color.RGBA{0x1a, 0x1b, 0x26, 0xff}, color.RGBA{0xc8, 0xd0, 0xf0, 0xff}, []shot{
		{"inbox", "g", "enter answer"},
		{"answer", virtual.Enter, "Write another answer"},
		{"", virtual.Escape, "enter answer"},
		{"", "/coupons" + virtual.Enter, "a review"},
		{"", virtual.Enter, "viewed"},
		{"review", "d", "since run 1"},
		{"", "a", "Accepted"},
		{"", virtual.Escape, "question"},
		{"landing", "3" + strings.Repeat(virtual.Tab, 4), "landed as"},
		{"", strings.Repeat(shiftTab, 4), "Made by"},
		{"", "2", "Held by"},
		{"", "jjj", "Held by"},
		{"leases", next, "Live output"},
		{"", "3", "Made by"},
		{"", "/label:ingress" + virtual.Enter, "outside text"},
		{"tasks", virtual.Escape, "blocked"},
		{"form", "n" + "Add rate limits to the search API" + virtual.Tab + "Allow **20** calls a second for each key.", "New task"},
		{"", virtual.Escape, "enter tree"},
		{"help", "?", "Whose words"},
		{"", virtual.Escape, "enter tree"},
		{"agents", "4", "added"},
		{"", "5", "Read by"},
		{"memory", "\x06", "Read by"}, // a page down, to one that later tasks have read
		{"", "6", "Runs"},
		{"rules", "j", "Runs"},
		{"", "1g" + virtual.Enter, "Write another answer"},
		{"", virtual.Enter, "Answered"},
		{"activity", "7/-read -state" + virtual.Enter, "median"},
	}},
	{80, 24, color.RGBA{0xfb, 0xfb, 0xfd, 0xff}, color.RGBA{0x2b, 0x2f, 0x3d, 0xff}, []shot{
		{"small-light", "g", "asked"},
		{"", "/coupons" + virtual.Enter, "a review"},
		{"review-small", virtual.Enter, "viewed"},
	}},
	{164, 36, color.RGBA{0x1a, 0x1b, 0x26, 0xff}, color.RGBA{0xc8, 0xd0, 0xf0, 0xff}, []shot{
		{"", "/login redirect" + virtual.Enter, "a review"},
		{"", virtual.Enter, "viewed"},
		{"review-wide", "]jjjjjjc" + "Does isOurs refuse //evil.example too?" + virtual.Enter, "1 draft"},
	}},
}

func main() {
	demo := flag.String("demo", "", "a built demo, instead of building one")
	folder := flag.String("to", "screenshots", "where the pictures go")
	flag.Parse()
	if err := run(*demo, *folder); err != nil {
		fmt.Fprintln(os.Stderr, "screenshots:", err)
		os.Exit(1)
	}
}

func run(demo, folder string) error {
	if demo == "" {
		demo = "bin/deltademo"
		if output, err := exec.Command("go", "build", "-o", demo, "./cmd/deltademo").CombinedOutput(); err != nil {
			return fmt.Errorf("building the demo: %w\n%s", err, output)
		}
	}
	var group errgroup.Group
	for _, w := range walks {
		group.Go(func() error {
			frames, err := w.capture(demo)
			for name, frame := range frames {
				err = errors.Join(err, w.draw(frame, filepath.Join(folder, name+".png")))
			}
			return err
		})
	}
	return group.Wait()
}

func (w walk) capture(demo string) (frames map[string][][]uv.Cell, err error) {
	const warmUp, beat = 8 * time.Second, 600 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	terminal, err := virtual.Open(w.width, w.height, w.paper)
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	command := exec.Command(demo)
	if err := terminal.Start(command); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, command.Process.Signal(syscall.SIGTERM), command.Wait()) }()
	if err := terminal.AwaitText(ctx, "question"); err != nil {
		return nil, err
	}
	time.Sleep(warmUp) // for the agents to get busy

	frames = map[string][][]uv.Cell{}
	for _, s := range w.shots {
		if err := terminal.Type(s.keys); err != nil {
			return frames, err
		}
		time.Sleep(beat)
		for ; s.keys == next && !strings.Contains(terminal.Text(), s.shows) && ctx.Err() == nil; time.Sleep(beat) {
			_ = terminal.Type(next) // the wait below reports a failure
		}
		if err := terminal.AwaitText(ctx, s.shows); err != nil {
			return frames, err
		}
		if s.name != "" {
			frames[s.name] = terminal.Cells()
		}
	}
	return frames, nil
}
