package tui_test

import (
	"net/http"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAChannelIsAddedTestedAndRemoved(t *testing.T) {
	t.Parallel()
	d := Start(t)
	phone, worker := NewReceiver(t), d.Worker("api-1")
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "api"})
	p := watch(d, 140, 36)
	p.types("4"+tabs(2), "Questions reach you only here")
	p.types("n"+"phone"+tabs(2)+phone.URL+"/hidden-topic"+submit, "New questions go there")
	p.types(enter, "t test")
	p.types("t", "Delivered a test message", "✓ channel.test")
	Contains(t, phone.Next().Body, "hidden-topic")

	ask(worker, worker.Claim(d.Operator.NewTask("Deploy")), "When?")
	Contains(t, phone.Next().Body, "When?")
	p.sees("✓ decision.asked")
	phone.Status.Store(http.StatusBadGateway)
	p.types("t", "was not delivered", "HTTP 502")

	p.types("e"+"api"+enter+enter+enter, "Saved the channel", "Projects    api")
	p.types("D", "Remove the channel?", "phone")
	p.types("y", "Removed the channel", "Questions reach you only here")
	Equal(t, "the channels", len(Call(d.Operator, protocol.ChannelsList, protocol.None{})), 0)
	Lacks(t, p.Text(), "hidden-topic")
}

func TestAnOperatorIsAddedAndRemoved(t *testing.T) {
	t.Parallel()
	d := Start(t)
	const theirs = "words of the night shift"
	p := watch(d, 120, 30)
	p.types("4"+tab, "boss (you)")
	Lacks(t, p.Text(), "D remove")
	p.types("n"+"oncall"+enter+theirs+enter+theirs+enter, "Added oncall", "◆ oncall")
	oncall := d.SignIn("oncall", theirs)

	p.types("G", "D remove")
	p.types("D", "Remove the operator?")
	p.types("y", "Removed the operator")
	Refused(oncall, protocol.AgentsMe, protocol.None{}, protocol.Unauthenticated)

	p.types("p"+Passphrase+enter+theirs+enter+theirs+enter, "Changed your passphrase")
	Equal(t, "who the new passphrase lets in", Call(d.SignIn("boss", theirs), protocol.AgentsMe, protocol.None{}).Agent.Name, "boss")
	Lacks(t, p.Received(), theirs)
}

func TestAnAgentIsRenamedAndItsConversationsAreListed(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	talk := Call(worker, protocol.ConversationsOpen, protocol.NewConversation{Key: "one", Title: "Why is staging slow"})
	Call(worker, protocol.MemoriesCreate, protocol.NewMemory{TaskID: talk.ID, Text: "Staging shares one disk."})
	p := watch(d, 140, 36)
	p.types("4", "Conversations", "Why is staging slow")
	p.types("e"+wipe+"storage-1"+tab+"Storage"+submit, "Saved storage-1")
	Equal(t, "its name", Call(worker, protocol.AgentsMe, protocol.None{}).Agent.Name, "storage-1")
	p.isOn("storage-1")

	p.types("c", "Conversations of storage-1", "Conversation #1", "Made by")
	Lacks(t, p.Text(), "reassign")
	p.types("m", "Staging shares one disk.")
}

func TestACopiedLinkAnswersInTheOperatorsName(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	question := ask(worker, worker.Claim(d.Operator.NewTask("Deploy")), "When?")
	p := watch(d, 120, 30)
	p.sees("enter answer")
	p.types("Y", "Copied a link")
	path := strings.TrimPrefix(p.copied(), d.URL)
	Lacks(t, p.Received(), path)

	status, _ := d.HTTP(http.MethodPost, path, "answer=Tonight", "Content-Type", "application/x-www-form-urlencoded")
	Equal(t, "the page's status", status, http.StatusOK)
	Equal(t, "the answer", answerTo(worker, question), "Tonight")
	p.types("3", "Task #1", "◆ boss answered", "┃ Tonight")
}
