package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"delta/protocol"
)

// verdict runs the check, and tells its failure from not being able to run it. A setup that fails counts as the check's
// failure, since the change may have broken it.
func (s *Site) verdict(ctx context.Context, project protocol.ProjectSettings, commit string, cache cacheKind, output io.Writer) (protocol.CheckResult, error) {
	var end lastOutput
	began := time.Now()
	err := s.check(ctx, project, commit, cache, io.MultiWriter(output, &end))
	failure, failed := errors.AsType[*CommandError](err)
	if err != nil && !failed {
		return protocol.CheckResult{}, err
	}
	if failed {
		fmt.Fprintf(io.MultiWriter(output, &end), "deltad: %s failed: %v\n", failure.What, failure.Cause)
	}
	return protocol.CheckResult{Command: project.Check, Passed: !failed, Seconds: time.Since(began).Seconds(), Log: end.String()}, nil
}

// checkChange runs the project's check on what has been saved. It returns what the agent must be told, if it failed.
func (j *job) checkChange(working, saving context.Context) (feedback string, err error) {
	if j.project.Check == "" || j.stored == nil || j.stored.Empty() || j.site.repository == nil {
		j.checked = nil
		return "", nil
	}
	if j.checked == nil || j.checked.Head != j.stored.Head {
		result, err := j.site.verdict(working, j.project, j.stored.Head, checkCache, j.log)
		if err != nil {
			return "", err
		}
		j.checked = &protocol.NewCheckResult{RunRef: j.progress.RunRef, Head: j.stored.Head, CheckResult: result}
	}
	_, err = protocol.ChangesChecked.Call(saving, j.site.patient, *j.checked)
	if protocol.CodeOf(err) == protocol.Forbidden {
		j.log.note("the change will show as not checked: " + err.Error())
	} else if err != nil {
		return "", err
	}
	if j.checked.Passed {
		return "", nil
	}
	return "## The project's check failed\nIt ran on a clean checkout of your work. Mend the cause, and do not weaken the check.\n" +
		j.quotedOutput(j.checked.Log), nil
}

// quotedOutput prepares what an agent's code printed for a prompt.
func (j *job) quotedOutput(output string) string {
	const shown = 12000
	return "Its output: " + protocol.Quoted(lastCharacters(output, shown), j.task.Untrusted()) + "\n"
}
