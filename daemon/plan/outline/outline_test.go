package outline

import (
	"fmt"
	"strings"
	"testing"

	"delta/protocol"
)

// sketch writes an outline on one line: each title, its priority unless it is 3, what it comes after, and its text.
func sketch(o Outline) string {
	var items []string
	for _, item := range append([]Item{o.Parent}, o.Parts...) {
		text := item.Title
		if item.Priority != protocol.DefaultPriority {
			text += fmt.Sprint(" p", item.Priority)
		}
		for _, earlier := range item.After {
			text += fmt.Sprint(" <", earlier+1)
		}
		for _, task := range item.AfterTasks {
			text += fmt.Sprint(" <#", task.Number)
		}
		if item.Description != "" {
			text += " {" + item.Description + "}"
		}
		items = append(items, text)
	}
	return strings.Join(items, " | ")
}

var written = map[string]struct{ markdown, want string }{
	"the documented form": {"# T\n\nWhy.\n\n## A\nText.\n\n## B\nAfter: A\nPriority: 2\n", "T {Why.} | A {Text.} | B p2 <1"},
	"setext":              {"T\n===\nWhy.\n\nA\n---\nText.\n\nB\n---\nAfter: A\n", "T {Why.} | A {Text.} | B <1"},
	"rules between parts": {"# T\n## A\nText\n---\n## B\nAfter: A\n---\n\n## C\nMore.\n\n---\n", "T | A {Text} | B <1 | C {More.}"},
	"bold and listed fields": {"# T\n## A\n## B\n**After:** A\n- **Priority**: High\n- keep\n## C\n* *Depends on: `a`, \"B\".*\n",
		"T | A | B p2 <1 {- keep} | C <1 <2"},
	"a list under After":   {"# T\n## A\n## B\n## C\nAfter:\n\n- A\n- #7\n\nText.", "T | A | B | C <1 <#7 {Text.}"},
	"an empty listed one":  {"# T\n## A\n- After:\n- keep", "T | A {- keep}"},
	"numbered headings":    {"# T\n## Intro\n## 1. A\n## Step 2: B\nAfter: 1\n## 3) C\nAfter: Steps 1 and 2 (both)\n## D\nAfter: B", "T | Intro | 1. A | Step 2: B <2 | 3) C <2 <3 | D <3"},
	"positions and ranges": {"# T\n## A\n## B\n## C\nAfter: 1–2; #41 #42", "T | A | B | C <1 <2 <#41 <#42"},
	"commas in titles":     {"# T\n## Read, parse and check\n## B\n## C\nAfter: Read, parse and check, and B", "T | Read, parse and check | B | C <1 <2"},
	"a link and an accent": {"# T\n## Café\n## B\nAfter: [cafe\u0301](#cafe)", "T | Café | B <1"},
	"code and quotes":      {"# T\n## A\n```\n## no\nAfter: no\n```\n> After: no\n\n    ## no\n### Detail", "T | A {```\n## no\nAfter: no\n```\n> After: no\n\n    ## no\n### Detail}"},
	"before and after":     {"# T\n## A\nBefore: 3 s\nAfter: 1 s", "T | A {Before: 3 s\nAfter: 1 s}"},
	"dependencies":         {"# T\n## A\nDependencies: zod\n## B\nDependencies: A\n## C\nAfter: none", "T | A {Dependencies: zod} | B <1 | C"},
	"front matter":         {"---\ntitle: \"T\"\ntags: [a]\n---\n## A\n## B", "T | A | B"},
	"no title":             {"## A\n## B", "file | A | B"},
	"one level down":       {"## T\n### A\n### B", "T | A | B"},
	"a wrapped answer":     {"```markdown\n# T\n## A\n```go\nx\n```\n## B\n```\n", "T | A {```go\nx\n```} | B"},
	"html":                 {"# T\n<!--\n## old\n-->\n## A\n<details>\nx\n</details>\n## B", "T | A {<details>\nx\n</details>} | B"},
	"the plan's fields":    {"# T\nAfter: #4\nPriority: P1\n## A\n## B\nAfter: A", "T p1 | A p1 <#4 | B p1 <1"},
	"a checklist": {"# T\nGoals:\n- fast\n\nSteps:\n- [x] A\n- [ ] **B** now\n  - detail\n    - deeper\n  - After: A\n- [ ] C (after: 2)\n\nThanks.",
		"T {Goals:\n- fast\n\nSteps:\nThanks.} | B now {- detail\n  - deeper} | C <1"},
	"a numbered list":   {"# T\n1. A that is\n   wrapped\n   Text.\n1. B\n   After: 1", "T | A that is wrapped {Text.} | B <1"},
	"a grouped list":    {"# T\n### Back\n- [ ] A\n### Front\n- [ ] B", "T {### Back\n### Front} | A | B"},
	"a ticked heading":  {"# T\n## [x] A\n## B\nAfter: 1", "T | B"},
	"a part named late": {"# T\n## A\nAfter: B\n## B", "T | A <2 | B"},
}

