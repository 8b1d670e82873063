package hook

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzAPatchCannotHideAFile(f *testing.F) {
	f.Add("*** Begin Patch\r\n*** Move to: b\r", "store/task.go")
	f.Fuzz(func(t *testing.T, before, file string) {
		event{ToolInput: []byte(before)}.writtenFiles()
		if file == "" || file != strings.TrimSpace(strings.ToValidUTF8(file, "")) || strings.Contains(file, "\n") {
			return
		}
		input, _ := json.Marshal(map[string]string{"command": before + "\n*** Update File: " + file + "\r\n"}) // strings always encode
		files := event{ToolInput: input}.writtenFiles()
		if !slices.Contains(files, file) {
			t.Errorf("%s writes only %q", input, files)
		}
	})
}
