// Package outline reads a plan from Markdown, as people and models write it. docs/plans.md has the format.
package outline

import (
	"cmp"
	"slices"

	"delta/protocol"
)

// Outline is a plan whose parts have been found, and do not wait for each other in a circle.
type Outline struct {
	Parent Item
	Parts  []Item
}

// Item is the parent or a part. Lines are counted from 1.
type Item struct {
	Title       string
	Description string
	Priority    int
	Line        int
	After       []int // indexes of Parts
	AfterTasks  []TaskReference

	afterLines []int // where each of After is named
}

// TaskReference names a task that exists, such as #41.
type TaskReference struct {
	Number int64
	Line   int
}

// none is the index of no part.
const none = -1

// maxLinks bounds the dependencies of a whole plan, as a short range can stand for many.
const maxLinks = 50_000

// refuse takes a line that is counted from 0.
func refuse(line int, format string, args ...any) error {
	return protocol.Locate(protocol.Invalid.Errorf(format, args...), "line %d", line+1)
}

// Parse reads a plan. fallbackTitle is for one that has no title of its own. An error names the line that is wrong.
func Parse(markdown, fallbackTitle string) (Outline, error) {
	lines := splitLines(markdown)
	if len(lines) > maxLines {
		return Outline{}, protocol.Invalid.Errorf("the plan has %d lines; at most %d are allowed, so split it", len(lines), maxLines)
	}
	clearFence(lines)
	matterTitle := clearFrontMatter(lines)
	d := parseBlocks(lines)
	if err := d.checkClosed(); err != nil {
		return Outline{}, err
	}
	sections, err := d.sections()
	if err != nil {
		return Outline{}, err
	}
	plan, parts := sections[0], sections[1:]
	if len(parts) > protocol.MaxPlanParts {
		return Outline{}, protocol.Invalid.Errorf("the plan has %d parts; at most %d are allowed, so split it", len(parts), protocol.MaxPlanParts)
	}
	r := newReader(d, parts)
	if r.kept == 0 {
		return Outline{}, noParts(len(parts))
	}
	plan.title = cmp.Or(plan.title, matterTitle, fallbackTitle)
	if isBlank(plan.title) {
		return Outline{}, protocol.Invalid.Errorf("the plan has no title; begin it with a line such as: # Coupons")
	}
	return r.outline(plan, parts)
}

func noParts(ticked int) error {
	if ticked > 0 {
		return protocol.Invalid.Errorf("every part of the plan is ticked, so nothing is left to do")
	}
	return protocol.Invalid.Errorf("the plan has no parts; give each a ## heading, or make them the items of a list")
}

// reader turns sections into items.
type reader struct {
	document *document
	names    *names
	index    []int // of each part among those that are not ticked, or none
	kept     int
	links    int // that have been named so far, repeats too
}

func newReader(d *document, parts []*section) *reader {
	r := &reader{document: d, names: newNames(parts), index: make([]int, len(parts))}
	for i, part := range parts {
		r.index[i] = none
		if !part.ticked {
			r.index[i] = r.kept
			r.kept++
		}
	}
	return r
}

func (r *reader) outline(plan *section, parts []*section) (Outline, error) {
	parent, err := r.item(plan, protocol.DefaultPriority)
	if err != nil {
		return Outline{}, err
	}
	if len(parent.After) > 0 {
		return Outline{}, refuse(parent.afterLines[0]-1, "the whole plan cannot come after one of its parts; put this line under a part")
	}
	var items []Item
	for _, part := range parts {
		if part.ticked {
			continue
		}
		item, err := r.item(part, parent.Priority)
		if err != nil {
			return Outline{}, err
		}
		// What the whole plan comes after holds back the parts with which it starts.
		if len(item.After) == 0 {
			if err := r.countLinks(len(parent.AfterTasks), part.line); err != nil {
				return Outline{}, err
			}
			for _, named := range parent.AfterTasks {
				item.addTask(named)
			}
		}
		if len(item.After)+len(item.AfterTasks) > protocol.MaxDependencies {
			return Outline{}, refuseTooMany(part.line)
		}
		items = append(items, item)
	}
	parent.AfterTasks = nil
	return Outline{Parent: parent, Parts: items}, checkCycles(items)
}

func (r *reader) item(s *section, priority int) (Item, error) {
	item := Item{Title: s.title, Description: r.document.readBody(s, r.names), Priority: priority, Line: s.line + 1}
	err := cmp.Or(
		protocol.RequireText("the title", item.Title, protocol.MaxContent),
		protocol.CheckText("the description", item.Description, protocol.MaxDescription))
	if err != nil {
		return Item{}, protocol.Locate(err, "line %d", item.Line)
	}
	for _, f := range s.fields {
		if f.isPriority {
			item.Priority, err = readPriority(f)
		} else {
			err = r.addAfter(&item, f)
		}
		if err != nil {
			return Item{}, err
		}
	}
	return item, nil
}

func (r *reader) addAfter(item *Item, f field) error {
	references, err := r.names.resolve(f)
	if err != nil {
		return err
	}
	if err := r.countLinks(len(references), f.line); err != nil {
		return err
	}
	for _, named := range references {
		if named.part == none {
			item.addTask(TaskReference{Number: named.task, Line: f.line + 1})
			continue
		}
		// A part that is ticked is done, so nothing waits for it.
		if index := r.index[named.part]; index != none && !slices.Contains(item.After, index) {
			item.After = append(item.After, index)
			item.afterLines = append(item.afterLines, f.line+1)
		}
	}
	if len(item.After)+len(item.AfterTasks) > protocol.MaxDependencies {
		return refuseTooMany(f.line)
	}
	return nil
}

func (r *reader) countLinks(more, line int) error {
	r.links += more
	if r.links > maxLinks {
		return refuse(line, "the plan has more than %d dependencies by here; name only the parts that come right before", maxLinks)
	}
	return nil
}

func (i *Item) addTask(named TaskReference) {
	if !slices.ContainsFunc(i.AfterTasks, func(other TaskReference) bool { return other.Number == named.Number }) {
		i.AfterTasks = append(i.AfterTasks, named)
	}
}