func TestPlansAreReadAsWritten(t *testing.T) {
	saved := map[string]*strings.Replacer{"LF": strings.NewReplacer(), "CRLF": strings.NewReplacer("\n", "\r\n"), "CR": strings.NewReplacer("\n", "\r")}
	for name, c := range written {
		for ends, replacer := range saved {
			for _, start := range []string{"", "\ufeff", "\n\n"} {
				parsed, err := Parse(start+replacer.Replace(c.markdown), "file")
				if got := sketch(parsed); err != nil || got != c.want {
					t.Fatalf("%s, %s, after %q:\n got %q, %v\nwant %q", name, ends, start, got, err, c.want)
				}
			}
		}
	}
}

func TestAMistakeNamesItsLine(t *testing.T) {
	for markdown, want := range map[string]string{
		"---\na: b\n---\n# T\n## A\nAfter: Z":        `line 6: this part comes after "Z"`,
		"# T\n## A\nAfter: 3":                        `line 3: this part comes after "3"`,
		"# T\n## A\nAfter: B\n## B\n\nAfter: A":      `line 6: this makes a cycle, in which each part waits for the next: "B" (line 4) → "A" (line 2) → "B"`,
		"# T\n## A\nAfter: A":                        "line 3: this makes a cycle",
		"# T\n## A\n## A\n## B\nAfter: A":            "line 5: \"A\" could be the part on line 2 or that on line 3",
		"# T\n## A\nPriority: 10":                    "line 3: the priority",
		"# T\n## A\n```\nx\n## B":                    "line 3: this code block or comment is never closed",
		"# T\n## A\n# U\n## B":                       "line 3: this is a second title",
		"# T\nAfter: A\n## A":                        "line 2: the whole plan",
		"# T\n##\n":                                  "line 2: the title is required",
		"- A" + strings.Repeat("\n", maxLines) + "B": "100001 lines",
		"# T\nOnly words.":                           "has no parts",
		"# T\n- [x] A":                               "is ticked",
		"## A":                                       "has no title",
		"# T\n## A\n" + strings.Repeat("x", 1<<17):   "line 2: the description has",
	} {
		if _, err := Parse(markdown, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", markdown, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range written {
		f.Add(c.markdown)
	}
	f.Fuzz(func(t *testing.T, markdown string) {
		parsed, err := Parse(markdown, "file")
		if err != nil {
			if code := protocol.CodeOf(err); code != protocol.Invalid && code != protocol.Cycle {
				t.Fatalf("the error %v is no refusal", err)
			}
			return
		}
		for i, part := range parsed.Parts {
			fields := protocol.TaskFields{Content: part.Title, Description: part.Description, Priority: &part.Priority}
			if err := fields.Validate(); err != nil {
				t.Fatal(err)
			}
			for _, earlier := range part.After {
				if earlier == i || earlier < 0 || earlier >= len(parsed.Parts) {
					t.Fatalf("part %d comes after %d", i, earlier)
				}
			}
		}
		if strings.Contains(markdown, "\r") {
			return
		}
		again, err := Parse(strings.ReplaceAll(markdown, "\n", "\r\n"), "file")
		if err != nil || sketch(again) != sketch(parsed) {
			t.Fatalf("with CRLF it is %q, %v; without, %q", sketch(again), err, sketch(parsed))
		}
	})
}
