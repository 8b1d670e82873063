package tui

import (
	"context"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"delta/protocol"
	"delta/tui/look"
)

// inbox answers "what needs me?". It is kept fresh on every screen, for the count and the bell.
type inbox struct {
	*shell
	listOf[protocol.InboxItem]
	pending    query[[]protocol.Decision] // so that an answer can begin before the preview has come
	history    query[protocol.FactHistory]
	runs       query[[]protocol.RuleRun]
	deliveries query[[]protocol.Delivery]
	refusals   query[[]protocol.RefusedAttempt]

	announced int             // the reply that the title and the bell have dealt with
	questions map[string]bool // nil until the first one
	title     string
}

func newInbox(sh *shell) *inbox {
	in := &inbox{shell: sh}
	in.init("Needs you", []look.Column{
		{Title: "KIND", Width: 10}, {Title: "WHAT"}, {Title: "AGENT", Width: 5, Grows: true, From: 48}, {Title: "HOLDS UP", Width: 8, Right: true, From: 72},
		{Title: "AGE", Width: 3, Right: true},
	}, itemID, func(item protocol.InboxItem) []look.Line {
		return []look.Line{
			kindOf(item.Kind).mark(), look.VoiceOf(item.Untrusted, false).Cell(item.Title), look.Code.Text(string(item.Agent)),
			pick(item.Waiting == 0, "", look.Warn.Text(count(item.Waiting, "task"))), sh.age(item.Since),
		}
	}, func(item protocol.InboxItem) string { return protocol.PrintableLine(item.Title) })
	return in
}

// itemID tells one hand-in from the next, so that a verdict cannot fall on work that nobody has read.
func itemID(item protocol.InboxItem) string {
	if item.Kind == protocol.InboxReview || item.Kind == protocol.InboxContradicted {
		return fmt.Sprint(item.TaskID, item.Since)
	}
	return item.Key()
}

// readInbox makes one item of a review and the contradiction of its evidence, at the place of the more urgent.
func (in *inbox) readInbox(ctx context.Context) ([]protocol.InboxItem, error) {
	all, err := protocol.InboxList.Call(ctx, in, protocol.None{})
	var items []protocol.InboxItem
	contradicted := map[protocol.ID]int{}
	for _, item := range all {
		if at, twice := contradicted[item.TaskID]; twice && item.Kind == protocol.InboxReview {
			items[at].Since = item.Since
			continue
		}
		if item.Kind == protocol.InboxContradicted {
			contradicted[item.TaskID] = len(items)
		}
		items = append(items, item)
	}
	return items, err
}

type inboxKind struct {
	style       look.Style
	word, title string
}

func (k inboxKind) mark() look.Line { return k.style.Text(k.word) }

func kindOf(kind protocol.InboxKind) inboxKind {
	switch kind {
	case protocol.InboxQuestion:
		return inboxKind{look.Warn, "? question", "Question"}
	case protocol.InboxContradicted:
		return inboxKind{look.Bad, "✗ evidence", "Contradicted evidence"}
	case protocol.InboxReview:
		return inboxKind{look.Good, "✓ review", "Review"}
	case protocol.InboxDispute:
		return inboxKind{look.Warn, "≠ dispute", "Disputed fact"}
	case protocol.InboxParked:
		return inboxKind{look.Bad, "! parked", "Parked"}
	case protocol.InboxSilent:
		return inboxKind{look.Muted, "~ silent", "Silent holder"}
	case protocol.InboxDisabledRule:
		return inboxKind{look.Bad, "✗ rule", "Disabled rule"}
	case protocol.InboxChannel:
		return inboxKind{look.Bad, "✗ channel", "Failing channel"}
	case protocol.InboxWebhook:
		return inboxKind{look.Bad, "✗ webhook", "Failing webhook"}
	}
	return inboxKind{look.Bad, "! refused", "Refused attempts"}
}

// concern lets the common events pass, unless they are about a task that is here.
func (in *inbox) concern(e *protocol.Event) urgency {
	switch e.Type {
	case protocol.EventType(protocol.OutputShown), protocol.MemoryRead, protocol.CommitRead:
		return never
	case protocol.TaskCreated, protocol.TaskUpdated, protocol.TaskDeleted:
		if !in.lists(e.TaskID) {
			return eventually.when(len(in.source.value) > 0) // it may wait on one that is
		}
	case protocol.TaskClaimed, protocol.TaskCompleted, protocol.TaskReleased, protocol.TaskStateChanged, protocol.TaskAssigned,
		protocol.MemoryWritten, protocol.CommitWritten, protocol.WorkflowCheckpointed, protocol.EventType(protocol.LeaseRenewed):
		return soon.when(in.lists(e.TaskID))
	}
	return soon
}

