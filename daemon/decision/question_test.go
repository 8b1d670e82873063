package decision_test

import (
	"sync"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func regionQuestion(task protocol.Task) protocol.Question {
	return protocol.Question{Fence: task.Fence(), Question: "Which region?", Options: []string{"eu", "us"}}
}

func TestAnAnswerWakesTheWaiter(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		task := agent.Claim(d.Operator.NewTask("deploy"))
		asked := Call(agent, protocol.DecisionsAsk, regionQuestion(task))
		Equal(t, "the holder's state", agent.Get(task.ID).SessionState, protocol.WaitingInput)
		Refused(agent, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()}, protocol.NotReady, "question")
		Refused(d.Worker("stranger"), protocol.DecisionsGet, protocol.AwaitDecision{ID: asked.ID}, protocol.NotFound)

		woken := make(chan protocol.Decision)
		go func() {
			decision, _ := protocol.DecisionsGet.Call(t.Context(), agent, protocol.AwaitDecision{ID: asked.ID, Wait: 50})
			woken <- decision
		}()
		Equal(t, "after a short wait", Call(agent, protocol.DecisionsGet, protocol.AwaitDecision{ID: asked.ID, Wait: 0.02}).Status, protocol.Pending)
		Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Answer: "eu"})
		decision := <-woken
		Equal(t, "the decision", []any{decision.Status, decision.Answer, decision.AnsweredBy},
			[]any{protocol.Answered, protocol.Text("eu"), protocol.Text(OperatorName)})
		Equal(t, "the holder's state", agent.Get(task.ID).SessionState, protocol.Working)

		late := Call(agent, protocol.TasksHeartbeat, protocol.Heartbeat{StateReport: protocol.StateReport{
			Fence: task.Fence(), State: protocol.WaitingInput, Detail: "QUESTION: Which region? / OPTIONS: eu / us",
		}})
		Equal(t, "a heartbeat that still asks", []any{late.SessionState, late.Decisions[0].Answer}, []any{protocol.Working, protocol.Text("eu")})
	})
}

func TestAQuestionOutlivesItsAskerAndTheDaemon(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		asker, heir := d.Worker("asker"), d.Worker("heir")
		task := asker.Claim(d.Operator.NewTask("deploy"))
		asked := Call(asker, protocol.DecisionsAsk, regionQuestion(task))
		Equal(t, "the same question again", Call(asker, protocol.DecisionsAsk, regionQuestion(task)).ID, asked.ID)
		Call(asker, protocol.TasksState, protocol.StateReport{
			Fence: task.Fence(), State: protocol.WaitingInput, Detail: "QUESTION: Which region? / OPTIONS: eu / us",
		})
		d.Restart()
		d.Advance(time.Hour)
		Equal(t, "open questions", Call(d.Operator, protocol.DecisionsList, protocol.DecisionFilter{Status: protocol.Pending}), []protocol.Decision{asked})
		Equal(t, "a claim while it is open", Call(heir, protocol.TasksClaim, protocol.ClaimNext{}).Task, nil)

		Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Answer: "neither: use ap"})
		d.Restart()
		task = *Call(heir, protocol.TasksClaim, protocol.ClaimNext{}).Task
		Equal(t, "the answer that comes with the claim", task.Decisions[0].Answer, "neither: use ap")
		Equal(t, "the answer to asking again", Call(heir, protocol.DecisionsAsk, regionQuestion(task)).Answer, "neither: use ap")

		Call(heir, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()})
		Call(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Reject, Note: "again"})
		Equal(t, "the same words about a second attempt", Call(heir, protocol.DecisionsAsk, regionQuestion(heir.Claim(task))).Status, protocol.Pending)
	})
}

func TestTheFirstAnswerWins(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		Call(d.Operator, protocol.OperatorsCreate, protocol.Credentials{Name: "deputy", Passphrase: Passphrase})
		people, agent := []*Caller{d.Operator, d.SignIn("deputy", Passphrase)}, d.Worker("agent")
		asked := Call(agent, protocol.DecisionsAsk, regionQuestion(agent.NewTask("deploy")))
		errs := make([]error, len(people))
		var both sync.WaitGroup
		for i, person := range people {
			both.Go(func() {
				_, errs[i] = protocol.DecisionsAnswer.Call(t.Context(), person, protocol.Answer{ID: asked.ID, Answer: "as " + person.Name + " says"})
			})
		}
		both.Wait()
		winner, loser := 0, 1
		if errs[0] != nil {
			winner, loser = 1, 0
		}
		Must(t, errs[winner])
		Equal(t, "the second answer", protocol.CodeOf(errs[loser]), protocol.AlreadyAnswered)
		Contains(t, errs[loser].Error(), people[winner].Name+" has already answered")
		Equal(t, "who answered", string(Call(agent, protocol.DecisionsGet, protocol.AwaitDecision{ID: asked.ID}).AnsweredBy), people[winner].Name)
	})
}

func TestOnlyItsAskerWithdrawsAQuestion(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		task := agent.Claim(d.Operator.NewTask("deploy"))
		asked := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "Anything else?"})
		Refused(d.Agent("admin", protocol.Admin), protocol.DecisionsWithdraw, protocol.Withdrawal{ID: asked.ID}, protocol.Forbidden)
		Equal(t, "status", Call(agent, protocol.DecisionsWithdraw, protocol.Withdrawal{ID: asked.ID}).Status, protocol.Withdrawn)
		Refused(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Answer: "no"}, protocol.Conflict, "withdrawn")
		Refused(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "?", Options: []string{"yes\nand drop it all"}}, protocol.Invalid, "one line")
		Call(agent, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()})
	})
}
