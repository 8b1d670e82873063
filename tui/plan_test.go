package tui_test

import (
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

const diamond = "# Coupons\n## Table\n[Keep]: it \"as it is\"\n## Checkout\nAfter: 1\n## Admin\nAfter: 1\n## Launch\nAfter: 2, 3\n## Drop the orders\n"

func TestAProposedPlanIsReadEditedAndApproved(t *testing.T) {
	t.Parallel()
	d := Start(t)
	plan := Call(d.Worker("planner"), protocol.PlansCreate, protocol.NewPlan{Markdown: diamond})
	p := watch(d, 140, 36)
	p.sees("◌ draft", "holds up 5 tasks")
	p.types(enter, "a approve the plan", "Proposed by planner", "●   #2 Table", "├─● #3 Checkout", "● │ #4 Admin", "●─╯ #5 Launch")
	p.types("j", `[Keep]: it "as it is"`, "e edit")
	p.types("e", "Edit #2")
	p.types("s"+submit, "#2 Tables")
	p.types("G", "Draft #6")
	p.types("D", "Delete #6?")
	p.types("y", "Deleted #6")
	p.seesNo("Drop the orders")
	p.types("a", "4 tasks will join the queue")
	p.types("y", "Approved #1", "↳ plan", "○ ready", "· blocked")
	Equal(t, "who approved it", d.Operator.Get(plan.ID).ApprovedBy, OperatorName)
}

func TestAPlanIsWrittenInTheEditorAndKeptWhenItIsRefused(t *testing.T) {
	t.Parallel()
	d := Start(t)
	editor := filepath.Join(t.TempDir(), "editor")
	script := `#!/bin/sh
if grep -q Nothing. "$1"; then text=$(grep -v Nothing. "$1"); echo "$text" > "$1"; else printf '# Coupons\n## Table\nall:\n\tmake\nAfter: Nothing real\n' > "$1"; fi
`
	Must(t, os.WriteFile(editor, []byte(script), 0o700))
	p := sit(t, 140, 36, color.Black)
	p.launch(NewHome(t), []string{"VISUAL=" + editor}, "--url", d.URL)
	p.sees("Sign in")
	p.types(Passphrase+enter, "There is no agent yet")
	p.types("3", "writes a plan")
	p.types("\x10", "New plan", "5 lines")
	p.types(submit, "line 5: this part comes after")
	p.types("\x0f", "4 lines")
	p.types(submit, "a approve the plan", "#2 Table")
	Equal(t, "the description", d.Operator.Get("2").Description, "all:\n\tmake")
}

func TestEditingATaskKeepsItsLongDescription(t *testing.T) {
	t.Parallel()
	d := Start(t)
	long := strings.Repeat("a\tb\n", protocol.MaxDescription/4)
	task := d.Operator.NewTask("Spec", func(f *protocol.TaskFields) { f.Description = long })
	p := watch(d, 140, 36)
	p.types("3", "Made by")
	p.types("e", "25001 lines")
	p.types("s"+tab+"x"+submit, "Saved #1")
	Equal(t, "it is as it was", string(d.Operator.Get(task.ID).Description) == long, true)
}
