package main

import (
	"fmt"
	"strings"
	"testing"
)

func FuzzPlace(f *testing.F) {
	f.Add("store/task.go:41:7:")
	f.Add(`C:\shop:1:2:3`)
	f.Fuzz(func(t *testing.T, place string) {
		file, line, err := splitPlace(place)
		if err == nil && (file == "" || line < 1 || !strings.HasPrefix(place, file+":") || !strings.Contains(place[len(file):], fmt.Sprint(line))) {
			t.Errorf("%q is read as line %d of %q", place, line, file)
		}
	})
}
