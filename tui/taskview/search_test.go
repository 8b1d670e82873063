package taskview

import (
	"strings"
	"testing"

	"delta/protocol"
)

func FuzzSearch(f *testing.F) {
	f.Add("login status:done label: p:x p:1 is:ready a:b")
	f.Fuzz(func(t *testing.T, typed string) {
		filter := applySearch(protocol.TaskFilter{}, typed+" label:last word")
		if !strings.HasSuffix(filter.Search, "word") || filter.Labels[len(filter.Labels)-1] != "last" {
			t.Errorf("%q gives %+v", typed, filter)
		}
	})
}
