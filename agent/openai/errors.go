package openai

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"delta/protocol"
	"delta/protocol/credential"
)

const (
	maxErrorBytes   = 64 << 10
	maxErrorMessage = 400 // so that it fits in a handoff note
)

// serverError is a failure in the server's own words, which the SDK's error leaves out.
type serverError struct {
	status  int
	message string
	cause   error // the SDK's, if it saw a failure
}

func (e *serverError) Error() string {
	summary := fmt.Sprintf("the server answered %d %s", e.status, http.StatusText(e.status))
	if e.message == "" {
		return summary
	}
	return summary + ": " + protocol.Shorten(e.message, maxErrorMessage)
}

func (e *serverError) Unwrap() error { return e.cause }

// explainFailure adds what the server said, if it was the server that failed.
func explainFailure(response *http.Response, err error) error {
	if response == nil || response.StatusCode < http.StatusBadRequest {
		return err
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // without it, the status must do
	return &serverError{status: response.StatusCode, message: errorMessage(response, string(body)), cause: err}
}

// errorInCompletion finds a failure that came with status 200, as from a gateway that had begun to answer.
func errorInCompletion(response *http.Response, completion *sdk.ChatCompletion) error {
	reply := gjson.Parse(completion.RawJSON())
	for _, part := range []gjson.Result{reply, reply.Get("choices.0")} {
		if part.Get("error").String() != "" {
			return &serverError{status: response.StatusCode, message: errorMessage(response, part.Raw)}
		}
	}
	return nil
}

// errorMessage returns the gist of an error's body, on one line and without the key, which some servers repeat.
func errorMessage(response *http.Response, body string) string {
	message := body
	if gjson.Valid(body) {
		message = jsonErrorMessage(gjson.Parse(body))
	}
	for _, key := range sentKeys(response) {
		message = strings.ReplaceAll(message, key, "[the API key]")
	}
	message, _ = credential.Mask(protocol.Storable(message))
	return strings.Join(strings.Fields(message), " ")
}

func jsonErrorMessage(body gjson.Result) string {
	if body.IsArray() {
		body = body.Get("0") // Gemini's
	}
	for _, path := range []string{"error.message", "error", "message", "detail"} {
		if message := body.Get(path).String(); message != "" {
			// OpenRouter keeps the provider's own words apart.
			return message + " " + body.Get("error.metadata.raw").String()
		}
	}
	return body.Raw
}

func sentKeys(response *http.Response) []string {
	// A shorter one is a stand-in for a server that wants none, and may well be a word of the message.
	const shortestKey = 8
	if response.Request == nil {
		return nil
	}
	var keys []string
	for _, header := range []string{"Authorization", "Api-Key", "X-Api-Key"} {
		key := strings.TrimPrefix(response.Request.Header.Get(header), "Bearer ")
		if len(key) >= shortestKey {
			keys = append(keys, key)
		}
	}
	return keys
}
