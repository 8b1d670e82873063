package openai

import (
	"net/http"
	"regexp"
)

// features are the parts of a request that help with most servers, and that some refuse.
type features struct {
	requireCall     bool // tool_choice is "required"; naming one tool is not portable
	returnReasoning bool // the model's earlier messages go back with their reasoning
}

var (
	namesToolChoice = regexp.MustCompile(`(?i)tool.?choice`)
	namesUnwanted   = regexp.MustCompile(`(?i)unsupported|not (supported|permitted|allowed)|forbidden|unknown|unrecognized|unexpected|remove`)
)

// after returns the features with which a refused request is worth sending again: the same ones, if it is not.
func (f features) after(refusal *serverError) features {
	badRequest := refusal.status == http.StatusBadRequest || refusal.status == http.StatusUnprocessableEntity
	switch {
	case f.requireCall && namesToolChoice.MatchString(refusal.message):
		f.requireCall = false
	case badRequest && f.returnReasoning && reasoningField.MatchString(refusal.message) && namesUnwanted.MatchString(refusal.message):
		f.returnReasoning = false
	case badRequest:
		f.requireCall = false // some servers do not say which parameter they refuse
	}
	return f
}