func (in *inbox) lists(task protocol.ID) bool {
	return slices.ContainsFunc(in.source.value, func(item protocol.InboxItem) bool { return item.TaskID == task })
}

func (in *inbox) loadItems() {
	in.want(in.shell, "", in.concern, in.readInbox)
	if in.announced != in.source.replies {
		in.announced = in.source.replies
		in.announce(in.source.value)
	}
}

// announce tells the terminal of new questions. It sends no stored text but an agent's name, which is plain ASCII.
func (in *inbox) announce(items []protocol.InboxItem) {
	questions, notice := map[string]bool{}, ""
	for _, item := range items {
		if item.Kind == protocol.InboxQuestion {
			if questions[item.Key()] = true; in.questions != nil && !in.questions[item.Key()] {
				notice = fmt.Sprintf("Delta: %s asks about task %d", protocol.PrintableLine(item.Agent), item.TaskNumber)
			}
		}
	}
	if in.questions = questions; notice != "" {
		in.tell(ansi.Notify(notice) + "\a")
	}
	if title := pick(len(items) == 0, "Delta", fmt.Sprintf("(%d) Delta", len(items))); title != in.title {
		in.title = title
		in.setTitle(title)
	}
}

func (in *inbox) load() {
	item := in.current()
	in.dossier.load(item.TaskID)
	in.pending.want(in.shell, "", about("decision"),
		read(in, protocol.DecisionsList, protocol.DecisionFilter{Status: protocol.Pending, Paging: protocol.Paging{Limit: protocol.MaxInboxItems}}))
	switch ref := protocol.ID(item.Ref); item.Kind {
	case protocol.InboxDispute:
		in.wantFactHistory(&in.history, item.TaskID, string(item.Ref))
	case protocol.InboxDisabledRule:
		in.wantRuns(&in.runs, ref)
	case protocol.InboxChannel:
		in.wantDeliveries(&in.deliveries, protocol.ChannelsDeliveries, ref)
	case protocol.InboxWebhook:
		in.wantDeliveries(&in.deliveries, protocol.WebhooksDeliveries, ref)
	case protocol.InboxRefusal:
		in.wantRefusals(&in.refusals, ref)
	}
}

func (in *inbox) empty(p *look.Page) {
	if in.agents.loaded && len(in.activeAgents()) == 0 {
		advise("There is no agent yet.", look.Hint("4", "and then ")+look.Hint("n", "adds one. So does ")+look.Code.Text("deltad agent add NAME"),
			look.Muted.Text("Its questions and finished work will come here."))(p)
		return
	}
	p.Add(look.Good.Text("✓ ") + look.Strong.Text("Nothing needs you."))
	p.Gap()
	p.Add(look.Muted.Text("A new question rings the bell. ") + look.Hint("N", "gives the agents a task."))
}

// decision is the selected question.
func (in *inbox) decision() (protocol.Decision, bool) {
	item, known := in.current(), in.pending.value
	if file := in.dossier.task(item.TaskID); file != nil {
		known = slices.Concat(file.Decisions, known)
	}
	return find(known, func(d protocol.Decision) bool { return d.ID == protocol.ID(item.Ref) })
}

func (in *inbox) disputed() (protocol.Fact, bool) {
	if item := in.current(); in.dossier.task(item.TaskID) != nil {
		return find(in.dossier.file.value.facts, func(f protocol.Fact) bool { return f.Key == string(item.Ref) })
	}
	return protocol.Fact{}, false
}

