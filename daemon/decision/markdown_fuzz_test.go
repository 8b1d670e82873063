package decision

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzMarkdownGivesOnlyFixedTags(f *testing.F) {
	f.Add("# a\n> - **b** `<c>` ![d](javascript:e \"f\")\n\n1.\t<script>\n```<g>\n")
	fixed := regexp.MustCompile(`</?(p|strong|em|hr|br|div|ul|li|span|pre|code)( (dir|class)="[a-z]+")?>`)
	f.Fuzz(func(t *testing.T, text string) {
		page := string(markdownHTML(text))
		if strings.ContainsAny(fixed.ReplaceAllString(page, ""), `<>"`) {
			t.Errorf("%q is set as %s", text, page)
		}
	})
}
