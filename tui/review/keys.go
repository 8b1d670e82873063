package review

import (
	"slices"

	"delta/tui/data"
	"delta/tui/logview"
	"delta/tui/widget"
)

func (v *view) Actions() []widget.Action {
	loaded := v.task != nil
	finished := loaded && data.IsFinished(&v.task.Task)
	acceptable := finished && data.IsAcceptable(&v.task.Task) && v.whole != nil && v.shown() != nil
	sinceLabel := "since last review"
	if v.showsSince {
		sinceLabel = "whole change"
	}
	commentLabel := "comment"
	if v.draftHere() >= 0 {
		commentLabel = "edit the draft"
	}
	verdicts := []widget.Action{
		widget.Key("r", "reload", v.reload).If(v.outdated || v.err != nil),
		widget.WriteKey("a", "accept", v.accept).Deliberate().If(acceptable),
		widget.WriteKey("b", "send back", v.sendBack).If(finished),
		widget.Key("d", sinceLabel, v.switchSince).If(v.sinceRun() > 0 && v.whole != nil),
		widget.WriteKey("c", commentLabel, v.writeComment).If(finished && v.hasRows()),
		widget.WriteKey("x", "drop the draft", v.dropDraft).If(v.draftHere() >= 0),
	}
	elsewhere := []widget.Action{
		widget.Key("i", "details", v.openDetails).If(loaded),
		widget.Key("l", "the run's log", func() { logview.Open(v.host, v.id, v.run().Number) }).If(loaded && len(v.task.Runs) > 0).Unlisted(),
		widget.Key("C", "the check's output", v.openCheckLog).If(v.check() != nil).Unlisted(),
		widget.Key("p", "diff in $PAGER", v.openPager).If(v.hasRows()).Unlisted(),
		widget.WriteKey("!", "shell in its workspace", func() { OpenShell(v.host, v.task) }).If(loaded && len(v.task.Runs) > 0).Unlisted(),
	}
	reading := v.readingKeys()
	for i := range reading {
		reading[i] = reading[i].If(v.hasRows())
	}
	return slices.Concat(verdicts, reading, elsewhere)
}

func (v *view) readingKeys() []widget.Action {
	const farthest = 1 << 30
	searching := v.search.Text != ""
	keys := []widget.Action{
		widget.Key("n", "next match", func() { v.find(1) }).If(searching),
		widget.Key("N", "previous match", func() { v.find(-1) }).If(searching).Unlisted(),
		widget.Key("tab", "next file", func() { v.nextFile(1) }),
		widget.Key("shift+tab", "previous file", func() { v.nextFile(-1) }).Unlisted(),
		widget.Key("]", "next hunk", func() { v.nextHunk(1) }),
		widget.Key("[", "previous hunk", func() { v.nextHunk(-1) }).Unlisted(),
		widget.Key("}", "next comment", func() { v.nextComment(1) }).Unlisted(),
		widget.Key("{", "previous comment", func() { v.nextComment(-1) }).Unlisted(),
		widget.Key("f", "files", v.chooseFile),
		widget.Key("F", "file list on or off", func() { v.sidebarSwitched = !v.sidebarSwitched }).Unlisted(),
		widget.Key("v", "select lines", v.switchSelecting),
		widget.Key("e", "more context", func() { v.expand(moreContext) }),
		widget.Key("E", "the whole file", func() { v.expand(allContext) }).Unlisted(),
		widget.Key("enter", "open a fold or gap", v.openRow).Unlisted(),
		widget.Key("o", "fold or unfold", v.fold).Unlisted(),
		widget.Key("m", "mark as viewed", v.markViewed).Unlisted(),
		widget.Key("s", "side by side", func() { v.pairingSwitched = !v.pairingSwitched }).Unlisted(),
		widget.Key("left", "the old side", func() { v.onOldSide = true }).Unlisted(),
		widget.Key("right", "the new side", func() { v.onOldSide = false }).Unlisted(),
		widget.Key("y", "copy the place", func() { v.host.Copy(v.selectedLines().Place()) }).Unlisted(),
		widget.Key("g", "to the top", func() { v.step(-farthest) }).Or("home").Unlisted(),
		widget.Key("G", "to the end", func() { v.step(farthest) }).Or("end").Unlisted(),
	}
	return append(keys, widget.ScrollKeys(v.bodyHeight, v.step, v.Scroll)...)
}
