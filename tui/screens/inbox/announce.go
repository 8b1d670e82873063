package inbox

import (
	"fmt"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/loop"
)

// announcer keeps the count in the window's title, and rings for each new question. It sends no stored text but an
// agent's name, which is plain ASCII.
type announcer struct {
	terminal  *loop.Terminal
	reply     int             // the last one dealt with
	questions map[string]bool // nil until the first reply
	title     string
}

func (a *announcer) update(inbox *data.Query[[]protocol.InboxItem]) {
	if a.reply == inbox.Replies {
		return
	}
	a.reply = inbox.Replies
	a.ring(inbox.Value)

	title := "Delta"
	if len(inbox.Value) > 0 {
		title = fmt.Sprintf("(%d) Delta", len(inbox.Value))
	}
	if title != a.title {
		a.title = title
		a.terminal.SetTitle(title)
	}
}

func (a *announcer) ring(items []protocol.InboxItem) {
	questions := map[string]bool{}
	notice := ""
	for _, item := range items {
		if item.Kind != protocol.InboxQuestion {
			continue
		}
		questions[item.Key()] = true
		if a.questions != nil && !a.questions[item.Key()] {
			notice = fmt.Sprintf("Delta: %s asks about task %d", protocol.PrintableLine(item.Agent), item.TaskNumber)
		}
	}
	a.questions = questions
	if notice != "" {
		a.terminal.Notify(notice)
	}
}
