package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"delta/agent/runner/sandbox"
)

// report is what a program has said about its turn so far.
type report struct {
	steps
	session   string
	resumed   bool // whether the turn goes on in an earlier conversation
	lastWords string
	pending   strings.Builder // words that come in pieces
	usage     Usage
	failure   string // the program's own error
	isOutage  bool   // whether it marked that as a limit or login error
	spent     bool   // whether it stopped at a limit of cost
}

func (r *report) said(text string) {
	if strings.TrimSpace(text) != "" {
		r.say(text)
		r.lastWords = strings.TrimSpace(text)
	}
}

func (r *report) endWords() {
	r.said(r.pending.String())
	r.pending.Reset()
}

func (r *report) failed(message string) {
	if strings.TrimSpace(message) == "" {
		message = "an error, with no message"
	}
	if message != r.failure {
		r.problem(message)
	}
	r.failure = message
}

// outage returns the limit or login error that a turn failed with. A program that fails early only prints it.
func (r *report) outage(printed ...string) string {
	if r.isOutage {
		return r.failure
	}
	if r.failure != "" {
		return reportedOutage(r.failure)
	}
	for _, output := range printed {
		line := printedOutage(output)
		if line != "" {
			return line
		}
	}
	return ""
}

func (s *setup) runHeadless(ctx context.Context) (Result, error) {
	// The id came from a run's output, and must not be read as an option.
	if strings.HasPrefix(s.Session, "-") {
		return Result{}, ErrCannotResume
	}
	r := &report{steps: steps{s.stdout}, resumed: s.Session != ""}
	var text, complaints tail
	events := &lineWriter{each: func(line string) {
		if !json.Valid([]byte(line)) || !s.program.headless.read(r, gjson.Parse(line)) {
			fmt.Fprintln(io.MultiWriter(&text, s.stdout), line)
		}
	}}
	arguments := s.program.headless.arguments(s) // which may add to the prompt
	err := s.run(ctx, sandbox.Command{
		Args:   arguments,
		Stdin:  strings.NewReader(s.Prompt),
		Stdout: events,
		Stderr: io.MultiWriter(&complaints, s.stderr),
	})
	events.flush()
	// A person's own output format may be one JSON document over many lines.
	if r.session == "" && json.Valid([]byte(text.String())) {
		r.steps = steps{io.Discard}
		for _, event := range gjson.Parse(text.String()).Array() {
			s.program.headless.read(r, event)
		}
	}
	r.endWords()

	result := Result{Summary: cmp.Or(r.failure, r.lastWords, text.String()), Session: cmp.Or(r.session, s.Session), Usage: s.finalUsage(r.usage)}
	if err == nil && r.failure == "" || errors.Is(err, ErrNotStarted) || ctx.Err() != nil {
		return result, err
	}
	if r.spent && s.limitsCost() && result.Usage.CostUSD != nil && *result.Usage.CostUSD > 0 {
		result.Summary = r.lastWords
		return result, ErrSpent
	}
	result.Summary = cmp.Or(result.Summary, complaints.String())
	result.Outage = r.outage(text.String(), complaints.String())
	if r.resumed && r.session == "" && result.Outage == "" {
		result.Session = ""
		return result, fmt.Errorf("%w: %s", ErrCannotResume, result.Summary)
	}
	if err == nil {
		err = fmt.Errorf("%s reported an error", s.program.name)
	}
	return result, err
}
