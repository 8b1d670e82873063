package agent

import (
	"fmt"
	"strings"

	"delta/protocol"
)

// The tools that every model has in the free loop.
const (
	CommitTool        = "system:commit"
	SearchCommitsTool = "system:search_commits"
	AskTool           = "system:ask"
	FinishTool        = "system:finish"
	GiveUpTool        = "system:give_up"
)

const commitsPerSearch = 20

func systemTools() []tool {
	return []tool{
		newSignature[commitInput](CommitTool, "Record a finished piece of work, for your later tasks. The task goes on.").tool(commit),
		newSignature[searchInput](SearchCommitsTool, "Find your earlier commits, newest first.").tool(searchCommits),
		newSignature[askInput](AskTool, "Ask a person, and wait for the answer.").tool(askPerson),
		newSignature[finishInput](FinishTool, "Finish the task, once it is really done.").tool(finish),
		newSignature[giveUpInput](GiveUpTool, "Give the task back, if you cannot do it.").tool(giveUp),
	}
}

type commitInput struct {
	Notes      string `json:"notes" jsonschema:"what was done and what is worth knowing later"`
	Workflow   string `json:"workflow,omitempty" jsonschema:"a short name for this kind of work"`
	Checkpoint string `json:"checkpoint,omitempty" jsonschema:"where the work stands"`
}

func commit(s *session, in commitInput) (string, error) {
	_, err := protocol.CommitsCreate.Call(s.ctx, s.daemon, protocol.NewCommit{
		TaskID: s.Task.ID, Generation: &s.Task.ClaimGeneration, Workflow: in.Workflow, Checkpoint: in.Checkpoint, Notes: in.Notes,
	})
	return "Committed. The task goes on.", err
}

type searchInput struct {
	Query    string `json:"query,omitempty" jsonschema:"words that must all occur"`
	Workflow string `json:"workflow,omitempty"`
	Since    string `json:"since,omitempty" jsonschema:"an ISO 8601 time"`
	Until    string `json:"until,omitempty" jsonschema:"an ISO 8601 time"`
}

func searchCommits(s *session, in searchInput) (string, error) {
	filter := protocol.CommitFilter{
		Reading: protocol.Reading{TaskID: s.Task.ID}, Paging: protocol.Paging{Limit: commitsPerSearch}, Query: in.Query, Workflow: in.Workflow,
	}
	if err := parseTime("since", in.Since, &filter.Since); err != nil {
		return "", err
	}
	if err := parseTime("until", in.Until, &filter.Until); err != nil {
		return "", err
	}
	commits, err := protocol.CommitsSearch.Call(s.ctx, s.daemon, filter)
	if err != nil {
		return "", err
	}
	var found strings.Builder
	fmt.Fprintf(&found, "Commits found: %d.", len(commits))
	if len(commits) == commitsPerSearch {
		found.WriteString(" There may be older ones; narrow the search to see them.")
	}
	for _, c := range commits {
		c.Notes = protocol.Shorten(c.Notes, maxToolResult/commitsPerSearch)
		found.WriteString("\n- " + c.Line(s.now()))
	}
	return found.String(), nil
}

func parseTime(field, text string, into *protocol.Time) error {
	if text == "" {
		return nil
	}
	if err := into.UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("%s %w", field, err)
	}
	return nil
}

type askInput struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty" jsonschema:"answers to choose from, one line each"`
}

func askPerson(s *session, in askInput) (string, error) {
	decision, err := s.ask(s.ctx, in.Question, in.Options)
	return protocol.ByPerson(string(decision.AnsweredBy), decision.Answer), err
}

type finishInput struct {
	Summary  string          `json:"summary" jsonschema:"what was done, for the person who asked"`
	Evidence []evidenceInput `json:"evidence,omitempty"`
}

type evidenceInput struct {
	Kind protocol.EvidenceKind `json:"kind" jsonschema:"commit, pr, ci_check, deploy_sha, artifact_url or command_output"`
	Ref  string                `json:"ref"`
}

func finish(s *session, in finishInput) (string, error) {
	completion := protocol.Completion{Fence: s.Fence()}
	for _, item := range in.Evidence {
		completion.Evidence = append(completion.Evidence, protocol.Evidence{Kind: item.Kind, Ref: item.Ref})
	}
	// What actions attached comes last, so that the model's claims cannot crowd it out.
	completion.Evidence = lastEvidence(append(completion.Evidence, s.evidence...))
	if err := completion.Validate(); err != nil {
		return "", err
	}
	if _, err := protocol.CommentsCreate.Call(s.ctx, s.daemon, protocol.NewComment{Fence: s.Fence(), Content: in.Summary}); err != nil {
		return "", err
	}
	if err := s.complete(completion); err != nil {
		return "", err
	}
	return "", stop{}
}

type giveUpInput struct {
	Reason string `json:"reason" jsonschema:"what stopped you, for whoever takes the task next"`
}

func giveUp(_ *session, in giveUpInput) (string, error) {
	return "", stop{fmt.Errorf("the model gave up: %s", in.Reason)}
}
