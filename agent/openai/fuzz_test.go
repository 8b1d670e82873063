package openai

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	sdk "github.com/openai/openai-go/v3"
)

func FuzzReply(f *testing.F) {
	f.Add(`{"choices":[{"message":{"content":[{"type":"text","text":"a"}],"tool_calls":[{"id":"1","function":{"name":"f","arguments":{}}}]}}]}`)
	f.Add(`[{"error":{"message":"no\nmore","metadata":{"raw":"\u0000"}}}]`)
	f.Fuzz(func(t *testing.T, body string) {
		gist := errorMessage(&http.Response{}, body)
		if strings.ContainsAny(gist, "\r\n\x00") || !utf8.ValidString(gist) {
			t.Errorf("the error is not one storable line: %q", gist)
		}
		var completion sdk.ChatCompletion
		if json.Unmarshal([]byte(body), &completion) != nil {
			return
		}
		message, err := decodeCompletion(&completion)
		if err == nil && len(message.Calls) != len(completion.Choices[0].Message.ToolCalls) {
			t.Errorf("calls were lost: %+v", message)
		}
	})
}
