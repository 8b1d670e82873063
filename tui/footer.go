package tui

import (
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/spinner"

	"delta/tui/look"
)

const spinnerStep = 100 * time.Millisecond

// footer is one line, unless a message needs more.
func (r *root) footer() []look.Line {
	if r.filter.Focused() {
		return []look.Line{r.filterLine()}
	}
	status := r.status()
	if status.Width() > r.width/2 {
		return wrapMessage(status, r.width)
	}
	if status == "" && r.nav.full() == nil {
		status = r.figures()
	}
	hints := r.hints(r.width - status.Width() - 3)
	return []look.Line{look.Spread(" "+hints, status+" ", r.width)}
}

func (r *root) status() look.Line {
	now := time.Now()
	if r.session.Busy() {
		frames := spinner.Line.Frames
		step := now.UnixMilli() / spinnerStep.Milliseconds()
		return look.Accent.Text(frames[step%int64(len(frames))] + " Sending…")
	}
	return r.message.If(now.Before(r.messageUntil))
}

func wrapMessage(message look.Line, width int) []look.Line {
	const maxLines = 4
	lines := message.Wrap(width - 2)
	lines = lines[:min(len(lines), maxLines)]
	for i, line := range lines {
		lines[i] = (" " + line).Fit(width)
	}
	return lines
}

func (r *root) filterLine() look.Line {
	hint := look.Muted.Text(r.nav.rows().SearchHint).Cut(r.width*2/3).If(r.nav.full() == nil) + " "
	r.filter.Width = max(r.width-hint.Width()-5, 1)
	return look.Spread(look.Warn.Text(" / ")+look.FromView(r.filter.View())[0], hint, r.width)
}

func (r *root) figures() look.Line {
	var today look.Line
	if activity := &r.session.Stats.Activity; r.wide() && activity.Loaded {
		today = look.Muted.Text(look.Comma(activity.Value.FinishedToday)+" done today ") + look.Good.Sparkline(activity.Value.Finished, 10)
	}
	return look.Join("  ", look.Notice.Text(" read-only ").If(r.session.ReadOnly()), today)
}

// hints shows as many keys as fit. The last, which leads to the help, always does.
func (r *root) hints(width int) look.Line {
	if r.dialogs.IsOpen() {
		return ""
	}
	var hints []look.Line
	if r.nav.reading || r.nav.zoomed || r.nav.isPushed() || r.nav.full() != nil {
		hints = append(hints, look.Hint("esc", "back"))
	}
	keys := r.keyMap()
	for _, action := range slices.Concat(keys.section, keys.general) {
		if !action.Disabled && !action.Secondary {
			hints = append(hints, action.Hint())
		}
	}
	for len(hints) > 1 && look.Join("  ", hints...).Width() > width {
		hints = slices.Delete(hints, len(hints)-2, len(hints)-1)
	}
	return look.Join("  ", hints...)
}