func (in *inbox) preview(p *look.Page) look.Line {
	item := in.current()
	title, file := look.Title.Text(kindOf(item.Kind).title), in.dossier.task(item.TaskID)
	if item.TaskID != "" {
		title += " " + number(item.TaskNumber)
	}
	if item.Waiting > 0 {
		title = look.Dotted(title, look.Warn.Text("holds up "+count(item.Waiting, "task")))
	}
	if file == nil {
		p.Headline(item.Untrusted, item.Title)
		in.drawTrouble(p, item)
		return title
	}
	rest := *file
	if d, ok := in.decision(); ok {
		in.drawQuestion(p, d)
		p.Gap()
		for i, option := range d.Options {
			p.Item(look.Accent.Textf("%2d ", i+1), look.VoiceOf(d.Untrusted, false).Whole(option))
		}
		if d.Status == protocol.Pending {
			rest.Decisions = slices.DeleteFunc(slices.Clone(rest.Decisions), func(other protocol.Decision) bool { return other.ID == d.ID })
		}
		p.Heading("Task", "")
	} else if fact, ok := in.disputed(); ok {
		in.drawFact(p, fact)
		in.drawFactHistory(p, in.history)
		rest.facts = slices.DeleteFunc(slices.Clone(rest.facts), func(other protocol.Fact) bool { return other.Key == fact.Key })
		p.Heading("Task", "")
	}
	in.drawHead(p, &file.Task)
	in.drawFile(p, &rest)
	return title
}

func (in *inbox) drawTrouble(p *look.Page, item protocol.InboxItem) {
	switch item.Kind {
	case protocol.InboxDisabledRule:
		in.drawRuns(p, in.runs)
	case protocol.InboxChannel, protocol.InboxWebhook:
		in.drawDeliveries(p, in.deliveries)
	case protocol.InboxRefusal:
		in.drawRefusals(p, slices.DeleteFunc(slices.Clone(in.refusals.value), func(r protocol.RefusedAttempt) bool { return r.AgentID != protocol.ID(item.Ref) }))
	default:
		drawFailure(p, in.dossier.file.err)
	}
}

// taskOf is as much of an item's task as an action needs.
func (in *inbox) taskOf(item protocol.InboxItem) protocol.Task {
	t := protocol.Task{ID: item.TaskID, Number: item.TaskNumber, Content: item.Title, Parked: item.Kind == protocol.InboxParked}
	if file := in.dossier.task(item.TaskID); file != nil {
		t = file.Task
	} else if item.Untrusted {
		t.SourceIngress = "unknown"
	}
	switch item.Kind {
	case protocol.InboxReview:
		t.Status, t.CompletedAt = protocol.InReview, item.Since
	case protocol.InboxSilent:
		t.Status, t.ClaimGeneration = protocol.Claimed, item.Generation
	}
	return t
}

func (in *inbox) actions() []action {
	item, sh := in.current(), in.shell
	ref, on := protocol.ID(item.Ref), new(true)
	now := func(label string, j job) []action { return []action{alters("enter", label, func() { sh.perform(j) })} }
	var first []action
	switch item.Kind {
	case "":
		return nil
	case protocol.InboxDisabledRule:
		return now("switch it on again", write(sh, protocol.RulesUpdate, protocol.RuleEdit{ID: ref, Active: on}, "Switched the rule on"))
	case protocol.InboxChannel:
		return now("try again", write(sh, protocol.ChannelsUpdate, protocol.ChannelEdit{ID: ref, Active: on}, "Switched the channel on"))
	case protocol.InboxWebhook:
		return now("try again", write(sh, protocol.WebhooksUpdate, protocol.WebhookEdit{ID: ref, Active: on}, "Switched the webhook on"))
	case protocol.InboxRefusal:
		return now("dismiss", write(sh, protocol.RefusalsDismiss, protocol.Dismissal{AgentID: ref}, "Dismissed the attempts"))
	case protocol.InboxQuestion:
		d, known := in.decision()
		first = []action{
			alters("enter", "answer", func() { sh.answer(d) }).or("A").when(known),
			alters("Y", "copy an answer link", func() { sh.copyAnswerLink(ref) }).quietly(),
		}
	case protocol.InboxDispute:
		fact, known := in.disputed()
		first = []action{alters("enter", "settle", func() { sh.settleDispute(item.TaskID, fact) }).when(known)}
	}
	rest := sh.taskActions(in.taskOf(item), each(in.targets(), in.taskOf))
	rest = slices.DeleteFunc(rest, func(a action) bool { return a.keys[0] == "A" })
	return slices.Concat(first, rest, []action{sh.openTask(item.TaskID, item.TaskNumber).or(pick(first == nil, []string{"enter"}, nil)...)})
}

func (sh *shell) copyAnswerLink(decision protocol.ID) {
	sh.perform(writeThen(sh, protocol.DecisionsLink, protocol.ByID{ID: decision}, "Copied a link that answers once, in your name",
		func(link protocol.AnswerLink) { sh.tell(ansi.SetSystemClipboard(link.URL)) }))
}
