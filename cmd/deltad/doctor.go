package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"delta/doctor"
	"delta/protocol/client"
)

func doctorCommand(a *app) *cobra.Command {
	return command("doctor", "Check the set-up, and say how to fix what is wrong", func(ctx context.Context, _ []string) error {
		installation := doctor.Installation{Home: a.home(), URL: os.Getenv(client.EnvURL)}
		findings := installation.Check(ctx)
		if err := output(a, findings, printFindings); err != nil {
			return err
		}
		for _, f := range findings {
			if f.Verdict == doctor.Problem {
				return exitError{code: exitFailed}
			}
		}
		return nil
	})
}

func printFindings(findings []doctor.Finding) {
	var rows [][]string
	for _, f := range findings {
		rows = append(rows, []string{string(f.Verdict), cell(f.Subject), cell(f.Detail)})
		if f.Fix != "" {
			rows = append(rows, []string{"", "", "Fix: " + cell(f.Fix)})
		}
	}
	fmt.Print(align(rows, 0))
}
