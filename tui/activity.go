package tui

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
	"delta/tui/look"
)

// eventLog shows the history, newest first. It follows the top until the person pauses it or moves.
type eventLog struct {
	*shell
	listOf[protocol.Event]
	pulse    *pulse
	answers  query[[]protocol.Decision]
	pausedAt int64 // the last event shown; zero while following
}

func newEventLog(sh *shell, pulse *pulse) *eventLog {
	l := &eventLog{shell: sh, pulse: pulse}
	l.init("Events", []look.Column{{Title: "TIME", Width: 8}, {Title: "WHO", Width: 6, Grows: true}, {Title: "TASK", Width: 4, Right: true, Grows: true}, {Title: "EVENT"}},
		func(e protocol.Event) string { return strconv.FormatInt(e.Seq, 10) },
		func(e protocol.Event) []look.Line {
			return []look.Line{
				look.Muted.Text(e.At.Time().Local().Format(time.TimeOnly)), actor(e.Actor), number(e.TaskNumber), look.Join(" ", happening(e.Type), particulars(e)),
			}
		}, func(e protocol.Event) string {
			text, _ := protocol.Marshal(e) // it was just decoded
			return string(text)
		})
	l.searches = "words in the type, actor or data  -word leaves a type out  #41"
	return l
}

// eventSearch is what the person typed after the slash.
type eventSearch struct {
	task    protocol.ID
	words   []string
	without []string // in the type
}

func parseEventSearch(typed string) (s eventSearch) {
	for word := range strings.FieldsSeq(strings.ToLower(typed)) {
		if n, isTask := strings.CutPrefix(word, "#"); isTask {
			s.task = protocol.ID(n)
		} else if kind, unwanted := strings.CutPrefix(word, "-"); unwanted && kind != "" {
			s.without = append(s.without, kind)
		} else {
			s.words = append(s.words, word)
		}
	}
	return s
}

func (s eventSearch) matches(e *protocol.Event) bool {
	if s.task != "" && s.task != protocol.TaskNumber(e.TaskNumber) ||
		slices.ContainsFunc(s.without, func(word string) bool { return strings.Contains(string(e.Type), word) }) {
		return false
	}
	return !slices.ContainsFunc(s.words, func(word string) bool {
		return !strings.Contains(string(e.Type), word) && !strings.Contains(strings.ToLower(e.Actor.Name), word) &&
			!bytes.Contains(bytes.ToLower(e.Data), []byte(word))
	})
}

// read goes back from before an event until it has enough matches, or has looked at as many events as is bearable.
func (s eventSearch) read(ctx context.Context, daemon protocol.Invoker, before int64, wanted int) (found []protocol.Event, err error) {
	const bearable = 10_000
	for looked := 0; len(found) < wanted && looked < bearable; {
		size := pick(len(s.words)+len(s.without) > 0, protocol.MaxPage, min(wanted-len(found), protocol.MaxPage))
		page, err := protocol.EventsList.Call(ctx, daemon, protocol.EventFilter{Latest: true, Before: before, TaskID: s.task, Limit: size})
		for _, e := range slices.Backward(page) {
			if len(found) < wanted && s.matches(&e) {
				found = append(found, e)
			}
		}
		if err != nil || len(page) < size {
			return found, err
		}
		before, looked = page[0].Seq, looked+size
	}
	return found, nil
}

func (l *eventLog) togglePause() {
	if l.refreshAll(); l.pausedAt == 0 {
		l.pausedAt = l.items[0].Seq
	} else {
		l.pausedAt, l.limit = 0, 0
		l.moveTo(0)
	}
}

func (l *eventLog) load() {
	if l.pausedAt == 0 && l.cursor > 0 {
		l.togglePause()
	}
	sh, search, following := l.shell, parseEventSearch(l.filter), l.pausedAt == 0
	before := pick(following, 0, l.pausedAt+1)
	l.moveOn = following
	l.wantPages(sh, "", func(e *protocol.Event) urgency { return soon.when(following && e.Seq != 0 && search.matches(e)) },
		func(limit int) fetcher[[]protocol.Event] {
			return func(ctx context.Context) ([]protocol.Event, error) { return search.read(ctx, sh, before, limit) }
		})
	if l.note = look.Warn.Textf("paused, %s since", count(int(max(l.head-l.pausedAt, 0)), "event")); following {
		l.moveTo(0)
		l.note = look.Good.Text("following")
	}
	l.pulse.wantWholeSeries()
	l.answers.want(sh, "", about("decision"),
		read(sh, protocol.DecisionsList, protocol.DecisionFilter{Status: protocol.Answered, Paging: protocol.Paging{Limit: protocol.ActivitySteps}}))
}

func (l *eventLog) empty(p *look.Page) { advise("Nothing has happened yet.")(p) }

func (l *eventLog) actions() []action {
	e := l.current()
	return []action{
		goes("p", pick(l.pausedAt == 0, "pause", "follow"), l.togglePause).when(len(l.items) > 0 || l.pausedAt != 0),
		l.openTask(e.TaskID, e.TaskNumber).or("enter").when(l.pausedAt != 0),
		goes("V", "verify the history", l.verify),
		does("X", "erase a text", l.erase).quietly(),
	}
}

func (l *eventLog) preview(p *look.Page) look.Line {
	if l.pausedAt == 0 {
		l.drawCharts(p)
		return look.Title.Text("Charts")
	}
	e := l.current()
	p.Add(look.Strong.Text(string(e.Type)))
	p.Gap()
	p.Field("When", look.Dotted(look.Plain.Text(e.At.Time().Local().Format(time.DateTime)), l.ago(e.At)))
	p.Field("Who", actor(e.Actor))
	p.Field("Task", number(e.TaskNumber))
	p.Field("Says", particulars(e))
	if e.Cause != nil {
		p.Field("Cause", look.Plain.Textf("rule %.8s, on event %d", e.Cause.Rule, e.Cause.Event))
	}
	p.Heading("Data", "")
	data := e.Data.Clone()
	_ = data.Indent(jsontext.WithIndent("  ")) // else it is shown as it is
	p.Verbatim(look.VoiceOf(readEventData(e).Untrusted, false), string(data))
	return look.Title.Textf("Event %d", e.Seq)
}

func (l *eventLog) verify() {
	l.perform(writeThen(l.shell, protocol.HistoryVerify, protocol.VerifyHistory{}, "", func(v protocol.Verification) {
		if v.Intact {
			l.say("The chain is intact over " + count(int(v.Events), "event"))
		} else {
			l.complain("The chain breaks at event " + strconv.FormatInt(v.BrokenAt, 10) + ": " + string(v.Problem))
		}
	}))
}

func (l *eventLog) erase() {
	sh, text := l.shell, secretField("Text", "exactly as it is stored")
	sh.form("Erase a text", "find", func() job {
		erasure := protocol.Erasure{Text: text.raw()}
		return writeThen(sh, protocol.HistoryErase, protocol.Erasure{Text: erasure.Text, DryRun: true}, "", func(found protocol.Erased) {
			if found.Total == 0 {
				sh.say("That text is stored nowhere")
				return
			}
			sh.confirm("Erase it from "+count(found.Total, "row"), func(p *look.Page) {
				for _, place := range found.Places {
					p.Add(look.Plain.Textf("%5d in %s", place.Rows, place.Place))
				}
			}, write(sh, protocol.HistoryErase, erasure, "Erased the text"))
		})
	}, text).saying(sentence("For a secret that should never have been stored. It goes from rows, events and search, for good.")).open()
}
