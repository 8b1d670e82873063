// Package openai reaches a model through any OpenAI-compatible endpoint, such as OpenAI's, Ollama, llama.cpp or vLLM.
//
// It is apart from package agent so that programs which do not call a model do not link the client.
package openai

import (
	"context"
	"errors"
	"net/http"
	"sync"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"delta/agent"
)

// Model implements [agent.Model].
type Model struct {
	name   string
	client sdk.Client

	mu       sync.Mutex
	accepted features // of the last request that the server answered
}

// New returns the named model. The endpoint and key come from OPENAI_BASE_URL and OPENAI_API_KEY, unless options give
// them. The client retries time-outs, rate limits and server errors twice; option.WithMaxRetries changes that.
func New(name string, options ...option.RequestOption) *Model {
	return &Model{name: name, client: sdk.NewClient(options...), accepted: features{requireCall: true, returnReasoning: true}}
}

// Reply implements [agent.Model]. What the server refuses of a request is left out, then and from then on.
func (m *Model) Reply(ctx context.Context, prompt agent.Prompt) (agent.Message, error) {
	m.mu.Lock()
	using := m.accepted
	m.mu.Unlock()
	for {
		completion, err := m.complete(ctx, prompt, using)
		if err == nil {
			m.mu.Lock()
			m.accepted = using
			m.mu.Unlock()
			return decodeCompletion(completion)
		}
		refusal, ok := errors.AsType[*serverError](err)
		if !ok {
			return agent.Message{}, err
		}
		fewer := using.after(refusal)
		if fewer == using {
			return agent.Message{}, err
		}
		using = fewer
	}
}

func (m *Model) complete(ctx context.Context, prompt agent.Prompt, using features) (*sdk.ChatCompletion, error) {
	request, err := encodeRequest(m.name, prompt, using)
	if err != nil {
		return nil, err
	}
	var response *http.Response
	completion, err := m.client.Chat.Completions.New(ctx, request, option.WithResponseInto(&response))
	if err != nil {
		return nil, explainFailure(response, err)
	}
	if err := errorInCompletion(response, completion); err != nil {
		return nil, err
	}
	return completion, nil
}
