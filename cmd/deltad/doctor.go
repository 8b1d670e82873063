package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

type verdict string

const (
	healthy verdict = "ok"
	suspect verdict = "warning"
	broken  verdict = "problem"
)

// finding is what one of the doctor's checks saw. One that is not healthy says how to fix it.
type finding struct {
	Subject string  `json:"subject"`
	Verdict verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Fix     string  `json:"fix,omitzero"`
}

// checkup must change nothing, and never ask for a passphrase. Its context ends after a few seconds.
type checkup func(context.Context, *app) []finding

func doctorCommand(a *app) *cobra.Command {
	return command("doctor", "Check the set-up, and say how to fix what is wrong", func(ctx context.Context, _ []string) error {
		var findings []finding
		for _, check := range []checkup{checkDaemon, checkLocalFiles, checkAgentKey, checkHarnesses} {
			checking, cancel := context.WithTimeout(ctx, answerTimeout)
			findings = append(findings, check(checking, a)...)
			cancel()
		}
		if err := output(a, findings, printFindings); err != nil {
			return err
		}
		for _, f := range findings {
			if f.Verdict == broken {
				return exitError{code: exitFailed}
			}
		}
		return nil
	})
}

func printFindings(findings []finding) {
	var rows [][]string
	for _, f := range findings {
		rows = append(rows, []string{string(f.Verdict), cell(f.Subject), cell(f.Detail)})
		if f.Fix != "" {
			rows = append(rows, []string{"", "", "Fix: " + cell(f.Fix)})
		}
	}
	fmt.Print(align(rows, 0))
}
