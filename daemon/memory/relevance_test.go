package memory_test

import (
	"fmt"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func (w worker) next(title string, options ...func(*protocol.TaskFields)) worker {
	w.T.Helper()
	return w.on(w.NewTask(title, options...))
}

func (w worker) briefed(message string) []string {
	w.T.Helper()
	return texts(w.brief(protocol.BriefingRequest{Query: message}).Memories)
}

func TestAYoungMemorySpeaksOnlyWhenItHasSomethingToSay(t *testing.T) {
	t.Parallel()
	author := newWorker(Start(t), "api-1", "Learn")
	chat := author.on(Call(author.Caller, protocol.ConversationsOpen, protocol.NewConversation{Key: "chat", Title: "Chat"}))
	notes := []string{
		"Fixed the login redirect by clearing the session cookie",
		"Backups run at midnight",
		"The tests need Postgres on port 5433",
		"Fix it in the template, never in the generated file",
	}
	for _, note := range notes {
		author.remember(note)
		for _, message := range []string{"fix it", "ok, continue", "please try again", "thanks!", "What is the capital of Peru?"} {
			Equal(t, message, chat.briefed(message), nil)
		}
		Equal(t, "a task", author.next("Login loops after signing out").briefed(""), notes[:1])
	}
	Equal(t, "a question", chat.briefed("when are backups?"), notes[1:2])
	Equal(t, "one word", chat.briefed("postgres"), notes[2:3])
	Equal(t, "another subject", author.next("Fix the colour of the chart's legend, and add tests").briefed(""), nil)
}

func TestAnotherProjectsHabitRanksLowerAndNamesIt(t *testing.T) {
	t.Parallel()
	d := Start(t)
	in := func(name string) func(*protocol.TaskFields) {
		project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: name})
		return func(f *protocol.TaskFields) { f.ProjectID = project.ID }
	}
	shop, blog := in("shop"), in("blog")
	author := newWorker(d, "api-1", "Learn")
	const ofBlog, ofShop = "Deploy with the publish script, after the spelling is checked", "Deploy by pushing to the live branch"
	author.next("Write", blog).remember(ofBlog)
	author.next("Sell", shop).remember(ofShop)

	writer := author.next("Deploy", blog)
	Equal(t, "recalled", writer.recall("deploy"), []string{ofBlog, ofShop})
	Contains(t, writer.brief(protocol.BriefingRequest{Query: "push the live branch"}).Text, ofShop+` (just now, in another project: "shop")`, ofBlog+" (just now)")
	Contains(t, author.next("Deploy", shop).brief(protocol.BriefingRequest{}).Text, ofShop+" (just now)")

	writer.remember(ofShop)
	Contains(t, writer.brief(protocol.BriefingRequest{}).Text, ofShop+" (just now)")
}

func TestADependencysMemoriesComeWithNoWordInCommon(t *testing.T) {
	t.Parallel()
	author := newWorker(Start(t), "api-1", "Design the schema")
	const note = "Amounts are whole cents"
	author.remember(note)
	Equal(t, "unrelated", author.next("Build the endpoint").briefed(""), nil)
	dependent := author.next("Build the endpoint", func(f *protocol.TaskFields) { f.DependsOn = []protocol.ID{author.task.ID} })
	Equal(t, "dependent", dependent.briefed(""), []string{note})
}

func TestAnImpatientBriefingStillHasTheLatestMemories(t *testing.T) {
	t.Parallel()
	d := Start(t)
	author := newWorker(d, "api-1", "Learn")
	for i := range 30 {
		var log []byte
		for line := range 5000 {
			log = fmt.Appendf(log, "%d ", i*5000+line)
		}
		author.remember(string(log))
		if i == 15 {
			author.remember("The walrus sleeps at noon")
		}
	}
	author.remember("The pelican queue drains at midnight")
	d.Restart()
	Contains(t, author.brief(protocol.BriefingRequest{Query: "pelican queue", WaitMS: 1}).Text, "midnight")
	patient := author.brief(protocol.BriefingRequest{Query: "walrus"}).Text
	Contains(t, patient, "noon")
	Lacks(t, patient, "still being loaded")
}
