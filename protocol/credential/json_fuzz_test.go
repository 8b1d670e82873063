package credential_test

import (
	"encoding/json"
	"strings"
	"testing"

	"delta/protocol/credential"
)

func FuzzMaskJSON(f *testing.F) {
	f.Add(`{"password":"\u0041","id":["a",{"id":1}]}`)
	key := "ghp_" + strings.Repeat("a1B2", 9)
	f.Fuzz(func(t *testing.T, value string) {
		whole := []byte(`[` + value + `,"` + key + `"]`)
		masked, err := credential.MaskJSON(whole, "id")
		if !json.Valid([]byte(value)) || !json.Valid(whole) {
			return
		}
		if err != nil || !json.Valid(masked) || strings.Count(string(masked), key) > strings.Count(value, key) {
			t.Errorf("%s is masked as %s (%v)", whole, masked, err)
		}
	})
}
