package harness

import (
	"context"
	"io"
	"strings"

	"delta/agent/runner/sandbox"
)

func (s *setup) runPlain(ctx context.Context) (Result, error) {
	if s.Session != "" {
		return Result{}, ErrCannotResume
	}
	var output tail
	err := s.run(ctx, sandbox.Command{
		Args:   s.arguments,
		Stdin:  strings.NewReader(s.Prompt),
		Stdout: io.MultiWriter(&output, s.stdout),
		Stderr: io.MultiWriter(&output, s.stderr),
	})
	result := Result{Summary: output.String()}
	if err != nil {
		result.Outage = printedOutage(result.Summary)
	}
	return result, err
}
