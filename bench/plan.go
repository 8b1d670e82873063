package main

import (
	"fmt"
	"strings"

	"delta/protocol"
)

func init() { suites = append(suites, suite{"plan", measurePlan}) }

func measurePlan(r *run) {
	in := protocol.NewPlan{Markdown: writePlan(1000)}
	d := r.serve(r.newHome())
	var parent protocol.Task
	create := func() { parent = must(protocol.PlansCreate.Call(r.ctx, d.operator, in)) }
	approve := func() { must(protocol.PlansApprove.Call(r.ctx, d.operator, protocol.Approval{ID: parent.ID})) }
	r.atMost("making a plan of 1,000 parts", timed(create).Seconds(), 1, " s", fmt.Sprintf("%d KiB of Markdown", len(in.Markdown)>>10))
	r.atMost("  approving it", timed(approve).Seconds(), 1, " s", "")
	d.reportWait("making and approving that plan", func() {
		create()
		approve()
	})
}

// writePlan gives each part a paragraph, and all but the first ten two dependencies.
func writePlan(parts int) string {
	var text strings.Builder
	text.WriteString("# Move the shop to the new database\n")
	for i := 1; i <= parts; i++ {
		fmt.Fprintf(&text, "\n## Move table %d\n", i)
		if i > 10 {
			fmt.Fprintf(&text, "After: Move table %d, %d\n", i-10, i-1)
		}
		fmt.Fprintf(&text, "Copy the rows of table %d in batches, compare the counts on both sides, and switch its readers over. "+
			"Keep the old table for a week, and add a test that reads from the new one.\n", i*7919)
	}
	return text.String()
}
