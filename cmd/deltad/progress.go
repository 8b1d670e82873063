package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// meter is a progress bar on standard error, where that is a terminal.
type meter struct {
	doing string
	bar   *progressbar.ProgressBar
	total int64
}

func (m *meter) show(done, total int64) {
	if m.total != total && total > 0 {
		m.clear()
		m.total = total
		if isTerminal(os.Stderr) {
			m.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(m.doing),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true))
		}
	}
	if m.bar != nil {
		_ = m.bar.Set64(done) // a bar that cannot be drawn stops no job
	}
}

func (m *meter) clear() {
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	m.bar = nil
	m.total = 0
}
